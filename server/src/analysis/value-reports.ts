/** What a template merely copies from Helm values is reported where the value is written. */
import type { Report } from '../checking/rule';
import type { RuleId } from '../config/rule-ids';
import type { Resource } from '../manifests/resource';
import { visibleSpan, type Span } from '../manifests/source-file';
import { isIgnored } from './ignore-comments';

/** A report on a Secret stays, because only its template shows which of the quoted words must be hidden. */
export function moveToValues(rule: RuleId, report: Report, resource: Resource): Report {
  const { at, related = [] } = report;
  const origin = resource.kind === 'Secret' ? undefined : at.file.template?.findOrigin(at);
  if (!origin || isIgnored(rule, visibleSpan(at))) return report;
  return { ...report, at: origin, related: [{ at, message: 'The template uses the value here.' }, ...related] };
}

/** Whether a comment silences a rule at a place, or at the value that is copied there. */
export function isIgnoredAtSource(rule: RuleId, at: Span): boolean {
  const origin = at.file.template?.findOrigin(at);
  return isIgnored(rule, visibleSpan(at)) || (origin !== undefined && isIgnored(rule, origin));
}
