/** AdminNetworkPolicy, BaselineAdminNetworkPolicy and ClusterNetworkPolicy, which decide around NetworkPolicy. */
import { parseCidrs } from '../../../kubernetes/cidr';
import { getProtocol, MAX_PORT, PortSet, PROTOCOLS } from '../../../kubernetes/ports';
import { readSelector } from '../../../kubernetes/selector';
import type { Field } from '../../../manifests/field';
import { isLiteral } from '../../../manifests/placeholders';
import type { Resource } from '../../../manifests/resource';
import type { Dialect } from '../../dialect';
import {
  ADMIN_TIER,
  BASELINE_TIER,
  DIRECTIONS,
  type Action,
  type Direction,
  type Peer,
  type PodsPeer,
  type Policy,
  type PolicyPort,
  type PolicyRule,
  type Section,
  type Subjects,
} from '../../policy';
import {
  doubtTemplatedPolicy,
  findTemplatedPort,
  makeUnplacedDomains,
  makeUnplacedPeer,
  makeUnreadPeer,
  putInDoubt,
} from '../../unread';
import { PEERS_KEY } from '../kubernetes/write';
import { printAdminRules } from './print';
import { buildSchemas } from './schemas';

const ACTIONS = new Map<string | undefined, Action>([
  ['Allow', 'allow'],
  ['Accept', 'allow'],
  ['Deny', 'deny'],
  ['Pass', 'pass'],
]);

export const admin: Dialect = {
  kinds: [
    { type: 'AdminNetworkPolicy.policy.networking.k8s.io' },
    { type: 'BaselineAdminNetworkPolicy.policy.networking.k8s.io', isBaseline: true },
    { type: 'ClusterNetworkPolicy.policy.networking.k8s.io' },
  ],
  buildSchemas,
  printRules: (rule, { kind }) =>
    printAdminRules(
      rule,
      kind === 'ClusterNetworkPolicy'
        ? { action: 'Accept', portsKey: 'protocols' }
        : { action: 'Allow', portsKey: 'ports' },
    ),
  lower(resource) {
    const spec = resource.root.get('spec');
    const policy = readAdminPolicy(resource);
    const actions = DIRECTIONS.flatMap((direction) => spec.get(direction).items()).map((rule) => rule.get('action'));
    const isSettled = [spec.get('priority'), spec.get('tier'), ...actions].every((field) =>
      isLiteral(field.text() ?? ''),
    );
    if (isSettled) return [policy];
    const first = { ...policy, order: -Infinity };
    return [{ ...putInDoubt(first, doubtTemplatedPolicy(resource), ['allow', 'deny', 'pass']), asWritten: [policy] }];
  },
};

export function readAdminPolicy(resource: Resource): Policy {
  const spec = resource.root.get('spec');
  const isBaseline = resource.kind === 'BaselineAdminNetworkPolicy' || spec.get('tier').text() === 'Baseline';
  return {
    resource,
    name: resource.name,
    subject: readSubject(resource, spec.get('subject')),
    tier: isBaseline ? BASELINE_TIER : ADMIN_TIER,
    order: Number(spec.get('priority').text()) || 0,
    ingress: readSection(resource, 'ingress'),
    egress: readSection(resource, 'egress'),
  };
}

function readSubject(resource: Resource, field: Field): Subjects {
  const everything = { requirements: [], field };
  const pods = readPods(resource, field);
  if (pods) return { ...pods, podSelector: pods.podSelector ?? everything };
  const condition = { test: 'unknown', doubt: doubtTemplatedPolicy(resource) } as const;
  return {
    kind: 'pods',
    resource,
    podSelector: everything,
    scope: everything,
    condition,
    field,
    skipsHostNetwork: true,
  };
}

function readSection(resource: Resource, direction: Direction): Section | undefined {
  const list = resource.root.get('spec', direction);
  const rules = list.items().flatMap((field): PolicyRule[] => {
    const [action, peersAt] = [ACTIONS.get(field.get('action').text()), field.get(PEERS_KEY[direction])];
    const peers = peersAt.items().map((peer) => readPeer(resource, peer));
    const [older, newer] = [field.get('ports'), field.get('protocols')];
    const ports = [...older.items().map(readPort), ...newer.items().map(readProtocol)];
    // Unlike in a NetworkPolicy, a rule with no peer is not valid.
    if (!action || peers.length === 0) return [];
    return [{ action, peers, ports, field, peersAt, portsAt: newer.exists ? newer : older }];
  });
  return list.items().length > 0 ? { rules, isolates: false, cause: list, rulesAt: undefined } : undefined;
}

function readPods(resource: Resource, field: Field): PodsPeer | undefined {
  const [namespaces, pods] = [field.get('namespaces'), field.get('pods')];
  const common = { kind: 'pods', resource, field, skipsHostNetwork: true } as const;
  if (namespaces.exists) return { ...common, podSelector: undefined, scope: readSelector(namespaces) };
  if (!pods.exists) return undefined;
  const [podSelector, scope] = [readSelector(pods.get('podSelector')), readSelector(pods.get('namespaceSelector'))];
  return { ...common, podSelector, scope };
}

function readPeer(resource: Resource, field: Field): Peer {
  const [pods, networks] = [readPods(resource, field), field.get('networks')];
  if (pods) return pods;
  if (networks.exists && networks.texts().every(isLiteral)) {
    const blocks = parseCidrs(networks.texts()).map((cidr) => ({ cidr, except: [] }));
    return { kind: 'addresses', blocks, matchesInside: true, field };
  }
  if (field.get('nodes').exists) return makeUnplacedPeer(resource, field, 'nodes by their labels');
  return field.get('domainNames').exists ? makeUnplacedDomains(resource, field) : makeUnreadPeer(resource, field);
}

/** An item of `ports`, in v1alpha1. */
function readPort(field: Field): PolicyPort {
  const name = field.get('namedPort').text();
  if (name !== undefined) return { protocol: undefined, name, numbers: PortSet.NONE, field };
  const [single, range] = [field.get('portNumber'), field.get('portRange')];
  return readNumbers(field, (single.exists ? single : range).get('protocol').text(), single.get('port'), range);
}

/** An item of `protocols`, in v1alpha2. */
function readProtocol(field: Field): PolicyPort {
  const name = field.get('destinationNamedPort').text();
  if (name !== undefined) return { protocol: undefined, name, numbers: PortSet.NONE, field };
  const protocol = PROTOCOLS.find((candidate) => field.get(candidate.toLowerCase()).node) ?? 'TCP';
  const destination = field.get(protocol.toLowerCase(), 'destinationPort');
  return readNumbers(field, protocol, destination.get('number'), destination.get('range'));
}

function readNumbers(field: Field, protocolText: string | undefined, single: Field, range: Field): PolicyPort {
  const [only, start, end] = [single.text(), range.get('start').text(), range.get('end').text()];
  const protocol = getProtocol(protocolText);
  const numbers = PortSet.range(Number(only ?? start ?? 1), Number(only ?? end ?? MAX_PORT), protocol);
  return findTemplatedPort(field, [protocolText, only, start, end]) ?? { protocol, name: undefined, numbers, field };
}
