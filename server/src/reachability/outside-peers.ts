/** Matches the peers that name an end by something other than its labels. */
import { cidrs, coverage, includes, type Cidr, type IpBlock } from '../kubernetes/cidr';
import { PortSet } from '../kubernetes/ports';
import { matches } from '../kubernetes/selector';
import { and, sameText, some, truthOf, type Truth } from '../kubernetes/truth';
import { isLiteral } from '../manifests/placeholders';
import { isPodGroup, type Address, type Pods } from '../model/endpoints';
import { apiServerPorts, podRanges } from '../model/platform';
import { labelsOf, targetPortOn, type Service } from '../model/services';
import { findPlugin } from '../policy/dialects';
import {
  rulesOf,
  type AddressesPeer,
  type DomainsPeer,
  type Party,
  type PartyPeer,
  type ServicePeer,
} from '../policy/policy';
import { CLOSED, either, onCondition, UNDECIDED, type Access } from './access';
import type { Gate } from './matching';

export function matchAddresses({ model, other }: Gate, { blocks, matchesInside }: AddressesPeer): Truth {
  if (other.kind === 'address') {
    const byAddress = some(blocks, (block) => holds(block, other.ranges));
    if (byAddress === 'no' || !other.party || matchesInside) return byAddress;
    // An API server may run outside the cluster, where every plugin sees its address.
    return matchesInside === undefined && findPlugin(model.objects).matchesNodesByAddress === 'yes'
      ? byAddress
      : 'unknown';
  }
  if (other.hostNetwork) return 'unknown';
  const byAddress = some(blocks, (block) => holdsPods(block, podRanges(model.config)));
  if (byAddress === 'no') return 'no';
  return and(
    byAddress,
    matchesInside === undefined ? findPlugin(model.objects).matchesPodsByAddress : truthOf(matchesInside),
  );
}

export function matchDomains(gate: Gate, { patterns, needsLookupFilter }: DomainsPeer): Truth {
  const { other, host } = gate;
  if (other.kind === 'pods' || other.party === 'nodes' || (needsLookupFilter && !filtersLookups(gate))) return 'no';
  if (host === undefined || !isLiteral(host)) return 'unknown';
  return some(patterns, ({ text, regex }) => (isLiteral(text) ? truthOf(regex.test(host)) : 'unknown'));
}

export function filtersLookups({ policies }: Gate): boolean {
  return policies.some(
    (policy) => policy.doubt ?? rulesOf(policy, 'egress').some(({ filters }) => filters === 'lookups'),
  );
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
  if (other.kind === 'address') {
    const ports = apiServerPorts(model.config);
    const isApiServer = wanted === 'kubernetes' && namespace === 'default';
    return isApiServer ? onCondition(isAddressOf('api-server', other, gate), { sure: ports, possible: ports }) : CLOSED;
  }
  const from = subject.resource ?? policies[0]?.resource;
  const inNamespace = namespace === undefined ? 'yes' : sameText(namespace, other.namespace);
  if (inNamespace === 'no' || !from) return CLOSED;
  const isWanted = (service: Service): Truth =>
    typeof wanted === 'string' ? sameText(wanted, service.name) : matches(wanted, labelsOf(service));
  const services = model.servicesIn([other.namespace], from).filter((service) => isWanted(service) !== 'no');
  // A Service that is in no file may lead to any pod of its namespace.
  if (services.length === 0) return UNDECIDED;
  return services
    .map((service) => onCondition(and(inNamespace, isWanted(service)), portsBehind(service, other)))
    .reduce(either);
}

function portsBehind({ selector, ports }: Service, pods: Pods): Access {
  if (!selector) return CLOSED;
  const targets = ports.map((port) => PortSet.of(targetPortOn(pods, port) ?? 0, port.protocol));
  const known = ports.length > 0 ? PortSet.union(targets) : PortSet.ALL;
  const isResolved = pods.ports !== undefined || ports.every(({ target }) => typeof target === 'number');
  return onCondition(matches(selector, pods.labels), { sure: known, possible: isResolved ? known : PortSet.ALL });
}

function isAddressOf(party: Party, address: Address, { model }: Gate): Truth {
  const apiServer = cidrs(model.config.cluster?.apiServer?.addresses ?? []);
  const isListed =
    apiServer.length > 0 && address.ranges.every((range) => apiServer.some((own) => includes(own, range)));
  const actual = address.party ?? (isListed ? 'api-server' : 'outside');
  if (party === actual) return 'yes';
  // An API server runs on a node in some clusters, and outside in others.
  return actual === 'api-server' && party !== 'proxy' ? 'unknown' : 'no';
}

/** An ingress controller that no file shows may be the plugin's own. */
function arePodsOf(party: Party, pods: Pods): Truth {
  if (party === 'proxy') return !isPodGroup(pods) && !isLiteral(pods.namespace) ? 'unknown' : 'no';
  return truthOf(party === 'nodes' && pods.hostNetwork);
}

function holds(block: IpBlock, ranges: readonly Cidr[]): Truth {
  const shares = ranges.map((range) => coverage(block, range));
  if (shares.every((share) => share === 'none')) return 'no';
  return shares.every((share) => share === 'all') ? 'yes' : 'unknown';
}

/** A cluster with ranges of both families is taken to speak IPv4, as most do. */
function holdsPods(block: IpBlock, ranges: readonly Cidr[]): Truth {
  const ipv4 = ranges.filter(({ family }) => family === 'ipv4');
  return ipv4.length > 0 && holds(block, ipv4) === 'yes' ? 'yes' : holds(block, ranges);
}
