import { describeGap } from '../../analysis/coverage/wording';
import { printJson, toPrintedPlace } from '../output';
import { countSuppressed, type CheckResult } from './format';

export function printJsonResult(result: CheckResult): void {
  const { findings, suppressed, stale, fixTitles, coverage, fatalGaps, testData } = result;
  printJson({
    findings: findings.map((finding) => {
      const titles = fixTitles(finding);
      return {
        rule: finding.rule,
        severity: finding.severity,
        message: finding.message,
        ...toPrintedPlace(finding.at),
        environments: finding.environments,
        related: finding.related.map(({ at, message }) => ({ ...toPrintedPlace(at), message })),
        fixes: [...(titles ?? [])],
        fixesOmitted: titles === undefined,
      };
    }),
    suppressed: countSuppressed(suppressed),
    ...(stale && { baseline: { stale } }),
    coverage: {
      ...coverage,
      ...(testData.length > 0 && { testData }),
      gaps: coverage.gaps.map((gap) => ({
        message: describeGap(gap),
        ...(gap.at && toPrintedPlace(gap.at)),
        flows: gap.flows,
        failsRun: fatalGaps.has(gap),
      })),
    },
  });
}
