/**
 * What a job's policies leave open beyond its flows. This goes by the rules on the job's own pods, and never tries
 * every pod of the workspace against them.
 */
import { Labels } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import type { Resource } from '../../manifests/resource';
import { isPodGroup, type Address, type Endpoint, type PodGroup } from '../../model/endpoints';
import { listWays, type Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { makeStandIn } from '../../model/platform';
import { DIRECTIONS, listAllowingRules, type Direction, type PolicyRule } from '../../policy/policy';
import { both } from '../../reachability/access';
import { evaluateConnection, evaluateGates, listPolicyVariants } from '../../reachability/evaluate';
import { explainAccess, explainSide } from '../../reachability/explain';
import type { Gate, Intent } from '../../reachability/gate';
import { matchPeer, matchPorts } from '../../reachability/matching';
import { groupBy, unique } from '../../util/collections';
import { listServicesNamedBy } from '../selectors/policy-rules';
import { EVERYONE, makeAddressParty, makeParty, type GraphParty, type Link } from './links';
import { isDrawn, isNarrow, makePeerParty, pickAddressIn, type KnownPeer } from './peers';

/** A peer that selects more pod groups than this is drawn as one node, with their number. */
const MOST_NAMED_GROUPS = 3;

/** An end that no peer matches, so that only what is open to all admits it. */
const ANYONE: Address = { kind: 'address', id: 'anyone', ranges: [], admittedAs: [] };
/** A name that no namespace has. */
const ELSEWHERE = '*';

/** One direction of one pod group. */
interface GroupDirection {
  readonly model: Model;
  readonly group: PodGroup;
  readonly direction: Direction;
  readonly flows: readonly Flow[];
}

interface AdmittingPeer {
  readonly rule: PolicyRule;
  readonly peer: KnownPeer;
}

interface OpenLink extends Pick<Link, 'state' | 'ports' | 'rule' | 'unneeded' | 'explain'> {
  readonly party: GraphParty;
}

export function listOpenLinks(
  group: PodGroup,
  flows: readonly Flow[],
  model: Model,
  focus: Resource | undefined,
): Link[] {
  const own = makeParty(group, focus);
  return DIRECTIONS.flatMap((direction) => {
    const isIngress = direction === 'ingress';
    const atGroup = flows.filter(({ from, to }) => (isIngress ? to : from) === group);
    // A rule for any way of meeting a need is called for, such as one for the DNS of another platform.
    const ways = atGroup.flatMap(listWays);
    const side = { model, group, direction, flows: ways };
    // An address that is not known can only be admitted by a rule for all, so that much is needed. That does not hold
    // for a mere alternative, such as a proxy that might run outside the cluster.
    const unavoidable = computeNeededPorts(
      { ...side, flows: atGroup },
      (other) => other.kind === 'address' && other.admittedAs.length === 0,
    );
    return listLinksOfDirection(side, unavoidable).map(({ party, ...opening }) => ({
      ...opening,
      from: isIngress ? party : own,
      to: isIngress ? own : party,
      flows: [],
    }));
  });
}

/** @param unavoidable The ports that have to be open to all. */
function listLinksOfDirection(side: GroupDirection, unavoidable: PortSet): OpenLink[] {
  const { model, group, direction } = side;
  const gates = listGatesTo(side, ANYONE);
  const toAddresses = evaluateGates(gates);
  // A cluster-wide policy can shut out pods and still leave addresses in.
  const toAll = both(toAddresses, evaluateGates(listGatesTo(side, makeStandIn('any pod', ELSEWHERE, Labels.NONE))));
  const isIsolated = !toAddresses.sure.covers(PortSet.ALL);
  const opening = (party: GraphParty, state: OpenLink['state'], all: PortSet): OpenLink => {
    const ports = isIsolated ? all.subtract(unavoidable) : all;
    return { party, state, ports, explain: () => explainGates(gates, ports) };
  };
  const everyone = EVERYONE[direction];
  const admissions = model
    .listPoliciesOn(group)
    .flatMap((policy) =>
      listAllowingRules(policy, direction).flatMap((rule) =>
        rule.peers.flatMap((peer) => (isDrawn(peer) ? { rule, peer } : [])),
      ),
    );
  return [
    opening(everyone, 'open', toAll.sure),
    opening(everyone, 'unknown', toAll.possible.subtract(toAddresses.sure)),
    opening(makeAddressParty('Outside addresses'), 'open', toAddresses.sure.subtract(toAll.sure)),
    ...admissions.flatMap((admission) => listPeerLinks(side, admission, toAll.sure)),
  ].filter(({ ports }) => !ports.isEmpty);
}

function listPeerLinks(side: GroupDirection, admission: AdmittingPeer, openToAll: PortSet): OpenLink[] {
  const selected = selectGroups(side, admission);
  const others = selected.filter(({ resource }) => resource !== side.group.resource);
  if (selected.length > 0 && others.length <= MOST_NAMED_GROUPS) {
    return others.map((other) => makeGroupLink(side, admission, other, openToAll));
  }
  const { rule, peer } = admission;
  const party = makePeerParty(peer, others.length);
  const name = `${party.title.toLowerCase()}${party.namespace === undefined ? '' : ` in ${party.namespace}`}`;
  // The stand-in has no labels of its own: it is simply taken to be what this peer selects.
  const intent: Intent = { takesFor: peer };
  const gates = listGatesTo(
    side,
    pickAddressIn(peer) ?? (party.kind === 'address' ? ANYONE : makeStandIn(name, ELSEWHERE, Labels.NONE)),
    [intent],
  );
  const admitted = evaluateGates(gates).sure.intersect(computeRulePorts(gates, rule));
  const ports = admitted
    .subtract(openToAll)
    .subtract(addOtherProtocols(computePortsNeededByPeer(side, admission, others), rule));
  const unneeded = { group: side.group, direction: side.direction, other: peer };
  return [{ party, state: 'open', ports, rule, unneeded, explain: () => explainGates(gates, ports) }];
}

function makeGroupLink(side: GroupDirection, { rule }: AdmittingPeer, other: PodGroup, openToAll: PortSet): OpenLink {
  const { model, group, direction } = side;
  const [from, to] = direction === 'ingress' ? [other, group] : [group, other];
  const admitted = evaluateConnection(model, from, to).sure.intersect(computeRulePorts(listGatesTo(side, other), rule));
  const ports = admitted.subtract(openToAll).subtract(
    addOtherProtocols(
      computeNeededPorts(side, (end) => end === other),
      rule,
    ),
  );
  const party = makeParty(other, group.resource);
  const unneeded = { group, direction, other };
  return {
    party,
    state: 'open',
    ports,
    rule,
    unneeded,
    explain: () => explainAccess(model, { from, to, ports }).sides,
  };
}

/** The groups that a peer singles out. Empty for one that takes addresses or whole namespaces. */
function selectGroups({ model, group }: GroupDirection, { peer }: AdmittingPeer): PodGroup[] {
  if (peer.kind === 'service')
    return unique(listServicesNamedBy(peer, group.resource, model).flatMap((service) => model.listBackends(service)));
  if (peer.kind !== 'pods' || !isNarrow(peer)) return [];
  return model.selectPods(peer).filter((group) => model.selects(peer, group) === 'yes');
}

/** The ports on which a peer takes in no more than the flows call for. */
function computePortsNeededByPeer(
  side: GroupDirection,
  { peer }: AdmittingPeer,
  selected: readonly PodGroup[],
): PortSet {
  const { model, group, direction } = side;
  const served = side.flows.filter((flow) => {
    const gate = {
      model,
      direction,
      subject: group,
      other: getOtherEnd(side, flow),
      host: flow.host,
      policies: model.listPoliciesOn(group),
    };
    return matchPeer(gate, peer) !== 'no';
  });
  const justified = [...groupBy(served, ({ ports }) => JSON.stringify(ports)).values()].filter((flows) => {
    const ends = unique(flows.map((flow) => getOtherEnd(side, flow)));
    if (ends.some((end) => end.kind === 'pods' && !isPodGroup(end) && end.labels.all.length === 0)) return true;
    if (!isNarrow(peer))
      return direction === 'ingress' && flows.some(({ need, admitAs }) => need.kind === 'declared' && admitAs);
    const isOnlyOfPods = peer.kind === 'addresses' && ends.every(isPodGroup);
    return flows.some(({ admitAs }) => admitAs) || (!isOnlyOfPods && ends.length >= selected.length);
  });
  return PortSet.union(justified.map(([flow]) => widenPorts(flow)));
}

function computeNeededPorts(side: GroupDirection, isWanted: (other: Endpoint) => boolean): PortSet {
  return PortSet.union(side.flows.filter((flow) => isWanted(getOtherEnd(side, flow))).map(widenPorts));
}

/** Adds a needed port's other protocols, where a rule names that one port for all of them. */
function addOtherProtocols(needed: PortSet, { ports }: PolicyRule): PortSet {
  const alike = ports.filter(({ single, numbers }) => single && numbers.overlaps(needed));
  return PortSet.union([needed, ...alike.map(({ numbers }) => numbers)]);
}

/** The ports that a flow justifies. A need for every TCP port is rightly met by a rule without ports. */
function widenPorts({ ports }: Flow): PortSet {
  return ports.covers(PortSet.ALL_TCP) ? PortSet.ALL : ports;
}

function getOtherEnd({ direction }: GroupDirection, { from, to }: Flow): Endpoint {
  return direction === 'ingress' ? from : to;
}

function listGatesTo(
  { model, group, direction }: GroupDirection,
  other: Endpoint,
  intents?: readonly Intent[],
): Gate[] {
  return listPolicyVariants(model, group).map((policies) => ({
    model,
    direction,
    subject: group,
    other,
    policies,
    intents,
  }));
}

function computeRulePorts(gates: readonly Gate[], rule: PolicyRule): PortSet {
  return PortSet.union(gates.map((gate) => matchPorts(gate, rule).sure));
}

function explainGates(gates: readonly Gate[], ports: PortSet): ReturnType<Link['explain']> {
  const side = explainSide(gates, ports);
  return side ? [side] : [];
}
