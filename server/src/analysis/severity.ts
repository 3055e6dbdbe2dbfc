import type { Report } from '../checking/rule';
import { capped } from '../config/severity';

/** The one place where doubts lower a severity. The finding then names the strongest of them. */
export function weighDoubts(report: Report): Report {
  const { doubts = [], severity, message } = report;
  const strongest = doubts.find(({ isSlight }) => !isSlight) ?? doubts[0];
  if (!strongest) return report;
  const lowered = capped(severity, strongest.isSlight ? 'warning' : 'info');
  return { ...report, severity: lowered, message: `${message} ${strongest.cause}` };
}
