import { appendItem } from '../../../manifests/edits/edit';
import type { Field } from '../../../manifests/field';
import { doubtUnknowns } from '../../../manifests/unknown';
import { allOf, type Condition, type Holder } from '../../condition';
import { doubtUnreadable } from '../../invalid';
import {
  DEFAULT_TIER,
  DIRECTIONS,
  type Direction,
  type InactiveSection,
  type Policy,
  type Section,
  type Subjects,
} from '../../policy';
import { doubtTemplatedPolicy } from '../../unread';
import { POLICY_TYPE } from '../kubernetes/write';
import { selectsHosts, type CalicoContext } from './addresses';
import { isGlobal, isStoredDirectly } from './kinds';
import { findTieBreak, readOrder, readTier, withEarliestPlace, type TierFacts } from './order';
import { matchesClientPort } from './ports';
import { readRules } from './rules';
import { choosePods, lowerSelector, type SelectorSubjects } from './selectors';

/** A policy with one of these applies to host endpoints alone, whatever its selector. */
export const HOST_SWITCHES = ['preDNAT', 'doNotTrack'];

export function readPolicies(context: CalicoContext): Policy[] {
  const { resource } = context;
  const spec = resource.root.get('spec');
  const switches = HOST_SWITCHES.map((key) => spec.get(key).boolean());
  if (switches.includes(true)) return [];
  const [facts, types] = [readTier(context), spec.get('types')];
  const typeDoubts = doubtUnknowns(
    [types, ...types.items()].map(({ unknown }) => unknown),
    resource,
  );
  const governed = typeDoubts.length > 0 ? DIRECTIONS : findDirections(context);
  const sectionOf = (direction: Direction): Section => readSection(direction, facts, context);
  const left = DIRECTIONS.filter((each) => !governed.includes(each) && spec.get(each).items().length > 0);
  const policy: Policy = {
    resource,
    name: resource.name,
    subject: readSubject(spec, context),
    tier: facts.tier,
    order: readOrder(spec.get('order')),
    statesOrder: spec.get('order').exists,
    tieBreak: findTieBreak(context),
    ingress: governed.includes('ingress') ? sectionOf('ingress') : undefined,
    egress: governed.includes('egress') ? sectionOf('egress') : undefined,
    inactive: left.length > 0 ? left.map((each) => describeInactive(each, sectionOf(each), types)) : undefined,
    editedAs: 'calico',
  };
  if (spec.unknown) return doubtUnreadable([{ ...policy, order: -Infinity }], doubtTemplatedPolicy(resource));
  const [doubt] = [...typeDoubts, ...doubtUnknowns(switches, resource)];
  const placed = withEarliestPlace(doubt ? { ...policy, doubt, asWritten: [policy] } : policy, facts);
  if (!resource.incomplete) return placed;
  // The whole policy is going to be in doubt, and then its earliest place covers every outcome.
  const { tier, order, ingress, egress } = placed.at(-1) ?? policy;
  return [{ ...policy, tier, order, ingress, egress }];
}

function findDirections({ resource }: CalicoContext): readonly Direction[] {
  const spec = resource.root.get('spec');
  const types = spec.get('types').texts();
  if (types.length > 0) return DIRECTIONS.filter((direction) => types.includes(POLICY_TYPE[direction]));
  if (isStoredDirectly(resource)) return DIRECTIONS;
  const written = DIRECTIONS.filter((each) => spec.get(each).items().length > 0 || spec.get(each).unknown);
  return written.length > 0 ? written : ['ingress'];
}

function readSubject(spec: Field, context: CalicoContext): Subjects {
  const { resource } = context;
  const lowerFor = (subjects: SelectorSubjects): Condition => {
    const lower = (key: string, of: Holder): Condition =>
      lowerSelector({ resource, field: spec.get(key), of, subjects });
    const byNamespace = isGlobal(resource) ? [lower('namespaceSelector', 'namespace')] : [];
    return allOf([lower('selector', 'pod'), ...byNamespace, lower('serviceAccountSelector', 'account')]);
  };
  const pods = choosePods(lowerFor('pods'), resource, spec, isGlobal(resource) ? undefined : resource.namespace);
  const field = spec.get('selector');
  return {
    ...pods,
    podSelector: pods.podSelector ?? { requirements: [], field },
    field,
    selectsOthers:
      isGlobal(resource) &&
      (spec.get('applyOnForward').boolean() === true || selectsHosts(lowerFor('others'), context)),
  };
}

function readSection(direction: Direction, facts: TierFacts, context: CalicoContext): Section {
  const spec = context.resource.root.get('spec');
  const rulesAt = spec.get(direction);
  const type = spec
    .get('types')
    .items()
    .find((item) => item.text() === POLICY_TYPE[direction]);
  return {
    rules: readRules(rulesAt, direction, context),
    isolates: facts.isolates ?? false,
    cause: rulesAt.exists ? rulesAt : (type ?? spec.get('selector')),
    surprise: findSurprise(rulesAt, type, facts, context),
    rulesAt,
  };
}

function findSurprise(
  list: Field,
  type: Field | undefined,
  { tier }: TierFacts,
  { resource }: CalicoContext,
): string | undefined {
  const rules = list.items();
  const actions = rules.map((rule) => rule.get('action').text());
  if (rules.some((rule) => matchesClientPort(rule.get('source')) === 'no'))
    return "The ports under source are those of the client. A server's belong under destination.";
  if (!type && rules.length === 0 && isStoredDirectly(resource))
    return `With no types, a policy in ${resource.group} restricts both directions.`;
  if (tier !== DEFAULT_TIER)
    return `Tier "${tier.name}" denies what none of its rules allows or passes, so later tiers have no say.`;
  return rules.length > 0 && !actions.includes('Allow') && !actions.includes('Pass')
    ? 'A policy that only denies or logs also denies whatever its rules do not match.'
    : undefined;
}

function describeInactive(direction: Direction, section: Section, types: Field): InactiveSection {
  const type = POLICY_TYPE[direction];
  return { direction, section, types, fix: { title: `Add ${type} to types`, edits: [appendItem(types, type)] } };
}
