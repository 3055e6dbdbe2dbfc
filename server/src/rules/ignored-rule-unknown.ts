import { findNamedRules, IGNORE_MARK } from '../checking/ignore-comments';
import type { Report } from '../checking/rule';
import { RULE_IDS } from '../config/rule-ids';
import type { Fix } from '../manifests/edits/edit';
import type { SourceFile, Span } from '../manifests/source-file';
import { tokeniseYaml } from '../manifests/syntax';
import { isFetchedPath } from '../rendering/remote';
import { findClosestTypo, formatList } from '../util/words';

const MOST_REPORTS = 100;
const MOST_GUESSES = 3;

/**
 * Reports unknown rule ids in a file's ignore comments. It needs the file's text, so the analysis calls it directly.
 */
export function reportUnknownRules(file: SourceFile): Report[] {
  if (!file.text.includes(IGNORE_MARK) || isFetchedPath(file.path)) return [];
  const reports: Report[] = [];
  for (const { type, text, start } of tokeniseYaml(file.text)) {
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

function reportUnknownRule(id: string, at: Span): Report {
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
  return { severity: 'warning', at, about: id, message, fixes: () => meant.map(changeTo) };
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
