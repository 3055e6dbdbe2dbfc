import { CST, Lexer } from 'yaml';
import type { Finding } from '../analysis/findings/finding';
import { IGNORE_MARK } from '../checking/ignore-comments';
import { isJsonText } from '../manifests/documents';
import { getLineEnd, getLineStart, type Splice } from '../manifests/source-file';

/** Adds the comment that silences a finding. Undefined where a line above it would be data and not a comment. */
export function makeIgnoreSplice({ rule, at }: Finding): Splice | undefined {
  const { file } = at;
  const { text } = file;
  const start = getLineStart(text, at.start);
  if (/\.json$/i.test(file.path) || isJsonText(text) || isInsideScalar(text, start)) return undefined;
  const indent = /^ */.exec(text.slice(start, getLineEnd(text, start)))?.[0] ?? '';
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  return { file, start, end: start, text: `${indent}# ${IGNORE_MARK} ${rule}${newline}` };
}

/** Whether a line continues a text that began above it: a block scalar, or one that is wrapped. */
function isInsideScalar(text: string, offset: number): boolean {
  let at = 0;
  for (const token of new Lexer().lex(text)) {
    // The lexer's own markers take no room in the text.
    if (token === CST.DOCUMENT || token === CST.SCALAR || token === CST.FLOW_END) continue;
    const end = at + token.length;
    if (end > offset) return at < offset || token.trim().includes('\n') || /^ +\S/.test(token);
    at = end;
  }
  return false;
}
