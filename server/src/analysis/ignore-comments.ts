import type { RuleId } from '../config/rule-ids';
import { lineText, positionAt, visibleSpan, type Span } from '../manifests/source-file';

export const IGNORE_MARK = 'jobnet-ignore:';

const IGNORE_COMMENT = new RegExp(`(?:^|\\s)#\\s*${IGNORE_MARK}\\s*([\\w-]+(?:\\s*,\\s*[\\w-]+)*)`);

/** Whether `# jobnet-ignore: rule-id` stands on the line of a span, or among the comment lines just above it. */
export function isIgnored(rule: string, { file, start }: Span): boolean {
  const { line: first } = positionAt(file, start);
  for (let line = first; line >= 0; line -= 1) {
    const text = lineText(file, line) ?? '';
    if (line < first && !text.trimStart().startsWith('#')) break;
    if (
      IGNORE_COMMENT.exec(text)?.[1]
        ?.split(/\s*,\s*/)
        .includes(rule)
    )
      return true;
  }
  return false;
}

/** Whether a comment silences a rule at a place, or at the value that is copied there. */
export function isIgnoredAtSource(rule: RuleId, at: Span): boolean {
  const origin = at.file.template?.findOrigin(at);
  return isIgnored(rule, visibleSpan(at)) || (origin !== undefined && isIgnored(rule, origin));
}
