import { parseCidr } from '../../../kubernetes/cidr';
import { getProtocol, MAX_PORT, PortSet } from '../../../kubernetes/ports';
import { readSelector, type Selector } from '../../../kubernetes/selector';
import { appendItem } from '../../../manifests/edits/edit';
import type { Field } from '../../../manifests/field';
import type { Resource } from '../../../manifests/resource';
import { isDefined } from '../../../util/collections';
import {
  DEFAULT_ORDER,
  DEFAULT_TIER,
  DIRECTIONS,
  type Direction,
  type InactiveSection,
  type Peer,
  type Policy,
  type PolicyPort,
  type PolicyRule,
  type Section,
} from '../../policy';
import { findTemplatedPort, makeUnreadPeer } from '../../unread';
import { PEERS_KEY, POLICY_TYPE } from './write';

const IMPLIED_INGRESS = 'With no policyTypes, a policy of egress rules restricts ingress too.';

export function readNetworkPolicy(resource: Resource, spec = resource.root.get('spec')): Policy {
  const field = spec.get('podSelector');
  const policy = {
    resource,
    name: resource.name,
    subject: { kind: 'pods', resource, podSelector: readSelector(field), scope: resource.namespace, field },
    tier: DEFAULT_TIER,
    order: DEFAULT_ORDER,
    ingress: readSection(resource, spec, 'ingress'),
    egress: readSection(resource, spec, 'egress'),
    editedAs: 'kubernetes',
  } as const;
  const left = DIRECTIONS.filter((direction) => !policy[direction] && spec.get(direction).items().length > 0);
  return left.length === 0 ? policy : { ...policy, inactive: left.map((each) => readInactive(resource, spec, each)) };
}

export function readRules(resource: Resource, list: Field, direction: Direction): PolicyRule[] {
  return list.items().map((field) => {
    const [peersAt, portsAt] = [field.get(PEERS_KEY[direction]), field.get('ports')];
    const peers = peersAt.items().map((peer) => readPeer(resource, peer));
    return { action: 'allow', peers, ports: portsAt.items().map(readPort), field, peersAt, portsAt };
  });
}

function readSection(resource: Resource, spec: Field, direction: Direction): Section | undefined {
  const [types, rulesAt] = [spec.get('policyTypes').items(), spec.get(direction)];
  const type = types.find((item) => item.text() === POLICY_TYPE[direction]);
  // With no policyTypes, ingress is always isolated, and egress only by having a rule.
  const isolates = types.length > 0 ? type !== undefined : direction === 'ingress' || rulesAt.items().length > 0;
  if (!isolates) return undefined;
  const cause = rulesAt.exists ? rulesAt : (type ?? spec.get('podSelector'));
  const isImplied = !type && !rulesAt.exists && spec.get('egress').items().length > 0;
  const rules = readRules(resource, rulesAt, direction);
  return { rules, isolates, cause, rulesAt, surprise: isImplied ? IMPLIED_INGRESS : undefined };
}

function readInactive(resource: Resource, spec: Field, direction: Direction): InactiveSection {
  const [types, rulesAt, type] = [spec.get('policyTypes'), spec.get(direction), POLICY_TYPE[direction]];
  return {
    direction,
    section: { rules: readRules(resource, rulesAt, direction), isolates: true, cause: rulesAt, rulesAt },
    types,
    fix: { title: `Add ${type} to policyTypes`, edits: [appendItem(types, type)] },
  };
}

function readPeer(resource: Resource, field: Field): Peer {
  const ipBlock = field.get('ipBlock');
  if (ipBlock.exists) {
    const [cidr, ...except] = [ipBlock.get('cidr').text() ?? '', ...ipBlock.get('except').texts()].map(parseCidr);
    const isRead = cidr !== undefined && except.every(isDefined);
    return isRead ? { kind: 'addresses', blocks: [{ cidr, except }], field } : makeUnreadPeer(resource, field);
  }
  const [namespaces, podSelector] = [findSelectorAt(field, 'namespaceSelector'), findSelectorAt(field, 'podSelector')];
  if (!namespaces && !podSelector) return makeUnreadPeer(resource, field);
  return { kind: 'pods', resource, podSelector, scope: namespaces ?? resource.namespace, field };
}

function findSelectorAt(peer: Field, key: string): Selector | undefined {
  const field = peer.get(key);
  return field.exists ? readSelector(field) : undefined;
}

function readPort(field: Field): PolicyPort {
  const [port, endPort, protocolText] = [field.get('port'), field.get('endPort'), field.get('protocol').text()];
  const protocol = getProtocol(protocolText);
  const templated = findTemplatedPort(field, [field.text(), port.text(), endPort.text(), protocolText]);
  if (templated) return templated;
  const single = port.exists && !endPort.exists && !field.node?.derived ? port : undefined;
  const [text, name] = [port.text(), port.string()];
  if (name !== undefined) return { protocol, name, numbers: PortSet.NONE, field, single };
  const numbers = PortSet.range(Number(text ?? 1), Number(endPort.text() ?? text ?? MAX_PORT), protocol);
  return { protocol, name, numbers, field, single };
}
