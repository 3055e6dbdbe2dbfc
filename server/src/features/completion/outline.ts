/** Works out where the cursor is from indentation and brackets alone, since text being typed seldom parses. */
import { getText, listDocumentSpans } from '../../manifests/documents';
import { Field, type Step } from '../../manifests/field';
import { deriveNode, type Json } from '../../manifests/nodes';
import { resolvePlain } from '../../manifests/scalars';
import type { SourceFile, Span } from '../../manifests/source-file';
import { tokeniseLines, type LineToken } from './tokens';

/** A private-use character, put at the cursor so that there is always a word there. */
const CURSOR = '\uE000';
/** The word at the cursor. A key may have a prefix, as `k8s:app` does. */
const WORD = new RegExp(`^["']?(?:[\\w-]+:(?=[\\w${CURSOR}]))?[\\w./-]*${CURSOR}[\\w./-]*["']?`);
const INNER_WORD = new RegExp(`(?<![\\w./-])[\\w./-]*${CURSOR}[\\w./-]*`);
/** Bounds nesting: deeper than any manifest, and shallow enough to copy a path for each value. */
const MOST_DEPTH = 100;

export interface Outline {
  readonly document: Span;
  /** What the document holds, without the word at the cursor. */
  readonly root: Field;
  /** For a value, its field. For a key, the map that gets it, or the list item that it begins. */
  readonly field: Field;
  /** The steps from the root to `field`. */
  readonly path: readonly Step[];
  /** The other keys of the map at the cursor, even those that have no value yet. */
  readonly keys: readonly string[];
  readonly role: 'key' | 'value';
  /** What a completion replaces, with its quotes. */
  readonly word: Span;
  /** For a value that is a text of several words: the one at the cursor, and the text before it with its quote. */
  readonly inner: { readonly word: Span; readonly before: string };
  /** The scalar holds more than the word at the cursor, so no completion replaces it whole. */
  readonly isInSentence: boolean;
  readonly hasColon: boolean;
  /** The brackets that directly enclose the word. */
  readonly brackets: 'map' | 'list' | undefined;
  /** The column of the dash, if the word is the first thing in an item of a block list. */
  readonly dashColumn: number | undefined;
  /** What a completion has to begin with, such as a space if the cursor touches a colon or a dash. */
  readonly lead: string;
  /** In brackets: the end of the entry before the word, if no comma follows that entry. */
  readonly lacksCommaAt: number | undefined;
  /** In brackets: another entry follows the word, with no comma between them. */
  readonly lacksCommaAfter: boolean;
}

/** What is known on reaching the word at the cursor. */
interface Cursor extends Pick<Outline, 'path' | 'role' | 'brackets' | 'dashColumn' | 'lacksCommaAt'> {
  readonly token: LineToken;
}

/** An open collection, and the key or index that is being read. */
interface Frame {
  readonly kind: 'map' | 'list';
  readonly flow: boolean;
  readonly column: number;
  step: Step | undefined;
}

type Tree = Record<Step, unknown>;

/**
 * Works out what is at an offset. Undefined in a comment, and after a finished value.
 * @param lead Spaces or a dash, to read as if they were typed before the cursor.
 */
export function findOutlineAt(file: SourceFile, offset: number, lead = ''): Outline | undefined {
  const empty = { file, start: offset, end: offset };
  const document = [...listDocumentSpans(file)].findLast(({ start }) => start <= offset) ?? empty;
  const [text, at] = [getText(document), offset - document.start];
  const frames: Frame[] = [];
  const tree: Tree = Object.create(null) as Tree;
  const marked = text.slice(0, at) + lead + CURSOR + text.slice(at);
  let cursor: Cursor | undefined;
  let previous: LineToken | undefined;
  let lacksCommaAfter = false;

  for (const token of tokeniseLines(marked, () => frames.at(-1)?.flow ?? false)) {
    if (token.startsLine) closeCollectionsBefore(token, frames);
    const top = frames.at(-1);
    const isCursor = token.text.includes(CURSOR);
    if (isCursor && previous && isAfterValue(previous, token, top)) return undefined;
    const unparted = top?.flow && previous && needsComma(previous, token) ? previous : undefined;
    if (unparted) enterToken({ ...token, kind: ',' }, frames);
    if (unparted && unparted === cursor?.token) lacksCommaAfter = true;
    previous = token;
    const isValue =
      token.kind === 'scalar' && top?.kind === 'map' && (top.flow ? top.step !== undefined : !token.startsLine);
    const isItem = token.kind === 'scalar' && top?.kind === 'list';
    enterToken(isCursor && !isValue && !isItem ? { ...token, kind: 'key' } : token, frames);
    if (frames.length > MOST_DEPTH) return undefined;
    const path = frames.flatMap(({ step }) => step ?? []);
    if (isCursor) {
      if (!isValue && !isItem) path.pop();
      cursor = {
        token,
        path,
        role: isValue ? 'value' : 'key',
        brackets: top?.flow ? top.kind : undefined,
        dashColumn: isItem && !top.flow ? top.column : undefined,
        lacksCommaAt: unparted && document.start + unparted.start + unparted.text.length,
      };
      if (isItem) putAtPath(tree, path, null);
    } else if (token.kind === 'key') {
      // The map is there even before its first value is.
      putAtPath(tree, path, undefined);
    } else if (token.kind === '{') {
      // An empty selector means something.
      putAtPath(tree, path, Object.create(null) as Json);
    } else if (isValue || isItem) {
      putAtPath(tree, path, /^["']/.test(token.text) ? unquoteText(token.text) : resolvePlain(token.text.trim()));
    }
  }

  const part = cursor && INNER_WORD.exec(cursor.token.text);
  if (!cursor || !part) return undefined;
  const { token, ...position } = cursor;
  const [root, start] = [Field.root(deriveNode(tree as Json, document)), document.start + token.start - lead.length];
  const spanOf = (from: number, found: string): Span => ({
    file,
    start: from,
    end: from + found.length - CURSOR.length,
  });
  const inner = { word: spanOf(start + part.index, part[0]), before: token.text.slice(0, part.index) };
  const whole = WORD.exec(token.text)?.[0];
  const word = whole === undefined ? inner.word : spanOf(start, whole);
  return {
    ...position,
    document,
    root,
    field: root.get(...position.path),
    keys: listKeysAt(tree, position.path),
    word,
    inner,
    isInSentence: whole !== token.text,
    hasColon: token.kind === 'key',
    lead,
    lacksCommaAfter,
  };
}

/** Whether a token is where nothing may stand: at the closing quote of a text, or after the whole value of its line. */
function isAfterValue(previous: LineToken, token: LineToken, top: Frame | undefined): boolean {
  if (!top?.flow) return !token.startsLine && needsComma(previous, token);
  return previous.kind === 'scalar' && previous.start + previous.text.length === token.start;
}

/** Whether, in brackets, one token ends an entry and the next begins another. */
function needsComma(first: LineToken, second: LineToken): boolean {
  return ['scalar', '}', ']'].includes(first.kind) && ['key', 'scalar', '{', '['].includes(second.kind);
}

/** Ends the collections that a new line has left, among them brackets that were never closed. */
function closeCollectionsBefore({ kind, column }: LineToken, frames: Frame[]): void {
  const block = frames.findLast(({ flow }) => !flow);
  if (frames.at(-1)?.flow && (!block || column > block.column || kind === '}' || kind === ']')) return;
  const isLeft = (frame: Frame): boolean =>
    frame.flow || frame.column > column || (frame.column === column && frame.kind === 'list' && kind !== '-');
  for (let top = frames.at(-1); top && isLeft(top); top = frames.at(-1)) frames.pop();
}

function enterToken({ kind, text, column }: LineToken, frames: Frame[]): void {
  const top = frames.at(-1);
  const isSibling = top !== undefined && (top.flow || top.column === column);
  if (kind === '{') frames.push({ kind: 'map', flow: true, column, step: undefined });
  else if (kind === '[') frames.push({ kind: 'list', flow: true, column, step: 0 });
  else if (kind === '}' || kind === ']') frames.length -= Number(top?.flow ?? false);
  else if (kind === ',' && top?.flow) top.step = typeof top.step === 'number' ? top.step + 1 : undefined;
  else if (kind === '-' && isSibling && typeof top.step === 'number') top.step += 1;
  else if (kind === '-') frames.push({ kind: 'list', flow: false, column, step: 0 });
  else if (kind === 'key' && isSibling && top.kind === 'map') top.step = unquoteText(text);
  else if (kind === 'key' && !top?.flow) frames.push({ kind: 'map', flow: false, column, step: unquoteText(text) });
}

function putAtPath(tree: Tree, [step, ...rest]: readonly Step[], value: Json | undefined): void {
  if (step === undefined || (Array.isArray(tree) && typeof step === 'string')) return;
  if (Array.isArray(tree)) while (tree.length < Number(step)) tree.push(null);
  if (rest.length === 0) {
    tree[step] = value;
    return;
  }
  if (typeof tree[step] !== 'object' || !tree[step])
    tree[step] = typeof rest[0] === 'number' ? [] : Object.create(null);
  putAtPath(tree[step] as Tree, rest, value);
}

function listKeysAt(tree: Tree, path: readonly Step[]): string[] {
  const map = path.reduce<unknown>((parent, step) => (parent as Tree | null | undefined)?.[step], tree);
  return typeof map === 'object' && map && !Array.isArray(map) ? Object.keys(map) : [];
}

function unquoteText(text: string): string {
  return text.replace(/^["']|["']$/g, '');
}
