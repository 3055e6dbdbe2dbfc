/** What stands in for a policy that cannot be trusted as written, so that one mistake raises no chain of alarms. */
import { PROTOCOLS } from '../kubernetes/ports';
import { isExpression, type Requirement } from '../kubernetes/selector';
import type { Problem } from '../kubernetes/validation';
import type { Doubt } from '../manifests/doubt';
import type { Field } from '../manifests/field';
import type { Resource } from '../manifests/resource';
import { contains } from '../manifests/source-file';
import { unique } from '../util/collections';
import { isTypoOf } from '../util/words';
import { DIRECTIONS, listRules, type Direction, type Policy, type Section } from './policy';
import { putInDoubt } from './unread';

/** Keys under which nothing is a rule. */
const ASIDES = ['annotations', 'managedFields', 'status'];

/** Whether the policy, once a fault is mended, can only say what it is read to say now. */
export function leavesMeaningPlain({ at, isMeaningPlain }: Problem, { root }: Resource): boolean {
  if (isMeaningPlain) return true;
  const isWithin = (field: Field): boolean =>
    field.node !== undefined && contains(field.fullSpan, at.file.path, at.start);
  const asides = ['name', 'labels', 'annotations'].map((key) => root.get('metadata', key));
  const text = at.file.text.slice(at.start, at.end).replace(/["']/g, '').toUpperCase();
  return [root.get('status'), ...asides].some(isWithin) || PROTOCOLS.some((protocol) => protocol === text);
}

/** Widens policies whose mistake may be anywhere: each may decide both directions, in any way that its rules do. */
export function doubtUnreadable(written: readonly Policy[], doubt: Doubt): Policy[] {
  return written.map((policy, at) => {
    const { subject, resource } = policy;
    const requirements = subject.podSelector.requirements.filter(isPlainText);
    const actions = DIRECTIONS.flatMap((direction) => listRules(policy, direction)).map(({ action }) => action);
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

/**
 * As `doubtUnreadable`, for policies whose whole text is known: each has no say in a direction that it never mentions.
 */
export function doubtInvalid(written: readonly Policy[], doubt: Doubt): Policy[] {
  return doubtUnreadable(written, doubt).map((wide, at) => {
    const policy = written[at];
    if (!policy || DIRECTIONS.every((direction) => !policy[direction])) return wide;
    const [ingress, egress] = DIRECTIONS.map((direction) => narrowSection(policy, direction, wide[direction]));
    return { ...wide, ingress, egress };
  });
}

function narrowSection(policy: Policy, direction: Direction, wide: Section | undefined): Section | undefined {
  const [section, mentions] = [policy[direction], countMentions(policy.resource.root, direction)];
  if (!section) return mentions > 0 ? wide : undefined;
  // The direction has one list, and it is not the list for rules that allow.
  const onlyDenies = mentions === 1 && section.rulesAt?.node === undefined && section.cause.items().length > 0;
  const hasDenial = section.rules.length > 0 && section.rules.every(({ action }) => action === 'deny');
  return wide && onlyDenies && hasDenial
    ? { ...wide, rules: wide.rules.filter(({ action }) => action === 'deny') }
    : wide;
}

/** Counts the keys and list items that name a direction, at any depth and in any spelling. */
function countMentions(field: Field, direction: Direction): number {
  const resembles = (word: string): boolean => {
    const stem = word.toLowerCase().replace(/[-_]?(deny|rules)$/, '');
    return stem === direction || (!DIRECTIONS.some((each) => each === stem) && isTypoOf(stem, direction));
  };
  const isList = (each: Field): boolean => each.node?.kind !== 'scalar' || each.unknown !== undefined;
  const entries = field.entries().filter(({ key }) => !ASIDES.includes(key));
  const isTypes = /types$/i.test(field.key);
  const words = [
    ...entries.filter(isList).map(({ key }) => key),
    ...(isTypes ? [field, ...field.items()].flatMap((each) => each.text()?.split(/\W+/) ?? []) : []),
  ];
  const below = [...entries, ...field.items()].map((child) => countMentions(child, direction));
  return below.reduce((total, count) => total + count, words.filter(resembles).length);
}

function isPlainText(requirement: Requirement): boolean {
  return !isExpression(requirement) && requirement.field.string() !== undefined;
}
