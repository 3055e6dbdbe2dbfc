/**
 * `kustomize build` over nodes that know their place. It runs nothing and fetches nothing, and where Kustomize would
 * stop, it notes the cause and builds the rest.
 */
import { posix } from 'node:path';
import { Field } from '../../manifests/field';
import type { Node } from '../../manifests/nodes';
import { resourcesIn, type Resource } from '../../manifests/resource';
import type { SourceFile } from '../../manifests/source-file';
import { stepThrough, type Steps } from '../../util/steps';
import { BuildError, Unsupported } from '../failure';
import { Inputs, type Kustomization } from '../inputs';
import { documentsOf, kustomizationDocument, rootsOf, withKustomizeTypes } from './documents';
import { addHashSuffix } from './generators';
import { malformedFields, setting, settingItems } from './kustomization';
import { quoteAnnotations } from './metadata';
import { followRenames } from './name-references';
import { BuildObject, describeId, keyOf } from './objects';
import { runPlugin } from './plugins';
import { inlineRoots, isInline, kustomizationIn, referencedDocuments, referencedFile, resolve } from './references';
import type { Gathered, Scope } from './scope';
import { runGenerators, runTransformers } from './transformers';
import { declareVar, substituteVars } from './vars';

export interface BuiltObject {
  readonly root: Node;
  /** Its document has a syntax error. */
  readonly incomplete: boolean;
}

/** Bases that each use the next one twice would otherwise take for ever. */
const MOST_KUSTOMIZATIONS = 1000;

/** Undefined for an empty file. What is wrong with it is recorded. */
export function readKustomization(inputs: Inputs, file: SourceFile): Kustomization | undefined {
  const document = kustomizationDocument(file);
  if (document?.error) {
    const cause = `this is not valid YAML (${document.error.message})`;
    inputs.failures.push({ at: document.error.at, cause, kind: 'failed' });
  }
  if (!document?.root) return undefined;
  const root = Field.root(document.root);
  if (!document.error) inputs.failures.push(...malformedFields(root));
  return { root, folder: posix.dirname(file.path), path: file.path };
}

/** @param given Objects that come before its resources, as the output of Helm does for a post-renderer. */
export function* buildKustomization(
  inputs: Inputs,
  kustomization: Kustomization,
  given: readonly BuiltObject[] = [],
): Steps<BuiltObject[]> {
  const gathered = {
    ...nothingGathered(),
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

export function* kustomizedResources(objects: readonly BuiltObject[], defaultNamespace: string): Steps<Resource[]> {
  const resources: Resource[] = [];
  yield* stepThrough(objects, ({ root, incomplete }) =>
    resources.push(...resourcesIn(Field.root(root), { defaultNamespace, provenance: 'kustomize', incomplete })),
  );
  return resources;
}

class Builder {
  private readonly unfinished = new Set<string | undefined>();
  private visits = 0;
  private pluginDepth = 0;

  constructor(private readonly inputs: Inputs) {}

  *gather({ root: kustomization, folder, path }: Kustomization, gathered: Gathered, outer?: Scope): Steps {
    const { inputs } = this;
    const namespace = setting(kustomization, 'namespace').text() || outer?.namespace;
    const scope = { inputs, gathered, folder, namespace };
    const entries = (...names: readonly string[]): Field[] => settingItems(kustomization, ...names);

    this.visits += 1;
    this.unfinished.add(path);
    const include = includerInto(gathered);
    yield* inputs.runEach(entries('resources', 'bases'), (entry) => include(this.load(scope, entry), entry));
    inputs.attemptEach(entries('configurations'), (entry) => {
      for (const document of referencedDocuments(scope, entry)) gathered.configurations.add(document);
    });
    yield* runGenerators(scope, kustomization);
    yield* inputs.runEach(entries('generators'), (entry) => this.runPlugins(scope, entry));
    yield* inputs.runEach(entries('components'), (entry) => this.gatherFolder(scope, entry, gathered));
    yield* runTransformers(scope, kustomization);
    yield* inputs.runEach(entries('transformers'), (entry) => this.runPlugins(scope, entry));
    inputs.attemptEach(entries('vars'), (entry) => declareVar(gathered, entry));
    // These change nothing that JobNet looks at, but their files are part of the build and not manifests.
    inputs.attemptEach(entries('crds', 'validators'), (entry) => isInline(entry) || inputs.find(resolve(scope, entry)));
    inputs.attempt(() => refuseSchema(scope, setting(kustomization, 'openapi').get('path')));
    this.unfinished.delete(path);
  }

  /** The objects of a file, or of the kustomization in a folder. */
  private *load(scope: Scope, entry: Field): Steps<Gathered> {
    const gathered = nothingGathered();
    const file = this.inputs.find(resolve(scope, entry));
    if (file) gathered.objects = yield* this.objectsIn(file);
    else yield* this.gatherFolder(scope, entry, gathered);
    return gathered;
  }

  private *objectsIn(file: SourceFile): Steps<BuildObject[]> {
    // The reader of manifests passes over the objects that configure tools.
    if (this.pluginDepth > 0) return rootsOf(documentsOf(file)).map((root) => new BuildObject(root));
    const objects: BuildObject[] = [];
    for (const { root, incomplete } of (yield* this.inputs.manifestsOf(file)).resources) {
      if (root.node) objects.push(new BuildObject(withKustomizeTypes(root.node), incomplete));
      yield;
    }
    return objects;
  }

  private *gatherFolder(scope: Scope, entry: Field, gathered: Gathered): Steps {
    const file = kustomizationIn(this.inputs, resolve(scope, entry));
    const refuse = (cause: string): BuildError => new BuildError(entry.span, `"${entry.text() ?? ''}" ${cause}`);
    if (!file) throw refuse('is neither a readable file nor a folder with a kustomization');
    if (this.unfinished.has(file.path)) throw refuse('includes itself');
    if (this.visits >= MOST_KUSTOMIZATIONS)
      throw refuse(`is past the limit of ${MOST_KUSTOMIZATIONS} kustomizations in a build`);
    const kustomization = readKustomization(this.inputs, file);
    if (kustomization) yield* this.gather(kustomization, gathered, scope);
  }

  private *runPlugins(scope: Scope, entry: Field): Steps {
    const plugins = isInline(entry) ? inlineRoots(entry) : yield* this.loadPlugins(scope, entry);
    yield* this.inputs.runEach(plugins, (plugin) => runPlugin(scope, Field.root(plugin)));
  }

  private *loadPlugins(scope: Scope, entry: Field): Steps<Node[]> {
    this.pluginDepth += 1;
    try {
      return (yield* this.load(scope, entry)).objects.map(({ root }) => root);
    } finally {
      this.pluginDepth -= 1;
    }
  }
}

function* settleNames(gathered: Gathered): Steps {
  yield* stepThrough(gathered.objects, (object) => object.needsHash && addHashSuffix(object));
  yield* followRenames(gathered);
  yield* substituteVars(gathered);
}

function nothingGathered(): Gathered {
  return { objects: [], configurations: new Set(), vars: new Map() };
}

/** For the entries of one kustomization, which can be thousands. Nothing may be renamed between two of them. */
function includerInto(gathered: Gathered): (loading: Steps<Gathered>, entry: Field) => Steps {
  const taken = new Set(gathered.objects.map(({ id }) => keyOf(id)));
  const isRepeat = ({ id }: BuildObject): boolean => id.name !== '' && taken.has(keyOf(id));
  return function* (loading, entry) {
    const { objects, configurations, vars } = yield* loading;
    const [fresh, repeats]: [BuildObject[], BuildObject[]] = [[], []];
    yield* stepThrough(objects, (object) => (isRepeat(object) ? repeats : fresh).push(object));
    for (const object of fresh) {
      gathered.objects.push(object);
      taken.add(keyOf(object.id));
      yield;
    }
    for (const configuration of configurations) gathered.configurations.add(configuration);
    for (const [name, source] of vars) gathered.vars.set(name, source);
    if (repeats[0]) throw new BuildError(entry.span, `${describeId(repeats[0].id)} is already in the build`);
  };
}

function refuseSchema(scope: Scope, path: Field): void {
  if (!path.exists) return;
  referencedFile(scope, path);
  throw new Unsupported(
    path.span,
    'JobNet does not read OpenAPI schemas, so patches replace the lists of custom resources',
  );
}

function isLocalConfig({ field }: BuildObject): boolean {
  const marker = field.get('metadata', 'annotations', 'config.kubernetes.io/local-config');
  return marker.exists && marker.text() !== 'false';
}
