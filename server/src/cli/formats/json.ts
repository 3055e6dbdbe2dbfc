import type { Finding } from '../../analysis/findings';
import { placeOf, printJson } from '../output';
import type { FixTitles } from './format';

export function printJsonFindings(findings: readonly Finding[], fixTitles: FixTitles): void {
  printJson({
    findings: findings.map((finding) => {
      const titles = fixTitles(finding);
      return {
        rule: finding.rule,
        severity: finding.severity,
        message: finding.message,
        ...placeOf(finding.at),
        environments: finding.environments,
        related: finding.related.map(({ at, message }) => ({ ...placeOf(at), message })),
        fixes: [...(titles ?? [])],
        fixesOmitted: titles === undefined,
      };
    }),
  });
}
