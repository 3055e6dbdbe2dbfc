/** Matches the peers that name an end by something other than its labels. */
import { includes, measureOverlap, parseCidrs, PRIVATE_RANGES, type Cidr, type IpBlock } from '../kubernetes/cidr';
import { DNS_PORTS, PortSet } from '../kubernetes/ports';
import { matches } from '../kubernetes/selector';
import { and, isSameText, some, toTruth, type Truth } from '../kubernetes/truth';
import { isLiteral } from '../manifests/placeholders';
import { isOnInternet } from '../model/domains';
import type { Address, Pods } from '../model/endpoints';
import { computeApiServerPorts, listPodRanges, PLUGIN_PROXY } from '../model/platform';
import { findTargetPortOn, getServiceLabels, type Service } from '../model/services';
import { inferPlugin } from '../policy/dialects';
import {
  listAllowingRules,
  type AddressesPeer,
  type DomainPattern,
  type DomainsPeer,
  type Party,
  type PartyPeer,
  type Peer,
  type PolicyRule,
  type ServicePeer,
} from '../policy/policy';
import { CLOSED, either, onCondition, UNDECIDED, type Access } from './access';
import type { Gate } from './gate';

const LINK_LOCAL = parseCidrs(['169.254.0.0/16', 'fe80::/10']);

export function matchAddresses({ model, other }: Gate, { blocks, matchesInside }: AddressesPeer): Truth {
  if (other === PLUGIN_PROXY) return 'no';
  if (other.kind === 'address') {
    // Many policies deny the link-local metadata address, which is neither the internet nor an API server.
    const isRouted = isOnInternet(other) || other.usual !== undefined;
    const byAddress = some(blocks, (block) =>
      isRouted && LINK_LOCAL.some((range) => includes(range, block.cidr)) ? 'no' : holds(block, other.ranges),
    );
    if (byAddress === 'no' || !other.party || matchesInside) return byAddress;
    // An API server may run outside the cluster, where every plugin sees its address.
    return matchesInside === undefined && inferPlugin(model.objects).matchesNodesByAddress === 'yes'
      ? byAddress
      : 'unknown';
  }
  if (other.hostNetwork) return 'unknown';
  const byAddress = some(blocks, (block) => holdsPods(block, listPodRanges(model.config)));
  if (byAddress === 'no') return 'no';
  return and(
    byAddress,
    matchesInside === undefined ? inferPlugin(model.objects).matchesPodsByAddress : toTruth(matchesInside),
  );
}

/**
 * Whether a rule is for the API server: single private addresses, on its ports alone. Any other may be for a mirror.
 */
export function isForApiServer({ peers, ports }: PolicyRule): boolean {
  const isOnePrivateHost = ({ cidr }: IpBlock): boolean =>
    cidr.first === cidr.last && PRIVATE_RANGES.some((range) => includes(range, cidr));
  return (
    peers.length > 0 &&
    ports.some(({ numbers }) => numbers.has(6443)) &&
    ports.every(({ numbers }) => PortSet.ofEach([443, 6443]).covers(numbers)) &&
    peers.every((peer) => peer.kind === 'addresses' && peer.blocks.every(isOnePrivateHost))
  );
}

export function matchDomains(gate: Gate, { patterns, needsLookupFilter }: DomainsPeer): Truth {
  const { other } = gate;
  if (other.kind === 'pods' || other.party === 'nodes' || isCalledByAddress(gate)) return 'no';
  const byName = matchHost(patterns, findHost(gate));
  return needsLookupFilter && byName !== 'no' && findLookupFault(gate) ? 'no' : byName;
}

/**
 * Whether an end is called without a name, as DNS and the metadata server are. No rule for a domain opens such an end.
 */
export function isCalledByAddress(gate: Gate): boolean {
  const { other } = gate;
  if (other.kind !== 'address' || findHost(gate) !== undefined) return false;
  return other.isNameless ?? other.ranges.every((range) => LINK_LOCAL.some((local) => includes(local, range)));
}

/** Why the DNS proxy, which domain rules need, sees no answer for the host: no rule uses it, or it refuses the name. */
export function findLookupFault(gate: Gate): 'unfiltered' | 'refused' | undefined {
  const [{ policies }, host] = [gate, findHost(gate)];
  if (policies.some((policy) => policy.doubt && policy.egress)) return undefined;
  const rules = policies.flatMap((policy) => listAllowingRules(policy, 'egress'));
  const filtering = rules.filter(({ filters }) => filters === 'lookups');
  if (filtering.length === 0) return 'unfiltered';
  // Whether a filter lets a name through. A rule that admits the same traffic unfiltered lets every name through.
  const isLetThrough = ({ filters, lookups, ports, peers }: PolicyRule): boolean =>
    filters === 'lookups'
      ? !lookups || matchHost(lookups, host) !== 'no'
      : ports.some(({ numbers }) => numbers.has(53, 'UDP')) || (ports.length === 0 && peers.some(mayBeDnsServer));
  return rules.some(isLetThrough) ? undefined : 'refused';
}

export function matchParties(gate: Gate, { parties }: PartyPeer): Truth {
  const { other } = gate;
  return some(parties, (party) =>
    other.kind === 'address' ? isAddressOf(party, other, gate) : arePodsOf(party, other),
  );
}

/** The ports of the other end that the Services lead to. */
export function matchService(gate: Gate, peer: ServicePeer): Access {
  const { model, other, subject, policies } = gate;
  const { namespace, service: wanted } = peer;
  const from = subject.resource ?? policies[0]?.resource;
  if (!from) return CLOSED;
  const isWanted = (service: Service): Truth =>
    typeof wanted === 'string' ? isSameText(wanted, service.name) : matches(wanted, getServiceLabels(service));
  const findIn = (place: string | undefined): Service[] =>
    model.listServicesIn(place === undefined ? place : [place], from).filter((service) => isWanted(service) !== 'no');
  if (other.kind === 'address') {
    const ports = computeApiServerPorts(model.config);
    if (wanted === 'kubernetes' && (namespace ?? 'default') === 'default')
      return onCondition(isAddressOf('api-server', other, gate), { sure: ports, possible: ports });
    // A Service with no selector leads to whatever addresses its EndpointSlices list.
    return findIn(namespace).some(({ selector }) => !selector) ? UNDECIDED : CLOSED;
  }
  const inNamespace = namespace === undefined ? 'yes' : isSameText(namespace, other.namespace);
  if (inNamespace === 'no') return CLOSED;
  const services = findIn(other.namespace);
  if (services.length > 0) {
    return services
      .map((service) => onCondition(and(inNamespace, isWanted(service)), computePortsBehind(service, other)))
      .reduce(either);
  }
  if (wanted === 'kube-dns' && other.namespace === 'kube-system' && other.labels.get('k8s-app')?.value === wanted)
    return onCondition(inNamespace, { sure: DNS_PORTS, possible: DNS_PORTS });
  // A Service that is in no file may lead to any pod of its namespace.
  const isElsewhere =
    namespace === undefined && typeof wanted === 'string' && (wanted === 'kubernetes' || findIn(undefined).length > 0);
  return isElsewhere && isLiteral(other.namespace) ? CLOSED : UNDECIDED;
}

export function findHost({ host, other }: Gate): string | undefined {
  return host ?? (other.kind === 'address' ? other.domain : undefined);
}

export function matchHost(patterns: readonly DomainPattern[], host: string | undefined): Truth {
  if (host === undefined || !isLiteral(host)) return 'unknown';
  return some(patterns, ({ text, regex }) => (isLiteral(text) ? toTruth(regex.test(host)) : 'unknown'));
}

function mayBeDnsServer(peer: Peer): boolean {
  return peer.kind === 'pods' ? typeof peer.scope !== 'string' : peer.kind !== 'domains';
}

function computePortsBehind({ selector, ports }: Service, pods: Pods): Access {
  if (!selector) return CLOSED;
  const targets = ports.map((port) => PortSet.of(findTargetPortOn(pods, port) ?? 0, port.protocol));
  const known = ports.length > 0 ? PortSet.union(targets) : PortSet.ALL;
  const isResolved = pods.ports !== undefined || ports.every(({ target }) => typeof target === 'number');
  return onCondition(matches(selector, pods.labels), { sure: known, possible: isResolved ? known : PortSet.ALL });
}

function isAddressOf(party: Party, address: Address, { model }: Gate): Truth {
  const apiServer = parseCidrs(model.config.cluster?.apiServer?.addresses ?? []);
  const isListed =
    apiServer.length > 0 && address.ranges.every((range) => apiServer.some((own) => includes(own, range)));
  const actual = address.party ?? (isListed ? 'api-server' : 'outside');
  if (party === actual) return 'yes';
  // An API server runs on a node in some clusters, and outside in others.
  return actual === 'api-server' && party !== 'proxy' ? 'unknown' : 'no';
}

function arePodsOf(party: Party, pods: Pods): Truth {
  return toTruth(party === 'nodes' && pods.hostNetwork);
}

function holds(block: IpBlock, ranges: readonly Cidr[]): Truth {
  const shares = ranges.map((range) => measureOverlap(block, range));
  if (shares.every((share) => share === 'none')) return 'no';
  return shares.every((share) => share === 'all') ? 'yes' : 'unknown';
}

/** Whether a block holds the pod ranges. A cluster with ranges of both families is taken to speak IPv4, as most do. */
function holdsPods(block: IpBlock, ranges: readonly Cidr[]): Truth {
  const ipv4 = ranges.filter(({ family }) => family === 'ipv4');
  return ipv4.length > 0 && holds(block, ipv4) === 'yes' ? 'yes' : holds(block, ranges);
}
