/** The kinds of EKS, which are NetworkPolicy and AdminNetworkPolicy with domains among their peers. */
import type { Resource } from '../../../manifests/resource';
import { ADMIN_TIER, BASELINE_TIER, DIRECTIONS, type Direction, type Policy, type Section } from '../../policy';
import { doubtTemplatedPolicy, listItems, makeUnplacedDomains, putInDoubt } from '../../unread';
import { readAdminPolicy } from '../admin';
import { readNetworkPolicy } from '../kubernetes/read';

export function outlineApplicationPolicy(resource: Resource): Policy[] {
  const policy = readNetworkPolicy(resource);
  const spec = resource.root.get('spec');
  if ([...listItems(spec.get('policyTypes')), spec.get('ingress'), spec.get('egress')].some(({ unknown }) => unknown))
    return [putInDoubt(applyInBothDirections(policy, true), doubtTemplatedPolicy(resource), ['allow'])];
  const { egress } = policy;
  const rules = egress?.rules.map((rule) => ({
    ...rule,
    peers: rule.peers.map((peer) =>
      peer.field.get('domainNames').exists ? makeUnplacedDomains(resource, peer.field) : peer,
    ),
  }));
  return [{ ...policy, egress: egress && rules && { ...egress, rules } }];
}

export function isolateApplication({ resource, name, subject, tier, order, ingress, egress }: Policy): Policy {
  const close = (section: Section | undefined): Section | undefined =>
    section && { rules: [], isolates: section.isolates, cause: section.cause, rulesAt: undefined };
  return { resource, name, subject, tier, order, ingress: close(ingress), egress: close(egress) };
}

export function outlineClusterPolicy(resource: Resource): Policy[] {
  const spec = resource.root.get('spec');
  // Nothing orders EKS's priorities among those of Kubernetes' own kinds, so this policy may come first in its tier.
  const policy = { ...readAdminPolicy(resource), order: -Infinity };
  const isTemplated = DIRECTIONS.flatMap((direction) => listItems(spec.get(direction))).some(
    (rule) => rule.unknown ?? ['action', 'from', 'to'].some((key) => rule.get(key).unknown),
  );
  const outline = isTemplated
    ? putInDoubt(applyInBothDirections(policy, false), doubtTemplatedPolicy(resource), ['allow', 'deny', 'pass'])
    : policy;
  return spec.get('tier').unknown ? [ADMIN_TIER, BASELINE_TIER].map((tier) => ({ ...outline, tier })) : [outline];
}

function applyInBothDirections(policy: Policy, isolates: boolean): Policy {
  const sectionOf = (direction: Direction): Section => {
    return { rules: [], isolates, cause: policy.resource.root.get('spec', direction), rulesAt: undefined };
  };
  return { ...policy, ingress: sectionOf('ingress'), egress: sectionOf('egress') };
}
