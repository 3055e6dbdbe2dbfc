import type { Finding } from '../../analysis/findings';

/** Proves the fixes of a finding as they are read. Undefined for a finding whose fixes are not to be looked for. */
export type FixTitles = (finding: Finding) => Iterable<string> | undefined;

export type Format = (findings: readonly Finding[], fixTitles: FixTitles) => void;
