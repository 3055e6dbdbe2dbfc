/** The comments that silence rules: `# jobnet-ignore: rule-id, rule-id reason`. */
import type { RuleId } from '../config/rule-ids';
import { findLineText, toPosition, toVisibleSpan, type Span } from '../manifests/source-file';

export const IGNORE_MARK = 'jobnet-ignore:';

const IGNORE_COMMENT = new RegExp(`((?:^|\\s)#\\s*${IGNORE_MARK}\\s*)([\\w-]+(?:\\s*,\\s*[\\w-]+)*)`);

interface NamedRule {
  readonly id: string;
  /** The offset of the rule's id in the text of its line or comment. */
  readonly offset: number;
}

/** Whether `# jobnet-ignore: rule-id` stands on the line of a span, or among the comment lines just above it. */
export function isIgnored(rule: string, { file, start }: Span): boolean {
  const { line: first } = toPosition(file, start);
  for (let line = first; line >= 0; line -= 1) {
    const text = findLineText(file, line) ?? '';
    if (line < first && !text.trimStart().startsWith('#')) break;
    if (findNamedRules(text).some(({ id }) => id === rule)) return true;
  }
  return false;
}

/** Whether a comment silences a rule at a place, or at the value that is copied there. */
export function isIgnoredAtSource(rule: RuleId, at: Span): boolean {
  const origin = at.file.template?.findOrigin(at);
  return isIgnored(rule, toVisibleSpan(at)) || (origin !== undefined && isIgnored(rule, origin));
}

export function findNamedRules(text: string): NamedRule[] {
  const comment = IGNORE_COMMENT.exec(text);
  if (!comment) return [];
  const [, opening = '', list = ''] = comment;
  const start = comment.index + opening.length;
  return Array.from(list.matchAll(/[\w-]+/g), ({ 0: id, index }) => ({ id, offset: start + index }));
}
