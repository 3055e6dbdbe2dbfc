import type { Field } from '../../manifests/field';
import { deriveNode, findEntry, type Node } from '../../manifests/nodes';
import type { Steps } from '../../util/steps';
import { findTextAt, mapChildren, mapItems, withValue } from '../tree';
import { updateFields, type FieldSpec } from './field-specs';
import { readSetting } from './kustomization';
import type { BuildObject } from './objects';
import { compilePattern } from './targets';

/** Applies an entry of `images` to the containers of any kind of object, wherever they are, and to the given fields. */
export function* setImage(objects: readonly BuildObject[], entry: Field, specs: readonly FieldSpec[]): Steps {
  const pattern = compilePattern(`^${entry.get('name').text() ?? ''}$`, entry.get('name'));
  const update = (image: Node | undefined): Node | undefined => {
    const [whole = '', name = '', tag, digest] =
      /^(.*?)(?::([^:/@]*))?(?:@([^@]*))?$/s.exec(findTextAt(image) ?? '') ?? [];
    // An entry may spell out the tag or digest of the image that it means.
    const forms = [name, tag === undefined ? name : `${name}:${tag}`, whole];
    return name && forms.some((form) => pattern.test(form))
      ? deriveNode(computeNewImage(entry, name, tag, digest), entry.span)
      : image;
  };
  const updateContainer = (container: Node): Node =>
    container.kind === 'map' ? withValue(container, 'image', update(findEntry(container, 'image')?.value)) : container;
  const visit = (node: Node): Node =>
    mapChildren(node, (child, key) =>
      child.kind === 'list' && (key === 'containers' || key === 'initContainers')
        ? mapItems(child, updateContainer)
        : visit(child),
    );
  for (const object of objects) {
    if (object.id.kind === 'CustomResourceDefinition') continue;
    object.root = visit(object.root);
    updateFields(object, specs, { update });
    yield;
  }
}

function computeNewImage(entry: Field, name: string, oldTag = '', oldDigest = ''): string {
  const [newName, newTag, newDigest, suffix] = ['newName', 'newTag', 'digest', 'tagSuffix'].map((key) =>
    readSetting(entry, key).text(),
  );
  const [tag, digest] = newTag || newDigest ? [newTag, newDigest] : suffix ? [oldTag + suffix] : [oldTag, oldDigest];
  return (newName || name) + (tag ? `:${tag}` : '') + (digest ? `@${digest}` : '');
}
