/** The place of a policy: its tier, and its order there. */
import type { Doubt } from '../../../manifests/doubt';
import type { Field } from '../../../manifests/field';
import { isLiteral } from '../../../manifests/placeholders';
import { doubtUnknowns } from '../../../manifests/unknown';
import { ADMIN_TIER, BASELINE_TIER, DEFAULT_TIER, type Policy, type Section, type Tier } from '../../policy';
import type { CalicoContext } from './addresses';
import { listTypes } from './kinds';

export const TIER_TYPES = listTypes('Tier');

export interface TierFacts {
  readonly tier: Tier;
  /** Whether the tier denies what none of its rules matches. Undefined if the files do not show that. */
  readonly isolates: boolean | undefined;
  /** Why the tier's order or default action is not known. */
  readonly doubt?: Doubt | undefined;
}

/** The tiers that need no manifest. The last two are the names that older releases have for the admin tiers. */
export const BUILT_IN_TIERS = new Map<string, TierFacts>([
  [DEFAULT_TIER.name, { tier: DEFAULT_TIER, isolates: true }],
  [ADMIN_TIER.name, { tier: ADMIN_TIER, isolates: false }],
  [BASELINE_TIER.name, { tier: BASELINE_TIER, isolates: false }],
  ['adminnetworkpolicy', { tier: ADMIN_TIER, isolates: false }],
  ['baselineadminnetworkpolicy', { tier: BASELINE_TIER, isolates: false }],
]);

/** The `order` of a policy or a tier. Without one it comes last. */
export function readOrder(field: Field): number {
  const order = Number(field.text() || NaN);
  return Number.isNaN(order) ? Infinity : order;
}

export function readTier({ resource, objects }: CalicoContext): TierFacts {
  const field = resource.root.get('spec', 'tier');
  const name = field.text() || DEFAULT_TIER.name;
  const builtIn = BUILT_IN_TIERS.get(name);
  if (builtIn) return builtIn;
  const found = TIER_TYPES.flatMap((type) => objects.resolve(resource, type, '', name) ?? [])[0];
  if (!found) {
    const missing = {
      cause: `No file shows the order and the default action of Tier "${name}".`,
      remedy: 'Add its manifest, or pass --cluster.',
      at: field.span,
    };
    const doubt = doubtUnknowns([field.unknown], resource)[0] ?? missing;
    return { tier: { name, order: Infinity }, isolates: undefined, doubt };
  }
  const spec = found.root.get('spec');
  const [order, action] = [spec.get('order'), spec.get('defaultAction')];
  const [doubt] = doubtUnknowns([spec.unknown, order.unknown, action.unknown], found);
  const isolates = (spec.unknown ?? action.unknown) ? undefined : action.text() !== 'Pass';
  return { tier: { name, order: readOrder(order) }, isolates, doubt };
}

export function findTieBreak({ resource: { name, namespace, kind } }: CalicoContext): string | undefined {
  return isLiteral(name) ? `${name}/${namespace}/${kind}` : undefined;
}

/**
 * Adds a copy in doubt, at the front, of a policy whose order is not known and was read as the last. The true outcome
 * is that of one of the two places, so whatever both agree on stays decided.
 */
export function withEarliestPlace(policy: Policy, facts: TierFacts): Policy[] {
  const { resource, tier } = policy;
  const [orderDoubt] = doubtUnknowns([resource.root.get('spec', 'order').unknown], resource);
  const first = { ...policy, inactive: undefined, asWritten: [], editedAs: undefined };
  const inTier = orderDoubt ? [{ ...first, order: -Infinity, doubt: orderDoubt }] : [];
  const { doubt, isolates = true } = facts;
  if (!doubt) return [policy, ...inTier];
  const close = (section: Section | undefined): Section | undefined => section && { ...section, isolates };
  const earliest = { name: `${tier.name}, at the earliest`, order: -Infinity };
  const ahead = { ...first, tier: earliest, ingress: close(policy.ingress), egress: close(policy.egress), doubt };
  return [policy, ...inTier, orderDoubt ? { ...ahead, order: -Infinity } : ahead];
}
