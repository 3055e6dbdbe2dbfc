/** Fits the ends that are no pods to what a dialect can name: outside hosts, and parts of the cluster. */
import type { Choices } from '../../config/generate';
import { isOnInternet, isPrivateName, makeDomainAddress } from '../../model/domains';
import type { Address, Endpoint } from '../../model/endpoints';
import type { Demand } from '../../model/flows';
import { INTERNET } from '../../model/platform';
import type { PolicyPrinter } from '../../policy/dialect';
import type { Direction } from '../../policy/policy';
import { makeNamespaceSpec, type PeerSpec } from '../../policy/specs';
import { listDomainsOf } from '../../traffic/downloads/known-hosts';

/** Where the API server's calls come from when they arrive through a tunnel, as on GKE and AKS. */
const TUNNEL_ENDS: readonly PeerSpec[] = [
  { party: 'nodes' },
  ...['k8s-app', 'app'].map((key) => ({
    namespaceSelector: makeNamespaceSpec('kube-system'),
    podSelector: { matchLabels: { [key]: 'konnectivity-agent' } },
  })),
];

/**
 * Fits demands to what a printer can name. What only a rule for the internet could admit is left out, unless chosen.
 */
export function nameEnds(demands: readonly Demand[], printer: PolicyPrinter, { internet }: Choices): Demand[] {
  // A name only counts once the plugin has seen it in an answer of cluster DNS.
  const resolving = new Set(demands.filter(({ need }) => need.kind === 'dns').map(({ from }) => from));
  return demands.flatMap((demand) => {
    const { from, to } = demand;
    if (from.kind === 'address') return nameCaller(demand, from, printer);
    if (to.kind !== 'address') return demand;
    if (isNamedParty(to, 'egress', printer)) return { ...demand, to: asParty(to) };
    const named = printer.namesDomains && resolving.has(from) ? findNamedEnds(demand, to) : [];
    if (named.length > 0) return named.map((end) => ({ ...demand, to: end, host: end.domain }));
    const standIn = findStandIn(to);
    return !standIn || (standIn === INTERNET && !internet) ? [] : standIn === to ? demand : { ...demand, to: standIn };
  });
}

export function hasDomain(end: Endpoint): end is Address & { readonly domain: string } {
  return end.kind === 'address' && end.domain !== undefined;
}

/** What a rule without names admits for an address. Undefined for a private name, which no public range holds. */
export function findStandIn(to: Address): Address | undefined {
  if (to.domain === undefined) return to;
  if (isOnInternet(to)) return isPrivateName(to.domain) ? undefined : INTERNET;
  return { ...to, domain: undefined, admittedAs: to.admittedAs.filter(({ domain }) => domain === undefined) };
}

function findNamedEnds(demand: Demand, to: Address): Address[] {
  if (hasDomain(to)) return [to];
  const isUnplaced = to === INTERNET || to.admittedAs.length === 0;
  return isUnplaced ? listDomainsOf(demand).map((domain) => makeDomainAddress(to.id, domain)) : [];
}

function nameCaller(demand: Demand, from: Address, printer: PolicyPrinter): Demand {
  if (!isNamedParty(from, 'ingress', printer)) return demand;
  if (from.party !== 'api-server') return { ...demand, from: asParty(from) };
  if (from.admittedAs.length > 0) return { ...demand, from: asParty(from, from.admittedAs) };
  const reason = `${demand.need.reason}\nIn some clusters its calls arrive through a node or a konnectivity agent.`;
  return { ...demand, from: asParty(from, TUNNEL_ENDS), need: { ...demand.need, reason } };
}

/**
 * Whether a rule names an address as a party. The nodes are left to the printer, as rules for host pods admit them too.
 */
function isNamedParty({ party }: Address, direction: Direction, printer: PolicyPrinter): boolean {
  return party !== undefined && party !== 'nodes' && printer.namesParty(party, direction);
}

function asParty(end: Address, others: readonly PeerSpec[] = []): Address {
  return { ...end, usual: undefined, admittedAs: [{ party: end.party }, ...others] };
}
