import type { Finding } from '../../analysis/findings';
import { provedFixes } from '../../analysis/proof';
import type { Workspace } from '../../analysis/workspace';
import { placeOf, printJson } from '../output';

export function printJsonFindings(findings: readonly Finding[], workspace: Workspace): void {
  printJson({
    findings: findings.map((finding) => ({
      rule: finding.rule,
      severity: finding.severity,
      message: finding.message,
      ...placeOf(finding.at),
      environments: finding.environments,
      related: finding.related.map(({ at, message }) => ({ ...placeOf(at), message })),
      fixes: Array.from(provedFixes(workspace, finding), ({ title }) => title),
    })),
  });
}
