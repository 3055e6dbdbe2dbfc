/** What Ray fetches on a node before it runs a job or a Serve application there. */
import type { Field } from '../../manifests/field';
import type { PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { predictUrlFlows } from '../../traffic/calls/flows';
import { predictDownloadFlows, predictTransferFlows } from '../../traffic/downloads/downloads';
import { findPackageSource, listExtraIndexTransfers, PIP } from '../../traffic/downloads/transfers';
import { listTextsOfMap } from '../../traffic/hosts/host-references';
import { unique } from '../../util/collections';

const REMOTE = /^(https?|s3|gs|azure|abfss):\/\//;

export function predictRuntimeEnvFlows(environment: Field, nodes: readonly PodGroup[], model: Model): Flow[] {
  const code = [environment.get('working_dir').text() ?? '', ...environment.get('py_modules').texts()];
  const packages = ['pip', 'uv'].flatMap((installer) => findSource(environment.get(installer)) ?? []);
  // A conda environment that is only named is already in the image.
  const conda = environment.get('conda', 'dependencies').exists ? [PIP] : [];
  const settings = listTextsOfMap(environment.get('env_vars'));
  const extraIndexes = ['pip', 'uv'].flatMap((installer) => {
    const requirements = environment.get(installer);
    return requirements.exists ? listExtraIndexTransfers(JSON.stringify(requirements.json()), environment) : [];
  });
  const flows = unique([...code.filter((uri) => REMOTE.test(uri)), ...packages, ...conda]).flatMap((source) =>
    nodes.flatMap((node) => [
      ...predictDownloadFlows(node, source, environment.span, model, { settings }),
      ...predictUrlFlows(node, source, environment, model).filter(({ need }) => need.kind !== 'download'),
    ]),
  );
  return extraIndexes.length === 0
    ? flows
    : [...flows, ...nodes.flatMap((node) => predictTransferFlows(node, extraIndexes, model, settings))];
}

/** The runtime environments of a Serve config: those of its applications, and of their deployments. */
export function listServeEnvironments(config: Field): Field[] {
  return config
    .get('applications')
    .items()
    .flatMap((application) => [
      application,
      ...application
        .get('deployments')
        .items()
        .map((deployment) => deployment.get('ray_actor_options')),
    ])
    .map((holder) => holder.get('runtime_env'));
}

function findSource(requirements: Field): string | undefined {
  const isEmptyList = requirements.node?.kind === 'list' && !requirements.get(0).exists;
  return !requirements.exists || isEmptyList ? undefined : findPackageSource(JSON.stringify(requirements.json()));
}
