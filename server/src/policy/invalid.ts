/** What stands in for a policy that cannot be trusted as it is written, so that one mistake raises no chain of alarms. */
import { PROTOCOLS } from '../kubernetes/ports';
import { isExpression, type Requirement } from '../kubernetes/selector';
import type { Problem } from '../kubernetes/validation';
import type { Doubt } from '../manifests/doubt';
import type { Field } from '../manifests/field';
import type { Resource } from '../manifests/resource';
import { contains } from '../manifests/source-file';
import { unique } from '../util/collections';
import { DIRECTIONS, rulesOf, type Policy, type Section } from './policy';
import { putInDoubt } from './unread';

/** Whether the policy, once a fault is mended, can only say what it is read to say now. */
export function leavesMeaningPlain({ at, isMeaningPlain }: Problem, { root }: Resource): boolean {
  if (isMeaningPlain) return true;
  const isWithin = (field: Field): boolean =>
    field.node !== undefined && contains(field.fullSpan, at.file.path, at.start);
  const asides = ['name', 'labels', 'annotations'].map((key) => root.get('metadata', key));
  const text = at.file.text.slice(at.start, at.end).replace(/["']/g, '').toUpperCase();
  return [root.get('status'), ...asides].some(isWithin) || PROTOCOLS.some((protocol) => protocol === text);
}

/** The mistake may be anywhere, so each may decide both directions, in any way that one of its rules does. */
export function doubtUnreadable(written: readonly Policy[], doubt: Doubt): Policy[] {
  return written.map((policy, at) => {
    const { subject, resource } = policy;
    const requirements = subject.podSelector.requirements.filter(isPlainText);
    const actions = DIRECTIONS.flatMap((direction) => rulesOf(policy, direction)).map(({ action }) => action);
    const mayIsolate = DIRECTIONS.every((direction) => policy[direction]?.isolates ?? true);
    const section: Section = { rules: [], isolates: mayIsolate, cause: resource.root, rulesAt: undefined };
    const widened = {
      ...policy,
      subject: { ...subject, podSelector: { requirements, field: subject.podSelector.field }, condition: undefined },
      ingress: section,
      egress: section,
    };
    return {
      ...putInDoubt(widened, doubt, unique(['allow' as const, ...actions])),
      asWritten: at === 0 ? written : [],
    };
  });
}

function isPlainText(requirement: Requirement): boolean {
  return !isExpression(requirement) && requirement.field.string() !== undefined;
}
