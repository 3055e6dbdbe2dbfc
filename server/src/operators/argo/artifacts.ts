/** The stores that steps load their inputs from and save their outputs to. */
import { embeddedYaml } from '../../manifests/embedded';
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import type { PodGroup } from '../../model/endpoints';
import { inferred, type Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import type { Objects } from '../../model/objects';
import { urlFlows } from '../../traffic/calls/flows';
import { downloadFlows } from '../../traffic/downloads/downloads';
import { uniqueBy } from '../../util/collections';
import { collectedArtifacts, type WorkflowPods } from './pods';
import { callsIn, controllerSetting, settingOf, type Workflow } from './workflow';

interface Store {
  readonly url: string;
  readonly field: Field;
}

/** By the key of a location, the field that says where it is. */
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

export function artifactFlows(workflow: Workflow, { group, templates, type }: WorkflowPods, model: Model): Flow[] {
  const repository = repositoryOf(workflow, model.objects);
  const passed = argumentArtifacts(workflow);
  const uses = templates.flatMap((template) => {
    const { field } = template;
    const archive = field.get('archiveLocation');
    const usual = storeAt(archive) ?? (repository && storeAt(repository));
    const isArchived = [
      archive.get('archiveLogs'),
      settingOf(workflow, 'archiveLogs'),
      repository?.get('archiveLogs'),
    ].find((each) => each?.exists);
    const artifacts =
      type === 'clean-up'
        ? collectedArtifacts(workflow, template)
        : [
            ...field
              .get('inputs', 'artifacts')
              .items()
              .flatMap((input) => sourcesOf(input, passed)),
            ...field.get('outputs', 'artifacts').items(),
            ...[field.get('data', 'source', 'artifactPaths')].filter(({ exists }) => exists),
            ...(isArchived?.boolean() === true ? [isArchived] : []),
          ];
    return artifacts
      .filter((artifact) => !OTHER_LOCATIONS.some((key) => artifact.get(key).exists))
      .map((artifact) => ({ artifact, store: storeAt(artifact) ?? usual }));
  });
  return uniqueBy(uses, ({ store }) => store?.url).flatMap(({ artifact, store }) =>
    store ? urlFlows(group, store.url, store.field, model) : unknownStoreFlows(group, artifact, model),
  );
}

/** An input with no location of its own comes from the arguments of that name. */
function sourcesOf(input: Field, passed: readonly Field[]): Field[] {
  const given = storeAt(input) ? [] : passed.filter((each) => each.get('name').text() === input.get('name').text());
  return given.length > 0 ? given : [input];
}

function argumentArtifacts({ specs, templates }: Workflow): Field[] {
  return [...specs, ...templates.flatMap(({ field }) => callsIn(field))].flatMap((holder) =>
    holder.get('arguments', 'artifacts').items(),
  );
}

/** Undefined for a location with only a key, which lies in the repository of the workflow. */
function storeAt(location: Field): Store | undefined {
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

/** The one that the workflow refers to, else the default of its namespace, else that of the controller. */
function repositoryOf(workflow: Workflow, objects: Objects): Field | undefined {
  const { resource } = workflow;
  const reference = settingOf(workflow, 'artifactRepositoryRef');
  const name = reference?.get('configMap').text() ?? 'artifact-repositories';
  const map = objects.resolve(resource, 'ConfigMap', resource.namespace, name)?.root;
  const usualKey = map?.get('metadata', 'annotations', 'workflows.argoproj.io/default-artifact-repository').text();
  const key = reference?.get('key').text() ?? usualKey;
  if (map && key !== undefined) return embeddedYaml(map.get('data', key));
  return reference ? undefined : controllerSetting(resource, 'artifactRepository', objects);
}

/** Most repositories speak S3, and a destination that serves `s3://` says where. */
function unknownStoreFlows(from: PodGroup, artifact: Field, model: Model): Flow[] {
  const reason = 'Steps keep their artifacts in a repository that the files do not show.';
  const consequence = 'artifacts cannot be loaded or saved, if their repository is there';
  return downloadFlows(from, 's3://', artifact.span, model).map((flow) => ({
    ...flow,
    need: inferred({ ...flow.need, reason, consequence }),
  }));
}
