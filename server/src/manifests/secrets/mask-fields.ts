/** Finds the values of Secrets in a document that parses: in objects, lists, generators and patches. */
import { getText } from '../documents';
import type { Field } from '../field';
import type { Span } from '../source-file';
import type { Mask } from './mask';
import { maskLines } from './mask-text';
import { mayHoldSecret, showsSecret } from './signs';

/**
 * The fields of a Secret that are shown. Any other may be a misspelt `data`, or an annotation that copies the object.
 */
const PUBLIC_IN_SECRET = /^(apiVersion|kind|type|immutable|metadata)$/;
const PUBLIC_IN_METADATA = /^(name|generateName|namespace|labels)$/;
const PUBLIC_IN_GENERATOR = /^(apiVersion|kind|metadata|name|namespace|type|behavior|options)$/;
const NAMES_FILES = /^(files|envs?)$/;
const PATCHES_DATA = /^\/(data|stringData|metadata\/annotations\/.*last-applied.*)(\/|$)/;

/** The rest of a line if it is a comment, and the comment lines below. */
const TRAILING_COMMENTS = /(?:[\s,\]}]*#.*){0,1000}/y;

export function maskFields(field: Field, mask: Mask): void {
  const { node } = field;
  if (node?.kind === 'scalar') return maskEmbedded(field, mask);
  const kind = findKind(field);
  // A map with `kind: Secret` but no metadata or data is only a reference to a Secret.
  if (kind === 'secret' && ['metadata', 'data', 'stringData'].some((key) => field.get(key).node))
    return maskSecret(field, mask);
  if (kind === 'secretgenerator') return maskGenerator(field, mask);
  for (const child of [...field.entries(), ...field.items()]) {
    if (child.key.toLowerCase() === 'secretgenerator')
      for (const each of child.node?.kind === 'list' ? child.items() : [child]) maskGenerator(each, mask);
    else if (holdsValues(child, field, kind)) hideValue(child, mask);
    else maskFields(child, mask);
  }
}

/** The kind of an object, in lower case. An item of a typed list takes its kind from the list. */
function findKind(object: Field): string | undefined {
  const list = object.parent?.key === 'items' ? object.parent.parent : undefined;
  return (object.get('kind').text() ?? list?.get('kind').text()?.replace(/List$/, ''))?.toLowerCase();
}

/** Whether a field holds secret values, in something that need not call itself a Secret, such as a patch. */
function holdsValues({ key }: Field, parent: Field, kind: string | undefined): boolean {
  switch (key) {
    case 'stringData':
    case 'sourceValue':
      return true;
    case 'data':
      return kind === undefined ? !parent.parent : kind !== 'configmap';
    case 'literals':
      return kind !== 'configmapgenerator' && parent.parent?.key !== 'configMapGenerator';
    case 'value':
      return parent.get('op').exists && PATCHES_DATA.test(parent.get('path').text() ?? '');
    default:
      return false;
  }
}

function maskSecret(secret: Field, mask: Mask): void {
  for (const field of secret.entries()) if (!PUBLIC_IN_SECRET.test(field.key)) hideValue(field, mask);
  for (const field of secret.get('metadata').entries()) if (!PUBLIC_IN_METADATA.test(field.key)) hideValue(field, mask);
}

function maskGenerator(generator: Field, mask: Mask): void {
  if (generator.node?.kind !== 'map') return hideValue(generator, mask);
  for (const field of generator.entries()) {
    if (PUBLIC_IN_GENERATOR.test(field.key)) continue;
    if (!NAMES_FILES.test(field.key)) hideValue(field, mask);
    // A literal in the wrong list looks like `key=path`.
    else for (const path of [field, ...field.items()]) if (path.text()?.includes('=')) hideValue(path, mask);
  }
}

/** Masks the YAML inside a string: an inline patch, or a manifest that another one carries as text. */
function maskEmbedded(field: Field, mask: Mask): void {
  const text = field.string() ?? '';
  const isPatch = [field, field.parent].some((each) => each && /^patch/i.test(each.key));
  if (field.node && text.includes(':') && (isPatch ? mayHoldSecret : showsSecret)(text)) maskLines(field.node, mask);
}

/** Hides a value and its comments, which often hold an earlier value. The keys of a map stay visible. */
function hideValue(field: Field, mask: Mask): void {
  const { node, entry } = field;
  if (!node) return;
  const { text } = node.file;
  TRAILING_COMMENTS.lastIndex = node.end;
  const comments = TRAILING_COMMENTS.exec(text)?.[0] ?? '';
  mask.hide({ start: entry && !node.alias ? getColonEnd(entry) : node.start, end: node.end + comments.length });
  if (entry && isBare(field)) mask.hide(entry);
  if (node.kind === 'map' && node.flow) for (const start of [node.start, node.end - 1]) showPunctuation(start, mask);
  for (const child of [...field.entries(), ...field.items()]) {
    if (child.node && (child.node.alias ?? child.entry?.merged)) mask.hide(child.node);
    if (child.entry && !isBare(child)) mask.show({ start: child.entry.start, end: getColonEnd(child.entry) });
    if (child.entry && child.node && !isBare(child)) showPunctuation(child.node.end, mask);
  }
}

function showPunctuation(start: number, mask: Mask): void {
  if (/[{},]/.test(mask.span.file.text.charAt(start))) mask.show({ start, end: start + 1 });
}

/** Whether a key may be the second half of a value: in a flow map, a comma in an unquoted value starts a new key. */
function isBare({ entry }: Field): boolean {
  return entry !== undefined && (getColonEnd(entry) === entry.end || !/^["']?[\w./-]+["']?$/.test(getText(entry)));
}

function getColonEnd({ file, end }: Span): number {
  return file.text[end] === ':' ? end + 1 : end;
}
