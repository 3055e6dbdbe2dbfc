/** An ApplicationSet deploys Applications: its template, filled in once for each set of parameters. */
import { Field } from '../../../manifests/field';
import { deriveNode, type MapNode, type Node } from '../../../manifests/nodes';
import { isLiteral, makePlaceholder } from '../../../manifests/placeholders';
import { readResources, type Resource } from '../../../manifests/resource';
import { BuildError, Unsupported } from '../../../rendering/failure';
import { makeEmptyMap, withValue } from '../../../rendering/tree';
import type { Steps } from '../../../util/steps';
import type { DeployContext, Deployer } from '../../deployer';
import { findPodNamespace } from '../destination';
import { listSources } from '../sources';
import { mergeNodes, parseInlineYaml, withoutEmpty } from '../yaml';
import { restoreExpressions } from './expressions';
import { checkParameterCount, Generators, getGeneratorIn } from './generators';
import { fillIfPossible, PastLimit, Templating } from './templating';

export const applicationSet: Deployer = {
  name: 'Argo CD ApplicationSet',
  deploysFolders: true,
  isGenerator: true,
  deploy: deployApplicationSet,
  namespace: findSoleNamespace,
};

/** The fields that decide what is deployed. A template that JobNet cannot evaluate does no harm in any other. */
const DECIDING = new Set(['source', 'sources', 'sourceHydrator', 'destination', 'syncPolicy']);
/** The fields of a source that decide which files are read. */
const LOCATING = ['repoURL', 'chart', 'path', 'directory', 'helm.valueFiles', 'kustomize.components'];

interface ApplicationDraft {
  readonly template: Field;
  readonly parameters: MapNode;
}

function* deployApplicationSet(entry: Resource, { inputs }: DeployContext): Steps<Resource[]> {
  const written = entry.root.get('spec');
  if (written.node?.kind !== 'map') throw new BuildError(written.span, 'the ApplicationSet has no generators');
  const spec = Field.root(restoreExpressions(written.node));
  const templating = new Templating(spec);
  const generators = new Generators(inputs, templating);
  const applications: Resource[] = [];
  try {
    const drafts: ApplicationDraft[] = [];
    for (const item of spec.get('generators').items()) {
      drafts.push(...generators.attempt(() => draftApplications(item, spec, generators)));
      checkParameterCount(drafts.length, spec.get('generators'));
      yield;
    }
    for (const [at, draft] of drafts.entries()) {
      const made = generators.attempt(() => createApplication(entry, spec, draft, at, templating));
      applications.push(...made.filter((each) => !generators.isLive || namesItsFiles(each)));
      yield;
    }
  } catch (error) {
    throw error instanceof PastLimit ? new Unsupported(error.at, error.message, 'Split the ApplicationSet') : error;
  }
  return applications;
}

/** Pairs each set of a generator's parameters with the template. The generator's template overrides the set's. */
function draftApplications(item: Field, spec: Field, generators: Generators): ApplicationDraft[] {
  const [common, own] = [spec.get('template').node, withoutEmpty(getGeneratorIn(item).get('template').node)];
  const node = common && own ? mergeNodes(common, own) : (common ?? own);
  if (!node) throw new BuildError(spec.span, 'the ApplicationSet has no template');
  return generators.generate(item).map((parameters) => ({ template: Field.root(node), parameters }));
}

function createApplication(
  entry: Resource,
  setSpec: Field,
  { template, parameters }: ApplicationDraft,
  index: number,
  templating: Templating,
): Resource[] {
  const [name, spec] = [template.get('metadata', 'name'), template.get('spec')];
  const unknownName = deriveNode(makePlaceholder(`${entry.name} ${index + 1}`), name.span);
  const filled = spec
    .entries()
    .map(({ key, node }): [string, Node | undefined] => [
      key,
      node && DECIDING.has(key) ? templating.fill(node, parameters) : fillIfPossible(templating, node, parameters),
    ]);
  const root = assembleMap(template, [
    ['apiVersion', deriveNode('argoproj.io/v1alpha1', name.span)],
    ['kind', deriveNode('Application', name.span)],
    ['metadata', assembleMap(name, [['name', fillIfPossible(templating, name.node, parameters) ?? unknownName]])],
    ['spec', assembleMap(spec, filled)],
  ]);
  const patchText = setSpec.get('templatePatch').node;
  const patch = patchText && parseInlineYaml(Field.root(templating.fill(patchText, parameters)));
  const options = { defaultNamespace: entry.namespace, provenance: entry.provenance };
  return readResources(Field.root(patch ? mergeNodes(root, patch) : root), options);
}

function assembleMap(at: Field, values: readonly (readonly [string, Node | undefined])[]): MapNode {
  return values.reduce((map, [key, value]) => withValue(map, key, value), makeEmptyMap(at.span));
}

/** Whether an Application's paths are all known. If not, its generator already has a gap that says so. */
function namesItsFiles({ root }: Resource): boolean {
  return listSources(root.get('spec')).every((source) =>
    isLiteral(JSON.stringify(LOCATING.map((path) => source.get(...path.split('.')).json()))),
  );
}

/** The one namespace of all the Applications. Undefined if a patch or a generator's template may name another. */
function findSoleNamespace(entry: Resource): string | undefined {
  const spec = entry.root.get('spec');
  const mayDiffer =
    spec.get('templatePatch').text()?.includes('destination') ||
    JSON.stringify(spec.get('generators').json() ?? null).includes('"destination"');
  return mayDiffer ? undefined : findPodNamespace(entry, spec.get('template', 'spec'));
}
