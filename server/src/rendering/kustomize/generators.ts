import { posix } from 'node:path';
import type { Field } from '../../manifests/field';
import { deriveNode, type Entry, type MapNode, type Node } from '../../manifests/nodes';
import type { SourceFile, Span } from '../../manifests/source-file';
import { compareText } from '../../util/collections';
import { sha256 } from '../../util/digest';
import type { Steps } from '../../util/steps';
import { BuildError, MissingTarget } from '../failure';
import { makeEmptyMap, rewriteScalar, withEntry, withValue } from '../tree';
import type { BuildContext } from './build-context';
import { updateFields } from './field-specs';
import { readSetting } from './kustomization';
import { addPairs } from './metadata';
import { BuildObject, describeId, listObjectsWithId } from './objects';
import { getReferencedFile } from './references';

type GeneratedKind = 'ConfigMap' | 'Secret';

interface DataEntry {
  readonly key: string;
  readonly text: string;
  readonly at: Span;
}

/** @param shared The `generatorOptions` of the kustomization. */
export function* generateObjects(context: BuildContext, kind: GeneratedKind, entry: Field, shared?: Field): Steps {
  const object = new BuildObject(buildGeneratedRoot(context, kind, entry));
  const options = [...(shared ? [shared] : []), entry.get('options')];
  for (const key of ['labels', 'annotations']) {
    for (const each of options) yield* addPairs([object], each.get(key), [{ path: `metadata/${key}`, create: true }]);
  }
  const isSet = (option: string): boolean => options.some((each) => readSetting(each, option).boolean() === true);
  object.needsHash = !isSet('disableNameSuffixHash');
  if (isSet('immutable')) {
    updateFields(object, [{ path: 'immutable', create: true }], {
      update: () => deriveNode(true, entry.span),
      cause: entry.span,
    });
  }
  absorbObject(context, object, entry.get('behavior'));
}

/** Ends the name of a generated object with the hash of its content, as the last step of a build. */
export function addHashSuffix(object: BuildObject): void {
  const { field, id } = object;
  const mapAt = (key: string): Record<string, unknown> | undefined => {
    const entries = field
      .get(key)
      .entries()
      .toSorted((a, b) => compareText(a.key, b.key));
    return field.get(key).exists ? Object.fromEntries(entries.map((entry) => [entry.key, entry.json()])) : undefined;
  };
  const content =
    id.kind === 'Secret'
      ? {
          data: mapAt('data') ?? '',
          kind: id.kind,
          name: '',
          stringData: mapAt('stringData'),
          type: field.get('type').text(),
        }
      : { binaryData: mapAt('binaryData'), data: mapAt('data') ?? '', kind: id.kind, name: '' };
  // The hash is that of Go's JSON, and avoids the digits and vowels that could spell a word.
  const json = JSON.stringify(content).replace(
    /[<>&\u2028\u2029]/g,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  const hash = sha256(json)
    .slice(0, 10)
    .replace(/[013ae]/g, (c) => 'ghkmt'.charAt('013ae'.indexOf(c)));
  object.rememberId();
  updateFields(object, [{ path: 'metadata/name' }], {
    update: (node) => node && rewriteScalar(node, `${id.name}-${hash}`),
  });
}

function buildGeneratedRoot(context: BuildContext, kind: GeneratedKind, entry: Field): MapNode {
  const at = entry.span;
  // A generator in a file of its own is named in its metadata.
  const [name, namespace] = ['name', 'namespace'].map(
    (key) => entry.get(key).entry ?? entry.get('metadata', key).entry,
  );
  if (!name) throw new BuildError(at, 'the generator has no name');
  const data = listPairs(context, entry).map(({ key, text, at: { file, start, end } }): Entry => {
    const value = deriveNode(kind === 'Secret' ? toWrappedBase64(text) : text, { file, start, end });
    return { key, value, file, start, end };
  });
  const fields: Record<string, Node | undefined> = {
    apiVersion: deriveNode('v1', at),
    kind: deriveNode(kind, at),
    metadata: { ...makeEmptyMap(at), entries: namespace ? [name, namespace] : [name] },
    type: kind === 'Secret' ? deriveNode(entry.get('type').text() ?? 'Opaque', at) : undefined,
    data: data.length > 0 || kind === 'Secret' ? data.reduce(withEntry, makeEmptyMap(at)) : undefined,
  };
  return Object.entries(fields).reduce((root, [key, value]) => withValue(root, key, value), makeEmptyMap(at));
}

/** The data of a generator. A missing source, as a file of secrets often is, leaves the rest of the data in place. */
function listPairs(context: BuildContext, entry: Field): DataEntry[] {
  const { inputs } = context;
  const pairs: DataEntry[] = [];
  const envFiles = [...entry.get('envs').items(), ...(entry.get('env').exists ? [entry.get('env')] : [])];
  inputs.attemptEach(envFiles, (path) => pairs.push(...listEnvPairs(getReferencedFile(context, path))));
  inputs.attemptEach(entry.get('literals').items(), (literal) => {
    const [, key, text = ''] = /^([^=]+)=(.*)$/s.exec(literal.text() ?? '') ?? [];
    if (!key) throw new BuildError(literal.span, 'a literal must have the form key=value');
    pairs.push({ key, text: text.replace(/^(["'])(.*)\1$/s, '$2'), at: literal.span });
  });
  inputs.attemptEach(entry.get('files').items(), (source) => {
    const [, key, path = ''] = /^(?:([^=]+)=)?(.*)$/s.exec(source.text() ?? '') ?? [];
    const file = getReferencedFile(context, source, path);
    pairs.push({ key: key ?? posix.basename(path), text: file.text, at: { file, start: 0, end: file.text.length } });
  });
  return pairs;
}

function listEnvPairs(file: SourceFile): DataEntry[] {
  return Array.from(
    file.text.matchAll(/^[ \t]*([^\s#=][^=\r\n]*)(?:=(.*))?/gm),
    ({ 0: line, 1: key = '', 2: text = '', index }) => ({
      key,
      text,
      at: { file, start: index, end: index + line.length },
    }),
  );
}

function toWrappedBase64(text: string): string {
  const encoded = Buffer.from(text).toString('base64');
  return encoded.length < 70 ? encoded : encoded.replace(/.{1,70}/g, '$&\n');
}

function absorbObject({ gathered }: BuildContext, object: BuildObject, behavior: Field): void {
  const [old] = listObjectsWithId(gathered.objects, object.id);
  const amends = behavior.text() === 'merge' || behavior.text() === 'replace';
  if (!old) {
    if (amends)
      throw new MissingTarget(behavior.span, `there is no ${describeId(object.id)} to ${behavior.text() ?? ''}`);
    gathered.objects.push(object);
    return;
  }
  if (!amends)
    throw new BuildError(behavior.span, `${describeId(object.id)} exists, so the behavior must be merge or replace`);
  const [before, after] = [old.field, object.field];
  const metadata = ['labels', 'annotations'].reduce(
    (map, key) =>
      map?.kind === 'map'
        ? withValue(map, key, overlayEntries(before.get('metadata', key), after.get('metadata', key)))
        : map,
    before.get('metadata').node,
  );
  const data =
    behavior.text() === 'merge' ? overlayEntries(before.get('data'), after.get('data')) : after.get('data').node;
  if (object.root.kind === 'map') old.root = withValue(withValue(object.root, 'metadata', metadata), 'data', data);
  old.needsHash &&= object.needsHash;
}

function overlayEntries({ node: below }: Field, { node: above }: Field): Node | undefined {
  return below?.kind === 'map' && above?.kind === 'map' ? above.entries.reduce(withEntry, below) : (above ?? below);
}
