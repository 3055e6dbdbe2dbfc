/** How sure JobNet is, weakest first. */
export const SEVERITIES = ['hint', 'info', 'warning', 'error'] as const;

export type Severity = (typeof SEVERITIES)[number];

export function rankSeverity(severity: Severity): number {
  return SEVERITIES.indexOf(severity);
}

export function isAtLeast(severity: Severity, floor: Severity): boolean {
  return rankSeverity(severity) >= rankSeverity(floor);
}

export function capSeverity(severity: Severity, ceiling: Severity): Severity {
  return isAtLeast(severity, ceiling) ? ceiling : severity;
}
