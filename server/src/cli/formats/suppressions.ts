import type { Suppressed } from '../../analysis/findings/finding';
import { listed, plural } from '../../util/words';
import type { CheckResult } from './format';

export function countSuppressed(suppressed: readonly Suppressed[]): Record<'comments' | 'rules' | 'baseline', number> {
  const count = (means: Suppressed['by']): number => suppressed.filter(({ by }) => by === means).length;
  return { comments: count('comment'), rules: count('rules'), baseline: count('baseline') };
}

/** The lines of a summary about what was not shown. None if there is nothing to say. */
export function describeSuppressed({ suppressed, stale = [] }: CheckResult): string[] {
  const { comments, rules, baseline } = countSuppressed(suppressed);
  const parts = [
    comments > 0 && `${comments} by ignore comments`,
    rules > 0 && `${rules} by "rules"`,
    baseline > 0 && `${baseline} by the baseline`,
  ].filter((part) => part !== false);
  const entries = plural(stale.length, 'stale entry', 'stale entries');
  return [
    parts.length > 0 && `Suppressed ${plural(suppressed.length, 'finding')}: ${listed(parts)}.`,
    stale.length > 0 && `The baseline has ${entries}. --write-baseline drops what is no longer found.`,
  ].filter((line) => line !== false);
}
