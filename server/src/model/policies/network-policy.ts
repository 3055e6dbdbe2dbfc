import { parseCidr } from '../../kubernetes/cidr';
import { MAX_PORT, PortSet, protocolOf } from '../../kubernetes/ports';
import { readSelector, type Selector } from '../../kubernetes/selector';
import { Field } from '../../manifests/field';
import { derivedNode, type Json } from '../../manifests/nodes';
import { ANY, isLiteral } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import { dropUnknown } from '../../manifests/unknown';
import { isDefined } from '../../util/collections';
import {
  PEERS_KEY,
  POLICY_TYPE,
  type Direction,
  type Isolation,
  type NetworkPolicy,
  type Peer,
  type PolicyPort,
  type PolicyRule,
} from './policy';

export function readNetworkPolicy(resource: Resource, spec = resource.root.get('spec')): NetworkPolicy {
  return {
    kind: 'network',
    resource,
    name: resource.name,
    namespace: resource.namespace,
    podSelector: readSelector(spec.get('podSelector')),
    ingress: readIsolation(spec, 'ingress'),
    egress: readIsolation(spec, 'egress'),
  };
}

export interface PolicyDerivation {
  readonly name: string;
  readonly createdBy: string;
  /** The field of the resource that makes the operator create it, where findings about it belong. */
  readonly cause: Field;
  /** The NetworkPolicy's `spec`. */
  readonly spec: Json;
  /** Lists in the resource whose rules the operator appends. Fixes add their rules there. */
  readonly userRules?: Partial<Record<Direction, Field>>;
}

/** A policy that an operator creates for a resource. */
export function derivedPolicy(resource: Resource, derivation: PolicyDerivation): NetworkPolicy {
  const { name, createdBy, cause, spec, userRules } = derivation;
  const policy = readNetworkPolicy(resource, Field.root(derivedNode(spec, cause.keySpan)));
  const extended = (direction: Direction): Isolation | undefined => {
    const [own, rulesAt] = [policy[direction], userRules?.[direction]];
    return own && { rules: own.rules.concat(rulesAt ? readRules(rulesAt, direction) : []), cause: own.cause, rulesAt };
  };
  return { ...policy, name, createdBy, ingress: extended('ingress'), egress: extended('egress') };
}

export function readRules(list: Field, direction: Direction): PolicyRule[] {
  return list.items().map((field) => ({
    peers: field.get(PEERS_KEY[direction]).items().map(readPeer),
    ports: field.get('ports').items().map(readPort),
    field,
  }));
}

/** A port that could be any, if a template has yet to fill in one of its parts. */
export function templatedPort(field: Field, parts: readonly (string | undefined)[]): PolicyPort | undefined {
  const isTemplated = parts.some((text) => !isLiteral(text ?? ''));
  return isTemplated ? { protocol: undefined, name: ANY, numbers: PortSet.NONE, field } : undefined;
}

function readIsolation(spec: Field, direction: Direction): Isolation | undefined {
  const [types, rulesAt] = [spec.get('policyTypes').items(), spec.get(direction)];
  const type = types.find((item) => item.text() === POLICY_TYPE[direction]);
  const rules = readRules(rulesAt, direction);
  // With no policyTypes, ingress is always isolated, and egress only by having a rule.
  const isolates = types.length > 0 ? type !== undefined : direction === 'ingress' || rules.length > 0;
  return isolates ? { rules, cause: rulesAt.exists ? rulesAt : (type ?? spec.get('podSelector')), rulesAt } : undefined;
}

function readPeer(field: Field): Peer {
  const ipBlock = field.get('ipBlock');
  if (ipBlock.exists) {
    const [cidr, ...except] = [ipBlock.get('cidr').text() ?? '', ...ipBlock.get('except').texts()].map(parseCidr);
    return cidr && except.every(isDefined) ? { block: { cidr, except }, field } : { unresolved: 'anything', field };
  }
  const [namespaceSelector, podSelector] = [selectorAt(field, 'namespaceSelector'), selectorAt(field, 'podSelector')];
  return (namespaceSelector ?? podSelector)
    ? { namespaceSelector, podSelector, field }
    : { unresolved: 'anything', field };
}

function selectorAt(peer: Field, key: string): Selector | undefined {
  const field = peer.get(key);
  return field.exists ? readSelector(field) : undefined;
}

function readPort(field: Field): PolicyPort {
  const [port, endPort, protocolText] = [field.get('port'), field.get('endPort'), field.get('protocol').text()];
  const protocol = protocolOf(protocolText);
  const templated = templatedPort(field, [field.text(), port.text(), endPort.text(), protocolText]);
  if (templated) return templated;
  const name = port.string();
  if (name !== undefined) return { protocol, name, numbers: PortSet.NONE, field };
  const first = dropUnknown(port.integer());
  return {
    protocol,
    name,
    numbers: PortSet.range(first ?? 1, dropUnknown(endPort.integer()) ?? first ?? MAX_PORT, protocol),
    field,
  };
}
