import { capped } from '../config/severity';
import type { Report } from '../rules/support/rule';

/** The one place where doubts lower a severity. A finding that was lowered says why. */
export function weighDoubts(report: Report): Report {
  const { doubts = [], severity, message } = report;
  const strongest = doubts.find(({ isSlight }) => !isSlight) ?? doubts[0];
  if (!strongest) return report;
  const lowered = capped(severity, strongest.isSlight ? 'warning' : 'info');
  if (lowered === severity && !strongest.isSlight) return report;
  return { ...report, severity: lowered, message: `${message} ${strongest.cause}` };
}
