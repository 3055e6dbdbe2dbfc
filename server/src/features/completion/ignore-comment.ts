import { IGNORE_MARK } from '../../checking/ignore-comments';
import { RULE_IDS, RULE_SUMMARIES } from '../../config/rule-ids';
import { getLineEnd, getLineStart, type Span } from '../../manifests/source-file';
import type { CursorPlace } from '../view';
import type { Completion } from './suggestion';

/** The ids that are finished, and the one that is being typed. After a space with no comma, the reason begins. */
const IDS_SO_FAR = new RegExp(`(?:^|\\s)#\\s*${IGNORE_MARK}\\s*((?:[\\w-]+\\s*,\\s*)*)([\\w-]*)$`);

/** Completes rule ids. Undefined unless the cursor is where an ignore comment takes one. */
export function completeIgnoredRules({
  file,
  offset,
}: CursorPlace): { replaces: Span; items: Completion[] } | undefined {
  const [, listed, typed] = IDS_SO_FAR.exec(file.text.slice(getLineStart(file.text, offset), offset)) ?? [];
  if (listed === undefined || typed === undefined) return undefined;
  const rest = /^[\w-]*/.exec(file.text.slice(offset, getLineEnd(file.text, offset)))?.[0] ?? '';
  const replaces = { file, start: offset - typed.length, end: offset + rest.length };
  const space = file.text[replaces.start - 1] === ':' ? ' ' : '';
  const items = RULE_IDS.filter((id) => !listed.split(/[\s,]+/).includes(id)).map((id): Completion => ({
    kind: 'value',
    label: id,
    detail: RULE_SUMMARIES[id],
    text: space + id,
  }));
  return { replaces, items };
}
