/**
 * `kustomize build` over nodes that know their place. It runs nothing and fetches nothing, and where Kustomize would
 * stop, it notes the cause and builds the rest.
 */
import { posix } from 'node:path';
import { Field } from '../../manifests/field';
import type { Node } from '../../manifests/nodes';
import { readResources, type Resource } from '../../manifests/resource';
import type { SourceFile } from '../../manifests/source-file';
import { stepThrough, type Steps } from '../../util/steps';
import { BuildError, Unsupported } from '../failure';
import { Inputs, type Kustomization } from '../inputs';
import type { BuildContext, GatheredObjects } from './build-context';
import { findKustomizationDocument, listDocuments, listRoots, withKustomizeTypes } from './documents';
import { addHashSuffix } from './generators';
import { listMalformedFields, readSetting, readSettingItems } from './kustomization';
import { quoteAnnotations } from './metadata';
import { followRenames } from './name-references';
import { BuildObject, describeId, makeKey } from './objects';
import { runPlugin } from './plugins';
import {
  findKustomizationIn,
  getReferencedFile,
  isInline,
  listInlineRoots,
  listReferencedDocuments,
  resolveReference,
} from './references';
import { runGenerators, runTransformers } from './transformers';
import { declareVar, substituteVars } from './vars';

export interface BuiltObject {
  readonly root: Node;
  /** The object's document has a syntax error. */
  readonly incomplete: boolean;
}

/** Bounds the build, which is exponential if each base uses the next one twice. */
const MOST_KUSTOMIZATIONS = 1000;

/** Reads a kustomization, and records its faults in `inputs`. Undefined for an empty file. */
export function readKustomization(inputs: Inputs, file: SourceFile): Kustomization | undefined {
  const document = findKustomizationDocument(file);
  if (document?.error) {
    const cause = `this is not valid YAML (${document.error.message})`;
    inputs.failures.push({ at: document.error.at, cause, kind: 'failed' });
  }
  if (!document?.root) return undefined;
  const root = Field.root(document.root);
  if (!document.error) inputs.failures.push(...listMalformedFields(root));
  return { root, folder: posix.dirname(file.path), path: file.path };
}

/** @param given Objects that come before the kustomization's resources, as Helm's output does for a post-renderer. */
export function* buildKustomization(
  inputs: Inputs,
  kustomization: Kustomization,
  given: readonly BuiltObject[] = [],
): Steps<BuiltObject[]> {
  const gathered = {
    ...createEmptyGathering(),
    objects: given.map(({ root, incomplete }) => new BuildObject(root, incomplete)),
  };
  inputs.kustomizations.push(kustomization);
  yield* inputs.run(new Builder(inputs).gather(kustomization, gathered));
  yield* inputs.run(settleNames(gathered));
  const objects: BuildObject[] = [];
  yield* stepThrough(gathered.objects, (object) => {
    quoteAnnotations(object);
    if (!isLocalConfig(object)) objects.push(object);
  });
  return objects;
}

export function* toResources(objects: readonly BuiltObject[], defaultNamespace: string): Steps<Resource[]> {
  const resources: Resource[] = [];
  yield* stepThrough(objects, ({ root, incomplete }) =>
    resources.push(...readResources(Field.root(root), { defaultNamespace, provenance: 'kustomize', incomplete })),
  );
  return resources;
}

class Builder {
  private readonly unfinished = new Set<string | undefined>();
  private visits = 0;
  private pluginDepth = 0;

  constructor(private readonly inputs: Inputs) {}

  *gather(
    { root: kustomization, folder, path }: Kustomization,
    gathered: GatheredObjects,
    outer?: BuildContext,
  ): Steps {
    const { inputs } = this;
    const namespace = readSetting(kustomization, 'namespace').text() || outer?.namespace;
    const scope = { inputs, gathered, folder, namespace };
    const entries = (...names: readonly string[]): Field[] => readSettingItems(kustomization, ...names);

    this.visits += 1;
    this.unfinished.add(path);
    const include = makeIncluder(gathered);
    yield* inputs.runEach(entries('resources', 'bases'), (entry) => include(this.load(scope, entry), entry));
    inputs.attemptEach(entries('configurations'), (entry) => {
      for (const document of listReferencedDocuments(scope, entry)) gathered.configurations.add(document);
    });
    yield* runGenerators(scope, kustomization);
    yield* inputs.runEach(entries('generators'), (entry) => this.runPlugins(scope, entry));
    yield* inputs.runEach(entries('components'), (entry) => this.gatherFolder(scope, entry, gathered));
    yield* runTransformers(scope, kustomization);
    yield* inputs.runEach(entries('transformers'), (entry) => this.runPlugins(scope, entry));
    inputs.attemptEach(entries('vars'), (entry) => declareVar(gathered, entry));
    // `crds`, `validators` and `openapi` change nothing that JobNet reads, but their files are inputs, not manifests.
    inputs.attemptEach(
      entries('crds', 'validators'),
      (entry) => isInline(entry) || inputs.find(resolveReference(scope, entry)),
    );
    inputs.attempt(() => refuseSchema(scope, readSetting(kustomization, 'openapi').get('path')));
    this.unfinished.delete(path);
  }

  /** The objects of a file, or of the kustomization in a folder. */
  private *load(context: BuildContext, entry: Field): Steps<GatheredObjects> {
    const gathered = createEmptyGathering();
    const file = this.inputs.find(resolveReference(context, entry));
    if (file) gathered.objects = yield* this.listObjectsIn(file);
    else yield* this.gatherFolder(context, entry, gathered);
    return gathered;
  }

  private *listObjectsIn(file: SourceFile): Steps<BuildObject[]> {
    // `getManifests` skips objects that configure tools, which are the very ones that a plugin's file holds.
    if (this.pluginDepth > 0) return listRoots(listDocuments(file)).map((root) => new BuildObject(root));
    const objects: BuildObject[] = [];
    for (const { root, incomplete } of (yield* this.inputs.getManifests(file)).resources) {
      if (root.node) objects.push(new BuildObject(withKustomizeTypes(root.node), incomplete));
      yield;
    }
    return objects;
  }

  private *gatherFolder(context: BuildContext, entry: Field, gathered: GatheredObjects): Steps {
    const file = findKustomizationIn(this.inputs, resolveReference(context, entry));
    const refuse = (cause: string): BuildError => new BuildError(entry.span, `"${entry.text() ?? ''}" ${cause}`);
    if (!file) throw refuse('is neither a readable file nor a folder with a kustomization');
    if (this.unfinished.has(file.path)) throw refuse('includes itself');
    if (this.visits >= MOST_KUSTOMIZATIONS)
      throw refuse(`is past the limit of ${MOST_KUSTOMIZATIONS} kustomizations in a build`);
    const kustomization = readKustomization(this.inputs, file);
    if (kustomization) yield* this.gather(kustomization, gathered, context);
  }

  private *runPlugins(context: BuildContext, entry: Field): Steps {
    const plugins = isInline(entry) ? listInlineRoots(entry) : yield* this.loadPlugins(context, entry);
    yield* this.inputs.runEach(plugins, (plugin) => runPlugin(context, Field.root(plugin)));
  }

  private *loadPlugins(context: BuildContext, entry: Field): Steps<Node[]> {
    this.pluginDepth += 1;
    try {
      return (yield* this.load(context, entry)).objects.map(({ root }) => root);
    } finally {
      this.pluginDepth -= 1;
    }
  }
}

function* settleNames(gathered: GatheredObjects): Steps {
  yield* stepThrough(gathered.objects, (object) => object.needsHash && addHashSuffix(object));
  yield* followRenames(gathered);
  yield* substituteVars(gathered);
}

function createEmptyGathering(): GatheredObjects {
  return { objects: [], configurations: new Set(), vars: new Map() };
}

/**
 * Makes a function that adds the objects of one entry. It indexes ids once, so nothing may be renamed between calls.
 */
function makeIncluder(gathered: GatheredObjects): (loading: Steps<GatheredObjects>, entry: Field) => Steps {
  const taken = new Set(gathered.objects.map(({ id }) => makeKey(id)));
  const isRepeat = ({ id }: BuildObject): boolean => id.name !== '' && taken.has(makeKey(id));
  return function* (loading, entry) {
    const { objects, configurations, vars } = yield* loading;
    const [fresh, repeats]: [BuildObject[], BuildObject[]] = [[], []];
    yield* stepThrough(objects, (object) => (isRepeat(object) ? repeats : fresh).push(object));
    for (const object of fresh) {
      gathered.objects.push(object);
      taken.add(makeKey(object.id));
      yield;
    }
    for (const configuration of configurations) gathered.configurations.add(configuration);
    for (const [name, source] of vars) gathered.vars.set(name, source);
    if (repeats[0]) throw new BuildError(entry.span, `${describeId(repeats[0].id)} is already in the build`);
  };
}

function refuseSchema(context: BuildContext, path: Field): void {
  if (!path.exists) return;
  getReferencedFile(context, path);
  throw new Unsupported(
    path.span,
    'JobNet does not read OpenAPI schemas, so patches replace the lists of custom resources',
  );
}

function isLocalConfig({ field }: BuildObject): boolean {
  const marker = field.get('metadata', 'annotations', 'config.kubernetes.io/local-config');
  return marker.exists && marker.text() !== 'false';
}
