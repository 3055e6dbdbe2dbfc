/** What can be said of a file while others are unread. */
import type { RuleId } from '../../config/rule-ids';
import { type Doubt } from '../../manifests/doubt';
import type { RuleReport } from '../environment';

const UNREAD_FILES: Doubt = {
  cause: 'Not all files were read, so this may be wrong.',
  remedy: 'Reload the window, and let the reading finish.',
};

const OWN_RULES: readonly RuleId[] = ['yaml-syntax', 'invalid-manifest', 'invalid-config', 'ignored-rule-unknown'];

/** Whether the findings of a rule hold whatever the other files say. */
export function standsAlone(rule: RuleId): boolean {
  return OWN_RULES.includes(rule);
}

/** Puts a report in doubt while files are unread. Even a blocked flow may be admitted by a policy in one of them. */
export function doubtUnreadFiles<T extends RuleReport>(each: T): T {
  const { rule, report } = each;
  if (standsAlone(rule) || rule === 'input-skipped') return each;
  return { ...each, report: { ...report, doubts: [UNREAD_FILES, ...(report.doubts ?? [])] } };
}
