/** Draws a peer of a rule as one node, whatever it matches. */
import { coverage, type Cidr } from '../../kubernetes/cidr';
import { NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { describeSelector, type Selector } from '../../kubernetes/selector';
import type { Address } from '../../model/endpoints';
import { address } from '../../model/platform';
import type { Peer, Policy } from '../../model/policies/policy';
import { plural } from '../../util/words';
import { addressParty, ANY_NAMESPACE, ANY_POD, assumedParty, type Party } from './links';

/** Whether it picks pods or addresses, rather than whole namespaces. */
export function isNarrow({ podSelector, block, networks }: Peer): boolean {
  return (block ?? networks) !== undefined || (podSelector?.requirements.length ?? 0) > 0;
}

/** @param groups How many pod groups of the workspace it selects. */
export function peerParty(peer: Peer, policy: Policy, groups: number): Party {
  const { block, networks, podSelector, namespaceSelector, field } = peer;
  const ranges = block ? [block.cidr] : networks;
  if (ranges) {
    const holes = block?.except.length ?? 0;
    const title = ranges.map(({ text }) => text).join(', ');
    return addressParty(title, holes > 0 ? `except ${plural(holes, 'range')}` : '', field.span);
  }
  const namespace = namespaceSelector ? namespacesText(namespaceSelector) : policy.resource.namespace;
  if (!podSelector || !isNarrow(peer)) return assumedParty(ANY_POD, namespace, '', field.span);
  const subtitle = groups > 0 ? plural(groups, 'pod group') : 'no known pod';
  const labels = describeSelector(podSelector);
  return assumedParty(labels.includes('=') ? labels : `Pods with ${labels}`, namespace, subtitle, field.span);
}

/** One address that the peer is sure to match, if it is a peer of addresses. */
export function addressIn({ block, networks }: Peer): Address | undefined {
  const cidr = block?.cidr ?? networks?.[0];
  if (!cidr) return undefined;
  const except = block?.except ?? [];
  const single = (value: bigint): Cidr => ({ ...cidr, first: value, last: value });
  const candidates = [cidr.first, ...except.map(({ last }) => last + 1n)].map(single);
  const inside = candidates.find((candidate) => coverage({ cidr, except }, candidate) === 'all');
  return address(cidr.text, [inside ?? cidr]);
}

function namespacesText(selector: Selector): string {
  const [first, ...rest] = selector.requirements;
  if (!first) return ANY_NAMESPACE;
  const isByName = rest.length === 0 && first.key === NAMESPACE_NAME_LABEL && first.operator === 'In';
  return isByName ? first.values.join(', ') : describeSelector(selector);
}
