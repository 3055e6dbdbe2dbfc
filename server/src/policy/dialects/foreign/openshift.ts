import type { Field } from '../../../manifests/field';
import type { Resource } from '../../../manifests/resource';
import type { Peer, Policy, Tier } from '../../policy';
import { listItems, makeBlanketRule, makeUnplacedPeer } from '../../unread';
import { readPodsPeer, readPorts, readRange } from './parts';

/** A tier before all others: no policy can allow what the firewall denies, and policies still decide the rest. */
const FIREWALL_TIER: Tier = { name: 'egress-firewall', order: -Infinity };

/** EgressFirewall and the older EgressNetworkPolicy, which can only deny what leaves the cluster from a namespace. */
export function outlineEgressFirewall(resource: Resource): Policy[] {
  const list = resource.root.get('spec', 'egress');
  const denying = resource.incomplete
    ? [resource.root.get('metadata', 'name')]
    : listItems(list).filter((field) => field.get('type').text() !== 'Allow');
  const rules = denying.map((field) => ({
    ...makeBlanketRule('deny', field, [readDestination(resource, field.get('to'))]),
    ports: readPorts(field.get('ports')),
  }));
  const everyPod = readPodsPeer(resource, resource.root.get('metadata', 'namespace'), resource.namespace);
  return [
    {
      resource,
      name: resource.name,
      subject: { ...everyPod, skipsHostNetwork: true },
      tier: FIREWALL_TIER,
      order: 0,
      ingress: undefined,
      egress: { rules, isolates: false, cause: list, rulesAt: undefined },
    },
  ];
}

function readDestination(resource: Resource, to: Field): Peer {
  const [outside, range] = [makeUnplacedPeer(resource, to, 'outside hosts'), to.get('cidrSelector')];
  return range.exists ? { ...outside, and: [readRange(resource, range)] } : outside;
}
