/** NetworkPolicies that no file spells out: those that operators create, and the rules that JobNet would write. */
import type { Value } from '../../../manifests/edits/edit';
import { Field } from '../../../manifests/field';
import { deriveNode, type Json } from '../../../manifests/nodes';
import type { Resource } from '../../../manifests/resource';
import { DIRECTIONS, type Direction, type Peer, type Policy, type Section } from '../../policy';
import type { PeerSpec } from '../../specs';
import { readNetworkPolicy, readRules } from './read';
import { POLICY_TYPE } from './write';

export interface PolicyDerivation {
  readonly name: string;
  readonly createdBy: string;
  /** The field of the resource that makes the operator create the policy, where findings about the policy belong. */
  readonly cause: Field;
  /** The NetworkPolicy's `spec`. */
  readonly spec: Json;
  /** Lists in the resource whose rules the operator appends. Fixes add their rules there. */
  readonly userRules?: Partial<Record<Direction, Field>>;
}

/** A policy that an operator creates for a resource. */
export function derivePolicy(resource: Resource, derivation: PolicyDerivation): Policy {
  const { name, createdBy, cause, spec, userRules } = derivation;
  const policy = readNetworkPolicy(resource, Field.root(deriveNode(spec, cause.keySpan)));
  const extend = (direction: Direction): Section | undefined => {
    const [own, rulesAt] = [policy[direction], userRules?.[direction]];
    return own && { ...own, rules: own.rules.concat(rulesAt ? readRules(resource, rulesAt, direction) : []), rulesAt };
  };
  return { ...policy, name, createdBy, ingress: extend('ingress'), egress: extend('egress'), inactive: undefined };
}

/** The manifest that the operator would create. */
export function printDerived(policy: Policy): Value {
  const listOf = (section: Section | undefined): Value | undefined =>
    section?.rules.length ? section.rules.map(({ field }) => field.json() ?? {}) : undefined;
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name: policy.name, namespace: policy.resource.namespace },
    spec: {
      podSelector: policy.subject.podSelector.field.json() ?? {},
      policyTypes: DIRECTIONS.filter((direction) => policy[direction]).map((direction) => POLICY_TYPE[direction]),
      ingress: listOf(policy.ingress),
      egress: listOf(policy.egress),
    },
  };
}

/** The peers as they would be read from a policy beside a resource. */
export function lowerPeers(specs: readonly PeerSpec[], beside: Resource): readonly Peer[] {
  const list = Field.root(deriveNode([{ from: specs }], beside.root.span));
  return readRules(beside, list, 'ingress').flatMap(({ peers }) => peers);
}
