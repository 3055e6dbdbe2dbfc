/** Antrea's NetworkPolicy and ClusterNetworkPolicy, which isolate nothing and decide only what a rule matches. */
import { readSelector } from '../../../kubernetes/selector';
import type { Field } from '../../../manifests/field';
import type { Resource } from '../../../manifests/resource';
import {
  ADMIN_TIER,
  BASELINE_TIER,
  DIRECTIONS,
  type Action,
  type Direction,
  type Peer,
  type Policy,
  type PolicyRule,
  type Section,
  type Subjects,
  type Tier,
} from '../../policy';
import { listItems, makeUnplacedPeer, makeUnreadPeer } from '../../unread';
import { PEERS_KEY } from '../kubernetes/write';
import { readPodsPeer, readPorts, readRange } from './parts';

const ACTIONS = new Map<string | undefined, Action>([
  ['Allow', 'allow'],
  ['Drop', 'deny'],
  ['Reject', 'deny'],
  ['Pass', 'pass'],
]);
const ANY_ACTION: readonly Action[] = ['allow', 'deny', 'pass'];
/** Keys of a subject or a peer that stand for no pod. */
const NOT_PODS = ['nodeSelector', 'externalEntitySelector', 'fqdn'];
const PODS = ['podSelector', 'namespaceSelector', 'namespaces', 'serviceAccount'];

/** One policy for each item of `appliedTo`, which either the spec has or each of its rules. */
export function outlineAntrea(resource: Resource): Policy[] {
  const spec = resource.root.get('spec');
  const rules = DIRECTIONS.flatMap((direction) => listItems(spec.get(direction)));
  const appliers = [spec, ...rules].filter(
    (field) => field.get('appliedTo').exists || (field.unknown && !spec.get('appliedTo').exists),
  );
  return appliers.flatMap((applier) => {
    const own = (direction: Direction): Field[] =>
      listItems(spec.get(direction)).filter(({ path }) => applier === spec || path === applier.path);
    const [ingress, egress] = DIRECTIONS.map((direction) => outlineSection(resource, direction, own(direction)));
    const subjects = (applier.unknown ? [applier] : listItems(applier.get('appliedTo')))
      .filter((field) => !hasAny(field, NOT_PODS))
      .map((field) => readPods(resource, field));
    return listTiers(spec.get('tier')).flatMap((tier) =>
      subjects.map((subject) => ({ resource, name: resource.name, subject, tier, order: -Infinity, ingress, egress })),
    );
  });
}

/**
 * The tiers that a policy may be in. All of Antrea's but the baseline come before AdminNetworkPolicy, and `Pass` skips
 * that along with them.
 */
function listTiers(tier: Field): Tier[] {
  if (tier.unknown) return [ADMIN_TIER, BASELINE_TIER];
  return [tier.text()?.toLowerCase() === 'baseline' ? BASELINE_TIER : ADMIN_TIER];
}

function outlineSection(resource: Resource, direction: Direction, fields: readonly Field[]): Section | undefined {
  const rules = fields.flatMap((field): PolicyRule[] => {
    const [peersAt, portsAt] = [field.get(PEERS_KEY[direction]), field.get('ports')];
    // `protocols` lists ICMP and IGMP, which have no ports.
    if (field.get('protocols').items().length > 0 && !portsAt.exists) return [];
    const peers = [
      ...(field.unknown ? [field] : listItems(peersAt)).map((peer) => readPeer(resource, peer)),
      ...listItems(field.get('toServices')).map((service) => makeUnreadPeer(resource, service)),
    ];
    const [action, ports] = [ACTIONS.get(field.get('action').text()), readPorts(portsAt)];
    return (action ? [action] : ANY_ACTION).map((each) => ({ action: each, peers, ports, field, peersAt, portsAt }));
  });
  const cause = resource.root.get('spec', direction);
  return rules.length > 0 ? { rules, isolates: false, cause, rulesAt: undefined } : undefined;
}

function readPeer(resource: Resource, field: Field): Peer {
  if (field.get('ipBlock').exists) return readRange(resource, field.get('ipBlock', 'cidr'));
  if (hasAny(field, NOT_PODS)) return makeUnplacedPeer(resource, field, 'hosts');
  // A group may hold pods or addresses.
  if (!hasAny(field, PODS)) return makeUnreadPeer(resource, field);
  const pods = { ...readPods(resource, field), field };
  const isNarrower = hasAny(field, ['namespaces', 'serviceAccount']);
  return isNarrower ? { ...pods, and: [makeUnreadPeer(resource, field)] } : pods;
}

/** The pods of a subject or a peer. A group, a service account or a Service may stand for any pod of its namespace. */
function readPods(resource: Resource, field: Field): Subjects {
  const namespaces = field.get('namespaceSelector');
  const named = field.get('serviceAccount', 'namespace').text() ?? field.get('service', 'namespace').text();
  const home = namespaces.exists ? '' : (named ?? resource.namespace);
  return readPodsPeer(resource, field.get('podSelector'), home || readSelector(namespaces));
}

function hasAny(field: Field, keys: readonly string[]): boolean {
  return keys.some((key) => field.get(key).exists);
}
