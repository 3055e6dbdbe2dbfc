/** The comments that silence rules: `# jobnet-ignore: rule-id, rule-id reason`. */
import { RULE_IDS, type RuleId } from '../config/rule-ids';
import type { Fix } from '../manifests/edits/edit';
import { findLineText, toPosition, toVisibleSpan, type SourceFile, type Span } from '../manifests/source-file';
import { tokenise } from '../manifests/syntax';
import { isFetchedPath } from '../rendering/remote';
import { findClosestTypo, formatList } from '../util/words';
import type { RuleReport } from './environment';

export const IGNORE_MARK = 'jobnet-ignore:';

const IGNORE_COMMENT = new RegExp(`((?:^|\\s)#\\s*${IGNORE_MARK}\\s*)([\\w-]+(?:\\s*,\\s*[\\w-]+)*)`);

const MOST_REPORTS = 100;
const MOST_GUESSES = 3;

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

/** The `ignored-rule-unknown` reports of a file. What only looks like a comment, inside a text value, gets none. */
export function reportUnknownRules(file: SourceFile): RuleReport[] {
  if (!file.text.includes(IGNORE_MARK) || isFetchedPath(file.path)) return [];
  const reports: RuleReport[] = [];
  for (const { type, text, start } of tokenise(file.text)) {
    if (type !== 'comment') continue;
    for (const [index, { id, offset }] of findNamedRules(text).entries()) {
      // After a comma, a plain word is the start of the reason, as in "dns-blocked, since it needs none".
      const isReason = index > 0 && !/[-_]/.test(id) && findClosestTypo(id, RULE_IDS) === undefined;
      if (isReason || RULE_IDS.some((known) => known === id)) continue;
      reports.push(reportUnknownRule(id, { file, start: start + offset, end: start + offset + id.length }));
      if (reports.length === MOST_REPORTS) return reports;
    }
  }
  return reports;
}

function findNamedRules(text: string): NamedRule[] {
  const comment = IGNORE_COMMENT.exec(text);
  if (!comment) return [];
  const [, opening = '', list = ''] = comment;
  const start = comment.index + opening.length;
  return Array.from(list.matchAll(/[\w-]+/g), ({ 0: id, index }) => ({ id, offset: start + index }));
}

function reportUnknownRule(id: string, at: Span): RuleReport {
  const typo = findClosestTypo(id, RULE_IDS);
  const meant = typo === undefined ? guessRules(id) : [typo];
  const quoted = meant.map((rule) => `"${rule}"`);
  const advice = meant.length > 0 ? ` Did you mean ${formatList(quoted, 'or')}?` : '';
  const changeTo = (text: string): Fix => ({
    title: `Change to ${text}`,
    edits: [],
    splices: [{ ...at, text }],
    tradeOff: typo === undefined ? { cost: 'it may silence another rule than was meant' } : undefined,
  });
  const message = `There is no rule "${id}", so nothing is ignored by that name.${advice}`;
  return {
    rule: 'ignored-rule-unknown',
    report: { severity: 'warning', at, about: id, message, fixes: () => meant.map(changeTo) },
  };
}

/** The rules that have each word of a name, whole, cut short or misspelt. Empty if they are too many to choose from. */
function guessRules(name: string): string[] {
  const words = name.toLowerCase().split(/[-_]/);
  const guesses = RULE_IDS.filter((rule) => {
    const own = rule.split('-');
    return words.every((word) => own.some((each) => each.startsWith(word)) || findClosestTypo(word, own) !== undefined);
  });
  return guesses.length <= MOST_GUESSES ? guesses : [];
}
