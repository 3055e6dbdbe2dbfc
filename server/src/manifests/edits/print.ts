import { Document, Pair, Scalar, YAMLMap, YAMLSeq, type Node as YamlNode } from 'yaml';
import { resolvePlain } from '../scalars';
import { Commented, isValueList, type Value } from './edit';

/** How a file lays out block collections. */
export interface Indentation {
  readonly indent: number;
  /** Whether dashes stand further in than the key of their list. */
  readonly indentLists: boolean;
}

const DEFAULT_INDENTATION: Indentation = { indent: 2, indentLists: true };

/** Lists under these keys hold a few short words, and people write them on one line. */
const INLINE_LISTS = new Set(['policyTypes', 'types', 'values']);

const ONE_LINE_SCALARS = { lineWidth: 0, flowCollectionPadding: false, blockQuote: false, doubleQuotedAsJSON: true };

/** Block YAML, with LF line ends and no final one. */
export function printBlock(value: Value, { indent, indentLists }: Indentation = DEFAULT_INDENTATION): string {
  const node = toYaml(value, false);
  // The last item is never a block scalar, since the text that follows it in the file could become part of it.
  const scripts = node instanceof YAMLSeq ? node.items.slice(0, -1).filter(isScript) : [];
  for (const script of scripts) script.type = Scalar.BLOCK_LITERAL;
  const options = { ...ONE_LINE_SCALARS, blockQuote: scripts.length > 0, indent, indentSeq: indentLists };
  const text = getDocument(node).toString(options);
  return escapeText(text).trimEnd();
}

/** Flow YAML on one line. */
export function printFlow(value: Value): string {
  // Printed as an item, so that a scalar is quoted for a flow collection too.
  return escapeText(getDocument(toYaml([value], true)).toString(ONE_LINE_SCALARS))
    .trimEnd()
    .slice(1, -1);
}

export function printAsJson(value: Value, indent: number | string = 0): string {
  return escapeText(
    JSON.stringify(value, (_, item: unknown) => (item instanceof Commented ? item.value : item), indent),
  );
}

export function detectIndentation(text: string): Indentation {
  const nested = /^( *)[^\s#-][^\n#]*:[ \t]*\r?\n\1( +)[^\s#-]/m.exec(text);
  const list = /^( *(?:- +)?)[^\s#-][^\n#]*:[ \t]*\r?\n(?: *#.*\r?\n)*( *)-(?: |$)/m.exec(text);
  return {
    indent: nested?.[2]?.length ?? DEFAULT_INDENTATION.indent,
    indentLists: list ? list[2]?.length !== list[1]?.length : DEFAULT_INDENTATION.indentLists,
  };
}

/** Whether a node is a string of two or more whole lines of printable ASCII. */
function isScript(node: unknown): node is Scalar {
  return node instanceof Scalar && typeof node.value === 'string' && /^([!-~][ -~]*\n){2,}$/.test(node.value);
}

/**
 * Escapes the characters that JSON leaves alone, but that kubectl refuses, reads as line ends, or that reorder a line.
 */
export function escapeText(text: string): string {
  return text.replace(
    /[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function getDocument(contents: YamlNode): Document {
  // YAML 1.1 quotes the most, which keeps the text a string for every other tool too.
  const document = new Document(undefined, { compat: 'yaml-1.1' });
  document.contents = contents;
  return document;
}

function toYaml(value: Value, flow: boolean): YamlNode {
  if (value instanceof Commented) {
    const node = toYaml(value.value, flow);
    if (!flow) node.commentBefore = toCommentText(value.comment);
    return node;
  }
  if (value === null || typeof value !== 'object') {
    const scalar = new Scalar(value);
    const isAmbiguous =
      typeof value === 'string' && (resolvePlain(value) !== value || /^<<$|^\s|\s$|[\p{C}\u2028\u2029]/u.test(value));
    if (isAmbiguous) scalar.type = Scalar.QUOTE_DOUBLE;
    return scalar;
  }
  const collection = isValueList(value) ? new YAMLSeq() : new YAMLMap();
  collection.items = isValueList(value)
    ? value.map((item) => toYaml(item, flow))
    : Object.entries(value).flatMap(([key, item]) =>
        item === undefined ? [] : [new Pair(toYaml(key, flow), toYaml(item, flow || INLINE_LISTS.has(key)))],
      );
  collection.flow = flow || collection.items.length === 0;
  return collection;
}

/** Makes text safe for a comment. It may quote names from manifests, and parsers disagree on what ends a line. */
function toCommentText(comment: string): string {
  return comment
    .split('\n')
    .map((line) => ` ${line.replace(/[\p{C}\u2028\u2029]/gu, ' ')}`)
    .join('\n');
}
