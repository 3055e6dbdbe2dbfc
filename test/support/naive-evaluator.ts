/** The Kubernetes documentation, transcribed for one packet at a time. It shares no code with the engine. */
import { BlockList, isIPv6 } from 'node:net';

type Labels = Record<string, string>;
export interface Selector {
  matchLabels?: Labels;
  matchExpressions?: { key: string; operator: string; values?: string[] }[];
}
export interface Peer {
  podSelector?: Selector;
  namespaceSelector?: Selector;
  ipBlock?: { cidr: string; except?: string[] };
}
export interface Port {
  protocol?: string;
  port?: number | string;
  endPort?: number;
}
export interface Rule {
  peers?: Peer[];
  ports?: Port[];
}
export interface Policy {
  namespace: string;
  podSelector: Selector;
  policyTypes?: string[];
  ingress?: Rule[];
  egress?: Rule[];
}
export interface TierRule {
  action: 'Accept' | 'Deny' | 'Pass';
  namespaceSelector: Selector;
  podSelector: Selector;
  ports?: { protocol: string; port: number; endPort: number }[];
}
/** Listed in the order of their priority. */
export interface TierPolicy {
  tier: 'Admin' | 'Baseline';
  subject: Selector;
  ingress: TierRule[];
  egress: TierRule[];
}
export interface Pod {
  namespace: string;
  labels: Labels;
  ports: { name: string; containerPort: number; protocol: string }[];
}
export interface World {
  namespaces: Record<string, Labels>;
  pods: Pod[];
  policies: Policy[];
  tiers: TierPolicy[];
}
/** An end is a pod or an address. */
export interface Packet {
  from: Pod | string;
  to: Pod | string;
  port: number;
  protocol: string;
}

export function isAllowed(world: World, packet: Packet) {
  return (
    passes(world, packet, 'egress', packet.from, packet.to) && passes(world, packet, 'ingress', packet.to, packet.from)
  );
}

function passes(world: World, packet: Packet, direction: 'ingress' | 'egress', pod: Pod | string, other: Pod | string) {
  if (typeof pod === 'string') return true;
  const namespaceOf = ({ namespace }: Pod) => ({
    ...world.namespaces[namespace],
    'kubernetes.io/metadata.name': namespace,
  });

  const firstAction = (tier: string) =>
    world.tiers
      .filter((policy) => policy.tier === tier && selects(policy.subject, namespaceOf(pod)))
      .flatMap((policy) => policy[direction])
      .find(
        (rule) =>
          typeof other !== 'string' &&
          selects(rule.namespaceSelector, namespaceOf(other)) &&
          selects(rule.podSelector, other.labels) &&
          (rule.ports?.some((port) => opens(port, packet)) ?? true),
      )?.action;

  const admin = firstAction('Admin');
  if (admin === 'Accept' || admin === 'Deny') return admin === 'Accept';

  const isolating = world.policies.filter(
    (policy) =>
      policy.namespace === pod.namespace && selects(policy.podSelector, pod.labels) && isolates(policy, direction),
  );
  if (isolating.length === 0) return firstAction('Baseline') !== 'Deny';

  const admits = ({ ipBlock, namespaceSelector, podSelector = {} }: Peer) => {
    if (typeof other === 'string')
      return !!ipBlock && within(other, ipBlock.cidr) && !ipBlock.except?.some((hole) => within(other, hole));
    if (ipBlock) return false;
    const isInScope = namespaceSelector
      ? selects(namespaceSelector, namespaceOf(other))
      : other.namespace === pod.namespace;
    return isInScope && selects(podSelector, other.labels);
  };
  return isolating
    .flatMap((policy) => policy[direction] ?? [])
    .some(
      ({ peers = [], ports = [] }) =>
        (peers.length === 0 || peers.some(admits)) && (ports.length === 0 || ports.some((port) => opens(port, packet))),
    );
}

function isolates({ policyTypes = [], egress = [] }: Policy, direction: string) {
  if (policyTypes.length > 0) return policyTypes.some((type) => type.toLowerCase() === direction);
  return direction === 'ingress' || egress.length > 0;
}

function selects({ matchLabels = {}, matchExpressions = [] }: Selector, labels: Labels) {
  const holds = ({ key, operator, values = [] }: NonNullable<Selector['matchExpressions']>[number]) =>
    ({
      In: values.includes(labels[key]),
      NotIn: !values.includes(labels[key]),
      Exists: key in labels,
      DoesNotExist: !(key in labels),
    })[operator];
  return Object.entries(matchLabels).every(([key, value]) => labels[key] === value) && matchExpressions.every(holds);
}

function opens({ protocol = 'TCP', port, endPort }: Port, packet: Packet) {
  if (protocol !== packet.protocol) return false;
  if (port === undefined) return true;
  if (typeof port === 'number') return port <= packet.port && packet.port <= (endPort ?? port);
  const declared = typeof packet.to === 'string' ? [] : packet.to.ports;
  return declared.some(
    (each) => each.name === port && each.protocol === protocol && each.containerPort === packet.port,
  );
}

function within(address: string, cidr: string) {
  const [network, prefix] = cidr.split('/');
  if (isIPv6(address) !== isIPv6(network)) return false;
  const family = isIPv6(address) ? 'ipv6' : 'ipv4';
  const list = new BlockList();
  list.addSubnet(network, Number(prefix), family);
  return list.check(address, family);
}
