/** The stores that steps load their inputs from and save their outputs to. */
import { parseEmbeddedYaml } from '../../manifests/embedded';
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import type { PodGroup } from '../../model/endpoints';
import { markInferred, type Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import type { Objects } from '../../model/objects';
import { predictUrlFlows } from '../../traffic/calls/flows';
import { predictDownloadFlows } from '../../traffic/downloads/downloads';
import { uniqueBy } from '../../util/collections';
import { listCollectedArtifacts, type WorkflowPods } from './pods';
import { findControllerSetting, findWorkflowSetting, listCallsIn, type Workflow } from './workflow';

interface Store {
  readonly url: string;
  readonly field: Field;
}

/** For each type of artifact location, the field that holds its address. */
const ADDRESS_FIELDS = [
  ['s3', 'endpoint'],
  ['oss', 'endpoint'],
  ['azure', 'endpoint'],
  ['gcs', 'bucket'],
  ['git', 'repo'],
  ['http', 'url'],
  ['artifactory', 'url'],
  ['artifactory', 'repoURL'],
] as const;

/** Artifacts that need no store, or whose store JobNet does not follow. */
const OTHER_LOCATIONS = ['raw', 'hdfs', 'plugin'];

export function predictArtifactFlows(
  workflow: Workflow,
  { group, templates, type }: WorkflowPods,
  model: Model,
): Flow[] {
  const repository = findRepository(workflow, model.objects);
  const passed = listArgumentArtifacts(workflow);
  const uses = templates.flatMap((template) => {
    const { field } = template;
    const archive = field.get('archiveLocation');
    const usual = findStoreAt(archive) ?? (repository && findStoreAt(repository));
    const isArchived = [
      archive.get('archiveLogs'),
      findWorkflowSetting(workflow, 'archiveLogs'),
      repository?.get('archiveLogs'),
    ].find((each) => each?.exists);
    const artifacts =
      type === 'clean-up'
        ? listCollectedArtifacts(workflow, template)
        : [
            ...field
              .get('inputs', 'artifacts')
              .items()
              .flatMap((input) => listSources(input, passed)),
            ...field.get('outputs', 'artifacts').items(),
            ...[field.get('data', 'source', 'artifactPaths')].filter(({ exists }) => exists),
            ...(isArchived?.boolean() === true ? [isArchived] : []),
          ];
    return artifacts
      .filter((artifact) => !OTHER_LOCATIONS.some((key) => artifact.get(key).exists))
      .map((artifact) => ({ artifact, store: findStoreAt(artifact) ?? usual }));
  });
  return uniqueBy(uses, ({ store }) => store?.url).flatMap(({ artifact, store }) =>
    store ? predictUrlFlows(group, store.url, store.field, model) : predictUnknownStoreFlows(group, artifact, model),
  );
}

/** The locations of an input artifact: its own, or else those of the arguments with its name. */
function listSources(input: Field, passed: readonly Field[]): Field[] {
  const given = findStoreAt(input) ? [] : passed.filter((each) => each.get('name').text() === input.get('name').text());
  return given.length > 0 ? given : [input];
}

function listArgumentArtifacts({ specs, templates }: Workflow): Field[] {
  return [...specs, ...templates.flatMap(({ field }) => listCallsIn(field))].flatMap((holder) =>
    holder.get('arguments', 'artifacts').items(),
  );
}

/** The store of an artifact location. Undefined for one with only a key, which lies in the workflow's repository. */
function findStoreAt(location: Field): Store | undefined {
  for (const [type, key] of ADDRESS_FIELDS) {
    const field = location.get(type, key);
    const address = field.text();
    if (address === undefined) continue;
    if (type === 'gcs') return { url: `gs://${address}`, field };
    const scheme = location.get(type, 'insecure').boolean() === true ? 'http' : 'https';
    const hasScheme = address.includes('://') || key !== 'endpoint' || !isLiteral(address);
    return { url: hasScheme ? address : `${scheme}://${address}`, field };
  }
  return undefined;
}

/**
 * The artifact repository: the one that the workflow refers to, else its namespace's default, else the controller's.
 */
function findRepository(workflow: Workflow, objects: Objects): Field | undefined {
  const { resource } = workflow;
  const reference = findWorkflowSetting(workflow, 'artifactRepositoryRef');
  const name = reference?.get('configMap').text() ?? 'artifact-repositories';
  const map = objects.resolve(resource, 'ConfigMap', resource.namespace, name)?.root;
  const usualKey = map?.get('metadata', 'annotations', 'workflows.argoproj.io/default-artifact-repository').text();
  const key = reference?.get('key').text() ?? usualKey;
  if (map && key !== undefined) return parseEmbeddedYaml(map.get('data', key));
  return reference ? undefined : findControllerSetting(resource, 'artifactRepository', objects);
}

/** The flows to a repository that no file shows. Most speak S3, and a destination that serves `s3://` says where. */
function predictUnknownStoreFlows(from: PodGroup, artifact: Field, model: Model): Flow[] {
  const reason = 'Steps keep their artifacts in a repository that the files do not show.';
  const consequence = 'artifacts cannot be loaded or saved, if their repository is there';
  return predictDownloadFlows(from, 's3://', artifact.span, model).map((flow) => ({
    ...flow,
    need: markInferred({ ...flow.need, reason, consequence }),
  }));
}
