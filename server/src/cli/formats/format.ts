import type { Coverage } from '../../analysis/coverage/coverage';
import type { CoverageGap } from '../../analysis/coverage/gap-list';
import type { Finding, Suppressed } from '../../analysis/findings/finding';
import type { Input } from '../input';

/** Proves the fixes of a finding as they are read. Undefined for a finding whose fixes are not to be looked for. */
export type FixTitles = (finding: Finding) => Iterable<string> | undefined;

/** An entry of the baseline whose finding is gone. */
export interface StaleEntry {
  /** As it is shown. */
  readonly file: string;
  readonly rule: string;
  readonly object: string;
}

export interface CheckResult {
  readonly input: Input;
  readonly findings: readonly Finding[];
  readonly suppressed: readonly Suppressed[];
  /** Whether a format that can mark a finding as suppressed lists those too. */
  readonly listsSuppressed: boolean;
  /** Undefined without a baseline. */
  readonly stale: readonly StaleEntry[] | undefined;
  readonly fixTitles: FixTitles;
  readonly coverage: Coverage;
  /** The gaps that fail this run. */
  readonly fatalGaps: ReadonlySet<CoverageGap>;
  /** The folders of test data that were left out, as they are shown. */
  readonly testData: readonly string[];
}

export type Format = (result: CheckResult) => void;
