/** A source that Kustomize builds. Argo CD edits the kustomization with its options, and does not wrap it. */
import { posix } from 'node:path';
import { Field } from '../../manifests/field';
import { deriveNode, type MapNode, type Node } from '../../manifests/nodes';
import type { Resource } from '../../manifests/resource';
import { BuildError } from '../../rendering/failure';
import { buildKustomization, readKustomization, toResources } from '../../rendering/kustomize/build';
import { readSetting } from '../../rendering/kustomize/kustomization';
import { findKustomizationIn } from '../../rendering/kustomize/references';
import { makeEmptyMap, withValue } from '../../rendering/tree';
import type { Steps } from '../../util/steps';
import { expandVariables, expandVariablesIn, type SourceContext } from './source-context';
import { mergeNodes } from './yaml';

/** @throws BuildError */
export function* buildKustomizeSource(context: SourceContext): Steps<Resource[]> {
  const { inputs, folder, source, namespace } = context;
  const [file, path] = [findKustomizationIn(inputs, folder), source.get('path')];
  if (!file) throw new BuildError(path.span, `"${path.text() ?? ''}" is no folder with a kustomization`);
  const kustomization = readKustomization(inputs, file);
  if (kustomization?.root.node?.kind !== 'map') return [];
  const root = Field.root(applyOptions(kustomization.root.node, context));
  return yield* toResources(yield* buildKustomization(inputs, { ...kustomization, root }), namespace);
}

function applyOptions(written: MapNode, context: SourceContext): MapNode {
  const options = context.source.get('kustomize');
  let root = written;
  const edit = (name: string, change: (old: Node | undefined) => Node): void => {
    const old = readSetting(Field.root(root), name);
    root = withValue(root, old.key, change(old.node));
  };
  const append = (name: string, added: readonly Node[]): void => {
    if (added.length === 0) return;
    edit(name, (old) => ({ ...makeEmptyMap(options.span), kind: 'list', items: [...listItems(old), ...added] }));
  };
  const addPairs = (name: string, pairs: Node): void => edit(name, (old) => (old ? mergeNodes(old, pairs) : pairs));
  const isOn = (name: string): boolean => options.get(name).boolean() === true;

  for (const name of ['namespace', 'namePrefix', 'nameSuffix']) {
    const { node } = options.get(name);
    if (node && options.get(name).text()) edit(name, () => node);
  }
  const [labels, annotations] = [options.get('commonLabels').node, options.get('commonAnnotations').node];
  if (labels?.kind === 'map') {
    const pairs = expandVariablesIn(labels, context);
    const entry = withValue(
      makeEmptyMap(labels),
      'includeTemplates',
      deriveNode(isOn('labelIncludeTemplates'), labels),
    );
    if (isOn('labelWithoutSelector')) append('labels', [withValue(entry, 'pairs', pairs)]);
    else addPairs('commonLabels', pairs);
  }
  if (annotations?.kind === 'map') {
    const expands = isOn('commonAnnotationsEnvsubst');
    addPairs('commonAnnotations', expands ? expandVariablesIn(annotations, context) : annotations);
  }
  append(
    'images',
    options
      .get('images')
      .items()
      .map((image) => readImage(image, context)),
  );
  append('replicas', listItems(options.get('replicas').node));
  append('patches', listItems(options.get('patches').node));
  append('components', findNewComponents(Field.root(written), context));
  return root;
}

function listItems(node: Node | undefined): readonly Node[] {
  return node?.kind === 'list' ? node.items : [];
}

/** Reads an image as `kustomize edit set image` takes it: `[name=]newName[:tag][@digest]`. */
function readImage(image: Field, context: SourceContext): Node {
  const text = expandVariables(image.text() ?? '', context);
  const [, name, newName, newTag, digest] = /^(?:([^=]*)=)?(.*?)(?::([^:/@]*))?(?:@([^@]*))?$/s.exec(text) ?? [];
  return deriveNode({ name: name ?? newName, newName: name && newName, newTag, digest }, image.span);
}

function findNewComponents(kustomization: Field, { inputs, folder, source }: SourceContext): Node[] {
  const listed = readSetting(kustomization, 'components').texts();
  const mayBeMissing = source.get('kustomize', 'ignoreMissingComponents').boolean() === true;
  return source
    .get('kustomize', 'components')
    .items()
    .filter((item) => !listed.includes(item.text() ?? ''))
    .filter((item) => !mayBeMissing || findKustomizationIn(inputs, posix.join(folder, item.text() ?? '')))
    .flatMap(({ node }) => node ?? []);
}
