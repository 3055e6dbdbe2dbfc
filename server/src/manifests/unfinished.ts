/** Tells from the text around a cursor that its author has more to write there. */
import { getText, listDocumentSpans } from './documents';
import { getLineEnd, type SourceFile } from './source-file';
import { tokeniseYaml } from './syntax';

const HEADER = [/^apiVersion: +\S/m, /^kind: +\S/m, /^metadata:/m];
const NAME = /\b(name|generateName): +\S/;
const POLICY_KIND = /^kind: +\w+Policy\b/m;
const COMMENT = /(?<=^|\s)#.*/g;

/** Whether the cursor is where a value is still missing, or at the end of an object that has only begun. */
export function isUnfinishedAt(file: SourceFile, cursor: number): boolean {
  for (const document of listDocumentSpans(file)) {
    if (document.end < cursor) continue;
    const [before, after] = [getText({ ...document, end: cursor }), getText({ ...document, start: cursor })];
    if (/["']$/.test(before) && after.startsWith(before.slice(-1))) return true;
    const [written, rest] = [before.replace(COMMENT, '').trimEnd(), after.replace(COMMENT, '')];
    return lacksValue(written, rest) || lacksColon(written, rest) || (rest.trim() === '' && lacksBody(written));
  }
  return false;
}

/** Whether the cursor follows a key, dash or bracket with no value. `written` is the text before it, trimmed. */
function lacksValue(written: string, rest: string): boolean {
  const line = written.slice(written.lastIndexOf('\n') + 1);
  if (!/([:,[{]|(^|\s)-)$/.test(line)) return false;
  if (/^\s*[,\]}]/.test(rest)) return true;
  if (rest.slice(0, getLineEnd(rest, 0)).trim() !== '') return false;
  const next = /^ *\S/m.exec(rest)?.[0] ?? '';
  const column = line.endsWith('-') ? line.length - 1 : line.search(/[^ -]/);
  // A list may start in the column of its key.
  const isListBelow = line.endsWith(':') && next[column] === '-';
  return next.length - 1 <= column && !isListBelow;
}

/** Whether the cursor is at a key of a flow map that has no colon yet. YAML accepts that as a key with no value. */
function lacksColon(written: string, rest: string): boolean {
  if (!/^[\w./"'-]*\s*[,}]/.test(rest)) return false;
  const isInMap: boolean[] = [];
  let isAtKey = false;
  for (const { type } of tokeniseYaml(written)) {
    if (type === 'flow-map-start' || type === 'flow-seq-start') isInMap.push(type === 'flow-map-start');
    else if (type === 'flow-map-end' || type === 'flow-seq-end') isInMap.pop();
    else if (type !== 'comma' && type !== 'map-value-ind') continue;
    isAtKey = type === 'flow-map-start' || (type === 'comma' && isInMap.at(-1) === true);
  }
  return isAtKey;
}

/** Whether a document is only the start of an object. A policy without a `spec` would be valid, and deny everything. */
function lacksBody(document: string): boolean {
  const header = HEADER.filter((line) => line.test(document));
  if (header.length === 0) return false;
  const lacksSpec = POLICY_KIND.test(document) && !/^specs?:/m.test(document);
  return header.length < HEADER.length || !NAME.test(document) || lacksSpec;
}
