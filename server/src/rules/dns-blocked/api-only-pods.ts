/** A pod finds the address of the API server in its environment, so one that calls nothing else needs no DNS. */
import { includes, parseAddress, PRIVATE_RANGES, type IpBlock } from '../../kubernetes/cidr';
import { PortSet } from '../../kubernetes/ports';
import { isPodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { computeApiServerPorts, getApiServer } from '../../model/platform';
import { listAllowingRules, type Peer, type PolicyRule } from '../../policy/policy';
import type { Blockade } from '../../reachability/blockades';
import type { Gate } from '../../reachability/gate';
import { matchPeers, matchPorts } from '../../reachability/matching';
import { listNamedHosts } from '../../traffic/hosts/named-hosts';

const HTTPS = PortSet.of(443);
/** The most addresses in a public range that could be the endpoints of one control plane. */
const SMALL_RANGE = 256n;

/**
 * Whether pods may and need only call the API server. Rules that open no more than the `spare` ports are passed over.
 */
export function callsOnlyApiServer({ flow: { from }, gate }: Blockade, model: Model, spare?: PortSet): boolean {
  if (gate.direction !== 'egress' || !isPodGroup(from)) return false;
  const rules = gate.policies
    .flatMap((policy) => listAllowingRules(policy, 'egress'))
    .filter((rule) => !spare?.covers(matchPorts(gate, rule).possible));
  const toApiServer = { ...gate, other: getApiServer(model.config) };
  if (rules.length === 0 || !rules.every((rule) => isForApiServer(rule, toApiServer))) return false;
  const needs = model.listFlowsAt(from.resource).filter((flow) => flow.from === from);
  return (
    needs.every(({ need }) => need.kind === 'dns' || need.kind === 'api-server') &&
    listNamedHosts(from, model.objects).every(({ host }) => parseAddress(host))
  );
}

function isForApiServer(rule: PolicyRule, gate: Gate): boolean {
  const { peers } = rule;
  if (peers.length > 0 && peers.every(namesControlPlane)) return true;
  const isNarrow = peers.length > 0 && peers.every((peer) => peer.kind === 'addresses' && peer.blocks.every(isLocal));
  if (rule.ports.length === 0) return isNarrow && matchPeers(gate, rule) === 'yes';
  const { possible } = matchPorts(gate, rule);
  // Much else listens on 443, so on that port the rule's addresses have to show that it is for the API server.
  return computeApiServerPorts(gate.model.config).covers(possible) && (isNarrow || !possible.overlaps(HTTPS));
}

function namesControlPlane(peer: Peer): boolean {
  if (peer.kind === 'service') return peer.service === 'kubernetes';
  return peer.kind === 'party' && peer.parties.length > 0 && peer.parties.every((party) => party === 'api-server');
}

function isLocal({ cidr }: IpBlock): boolean {
  return cidr.last - cidr.first < SMALL_RANGE || PRIVATE_RANGES.some((range) => includes(range, cidr));
}
