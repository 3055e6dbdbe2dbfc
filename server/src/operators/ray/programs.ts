/** What the entrypoint of a job and the applications of Ray Serve are told to fetch and to call. */
import type { Field } from '../../manifests/field';
import type { PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { asInferred, predictProgramFlows } from '../../traffic/calls/flows';
import { predictTransferFlows } from '../../traffic/downloads/downloads';
import { listHubTransfers } from '../../traffic/downloads/model-servers';
import { listTransfersIn } from '../../traffic/downloads/transfers';
import { listTextsOfMap, toGivenText, type GivenText } from '../../traffic/hosts/host-references';
import { hasGpu } from '../frameworks/kernel-ports';

const MODEL = 'model_loading_config';

/**
 * The flows of a job's entrypoint, which runs on the head while its tasks may run on any node.
 * @param nodes The head, then the workers.
 */
export function predictEntrypointFlows(
  entrypoint: Field,
  environment: Field,
  nodes: readonly PodGroup[],
  model: Model,
): Flow[] {
  const texts = [toGivenText(entrypoint), ...listVariables(environment)];
  const [head] = nodes;
  return nodes.flatMap((node) => {
    const flows = predictProgramFlows(node, texts, model);
    return node === head ? flows : flows.map(asInferred);
  });
}

/** The flows of Serve applications. The files do not show on which nodes a replica runs, unless it serves a model. */
export function predictApplicationFlows(config: Field, nodes: readonly PodGroup[], model: Model): Flow[] {
  return config
    .get('applications')
    .items()
    .flatMap((application) => {
      const fields = listFieldsBelow(application);
      const variables = fields.filter(({ key }) => key === 'runtime_env').flatMap(listVariables);
      const settings = [application.get('args'), ...fields.filter(({ key }) => key === 'user_config')]
        .flatMap(listFieldsBelow)
        .filter((field) => field.string() !== undefined && !field.path.includes(MODEL))
        .map((field) => toGivenText(field, field.key));
      const texts = [...settings, ...variables];
      return [
        ...nodes.flatMap((node) => predictProgramFlows(node, texts, model)).map(asInferred),
        ...fields
          .filter(({ key }) => key === MODEL)
          .flatMap((loading) => predictModelFlows(loading, nodes, variables, model)),
      ];
    });
}

/** The flows for a model. Ray Serve LLM loads it on the nodes with accelerators, and may read its tokenizer on any. */
function predictModelFlows(loading: Field, nodes: readonly PodGroup[], variables: GivenText[], model: Model): Flow[] {
  const written = loading.get('model_source');
  const source = [written.get('bucket_uri'), written].find(({ exists }) => exists) ?? loading.get('model_id');
  const serving = [nodes.filter(hasGpu), nodes.slice(1)].find(({ length }) => length > 0) ?? nodes;
  return nodes.flatMap((node) => {
    const transfers = [...listTransfersIn([source]), ...listHubTransfers(source.text() ?? '', source, node)];
    const flows = predictTransferFlows(node, transfers, model, variables);
    return serving.includes(node) ? flows : flows.map(asInferred);
  });
}

function listVariables(environment: Field): GivenText[] {
  return listTextsOfMap(environment.get('env_vars'));
}

function listFieldsBelow(field: Field): Field[] {
  return [...field.items(), ...field.entries()].flatMap((child) => [child, ...listFieldsBelow(child)]);
}
