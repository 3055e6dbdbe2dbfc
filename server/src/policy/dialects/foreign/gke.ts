import { DNS_PORTS } from '../../../kubernetes/ports';
import type { Resource } from '../../../manifests/resource';
import { DEFAULT_ORDER, DEFAULT_TIER, type Direction, type Policy, type Section } from '../../policy';
import { listItems, makeBlanketRule, makeUnplacedDomains } from '../../unread';
import { POLICY_TYPE } from '../kubernetes/write';
import { readPodsPeer, readPorts } from './parts';

/** A tier after NetworkPolicy's, so that a lookup which a NetworkPolicy denies stays denied. */
const AFTER_DEFAULT = { name: 'gke-domains', order: DEFAULT_TIER.order + 1 };

/**
 * GKE's FQDNNetworkPolicy adds domains to what NetworkPolicy allows. An archived controller has the same group and
 * kind, and writes a NetworkPolicy with the `policyTypes` that it is given.
 */
export function outlineFqdnPolicy(resource: Resource): Policy[] {
  const spec = resource.root.get('spec');
  const outlineSection = (direction: Direction): Section | undefined => {
    const list = spec.get(direction);
    const isListed = spec.get('policyTypes').texts().includes(POLICY_TYPE[direction]);
    if (direction === 'ingress' && !isListed && !list.exists) return undefined;
    const rules = listItems(list).map((field) => ({
      ...makeBlanketRule('allow', field, [makeUnplacedDomains(resource, field)]),
      ports: readPorts(field.get('ports')),
    }));
    return { rules, isolates: true, cause: list, rulesAt: undefined };
  };
  return [
    {
      resource,
      name: resource.name,
      subject: readPodsPeer(resource, spec.get('podSelector'), resource.namespace),
      tier: DEFAULT_TIER,
      order: DEFAULT_ORDER,
      ingress: outlineSection('ingress'),
      egress: outlineSection('egress'),
    },
  ];
}

/** The isolation by GKE's own kind, whose rules have `matches`. It denies all other egress except lookups. */
export function isolateForDomains({ resource, name, subject, order }: Policy): Policy | undefined {
  const cause = resource.root.get('spec', 'egress');
  if (!cause.items().some((rule) => rule.get('matches').exists)) return undefined;
  const ports = [{ protocol: undefined, name: undefined, numbers: DNS_PORTS, field: cause }];
  const egress = { rules: [{ ...makeBlanketRule('pass', cause), ports }], isolates: true, cause, rulesAt: undefined };
  return { resource, name, subject, tier: AFTER_DEFAULT, order, ingress: undefined, egress };
}
