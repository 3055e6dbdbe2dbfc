/** What the formats of `check` share: the result that they print, and the parts that several of them show. */
import { posix } from 'node:path';
import type { Coverage } from '../../analysis/coverage/coverage';
import type { CoverageGap } from '../../analysis/coverage/gap-list';
import type { Finding, SuppressedFinding } from '../../analysis/findings/finding';
import { findKind } from '../../sources/disk';
import { findRepository } from '../../sources/scan';
import { isWithin, toWorkspacePath } from '../../util/paths';
import { formatList, pluralise } from '../../util/words';
import type { Input } from '../input';

/** Proves the fixes of a finding as they are read. Undefined for a finding whose fixes are not to be looked for. */
export type FixTitles = (finding: Finding) => Iterable<string> | undefined;

/** An entry of the baseline whose finding is gone. */
export interface StaleEntry {
  /** The file's path as it is shown. */
  readonly file: string;
  readonly rule: string;
  readonly object: string;
}

export interface CheckResult {
  readonly input: Input;
  readonly findings: readonly Finding[];
  readonly suppressed: readonly SuppressedFinding[];
  /** Whether a format that can mark a finding as suppressed lists those too. */
  readonly listsSuppressed: boolean;
  /** The entries whose findings are gone. Undefined without a baseline. */
  readonly stale: readonly StaleEntry[] | undefined;
  readonly fixTitles: FixTitles;
  readonly coverage: Coverage;
  /** The gaps that fail this run. */
  readonly fatalGaps: ReadonlySet<CoverageGap>;
  /** The folders of test data that were left out, as they are shown. */
  readonly testData: readonly string[];
}

export type OutputFormat = (result: CheckResult) => void;

export function countSuppressed(
  suppressed: readonly SuppressedFinding[],
): Record<'comments' | 'rules' | 'baseline', number> {
  const count = (means: SuppressedFinding['by']): number => suppressed.filter(({ by }) => by === means).length;
  return { comments: count('comment'), rules: count('rules'), baseline: count('baseline') };
}

/** The lines of a summary about what was not shown. Empty if there is nothing to say. */
export function describeSuppressed({ suppressed, stale = [] }: CheckResult): string[] {
  const { comments, rules, baseline } = countSuppressed(suppressed);
  const parts = [
    comments > 0 && `${comments} by ignore comments`,
    rules > 0 && `${rules} by "rules"`,
    baseline > 0 && `${baseline} by the baseline`,
  ].filter((part) => part !== false);
  const entries = pluralise(stale.length, 'stale entry', 'stale entries');
  return [
    parts.length > 0 && `Suppressed ${pluralise(suppressed.length, 'finding')}: ${formatList(parts)}.`,
    stale.length > 0 && `The baseline has ${entries}. --write-baseline drops what is no longer found.`,
  ].filter((line) => line !== false);
}

/**
 * The folder that a code host takes paths to start from: the top of the repository that is being checked, or the
 * working directory without one. A submodule counts as part of the repository that the command runs in.
 */
export function getRepositoryRoot([first]: readonly string[]): string {
  const here = toWorkspacePath('.');
  const own = findRepository(here);
  if (first === undefined || (own !== undefined && isWithin(own, `${first}/`))) return own ?? here;
  return findRepository(findKind(first) === 'folder' ? first : posix.dirname(first)) ?? own ?? here;
}
