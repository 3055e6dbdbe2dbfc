/** What can be said of a file while others are unread. */
import type { RuleId } from '../config/rule-ids';
import { capped } from '../config/severity';
import type { Finding } from './findings';

const OWN_RULES: readonly RuleId[] = ['yaml-syntax', 'invalid-manifest', 'invalid-config'];

/** Whether the findings of a rule hold whatever the other files say. */
export function standsAlone(rule: unknown): boolean {
  return OWN_RULES.some((own) => own === rule);
}

/** Even a blocked flow proves nothing, since the policy that admits it may be in an unread file. */
export function inDoubt(finding: Finding): Finding {
  const { rule, severity, message } = finding;
  if (standsAlone(rule) || rule === 'input-skipped') return finding;
  return {
    ...finding,
    severity: capped(severity, 'info'),
    message: `${message} Not all files were read, so this may be wrong.`,
  };
}
