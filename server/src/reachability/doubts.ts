/** Why the files cannot decide a connection. */
import { measureOverlap, parseCidrs } from '../kubernetes/cidr';
import type { PortSet } from '../kubernetes/ports';
import { matches, type Requirement } from '../kubernetes/selector';
import type { Doubt } from '../manifests/doubt';
import { isLiteral } from '../manifests/placeholders';
import { describeResource, getNameSpan } from '../manifests/resource';
import { isOnInternet } from '../model/domains';
import { isPodGroup, type Endpoint, type Pods } from '../model/endpoints';
import { describeEndpoint } from '../model/flows';
import type { Model } from '../model/model';
import { INTERNET } from '../model/platform';
import { listLeaves } from '../policy/condition';
import { inferPlugin } from '../policy/dialects';
import {
  describePolicy,
  type AddressesPeer,
  type Peer,
  type PodsPeer,
  type Policy,
  type PolicyRule,
} from '../policy/policy';
import { RENDER } from '../policy/unread';
import { uniqueBy } from '../util/collections';
import { capitalise } from '../util/words';
import { decideGate, type DecisionStep } from './decide';
import type { Gate } from './gate';
import { getDestination, matchPeer, resolvePort } from './matching';
import { findHost } from './outside-peers';

const SHOW_PODS = 'Add the manifests of those pods, state their labels under peers in .jobnet.yaml, or pass --cluster.';
/** Stands for the public internet, whose addresses a rule takes in whole or not at all. */
const PUBLIC = parseCidrs(['8.0.0.0/7', '32.0.0.0/3', '128.0.0.0/3']);

/** Why one direction is undecided. It has one gate for each choice among alternative policies. */
export function findSideDoubts(gates: readonly Gate[], ports: PortSet): Doubt[] {
  const doubts = gates.flatMap((gate) => findDoubts(gate, ports));
  const rival = gates[1]?.policies.find((policy) => !gates[0]?.policies.includes(policy));
  if (doubts.length > 0 || !rival) return uniqueBy(doubts, ({ cause }) => cause);
  const cause = `${capitalise(describePolicy(rival))} has several definitions, which disagree.`;
  return [
    {
      cause,
      remedy: 'Say which files belong together, under environments in .jobnet.yaml.',
      at: getNameSpan(rival.resource),
    },
  ];
}

/** The doubts that leave some of the ports neither open nor closed. */
export function findDoubts(gate: Gate, ports: PortSet): Doubt[] {
  const { access, steps } = decideGate(gate);
  const open = ports.intersect(access.possible).subtract(access.sure);
  if (open.isEmpty) return [];
  const bearing = steps.filter((step) => step.ports.possible.overlaps(open));
  const unsure = bearing.filter(({ ports: { sure, possible } }) => possible.subtract(sure).overlaps(open));
  const doubts = [
    ...(gate.subject.hostNetwork ? [doubtHostNetwork(gate.subject)] : []),
    ...unsure.flatMap(({ policy, rule }) => listDoubtsOfStep(gate, policy, rule)),
    ...doubtOrder(bearing),
  ];
  return uniqueBy(doubts, ({ cause }) => cause);
}

/** The doubt about pods that are only in a scope if an unknown namespace has a particular name. */
export function doubtNamespace(
  { scope, resource }: Pick<PodsPeer, 'scope' | 'resource'>,
  pods: Pods,
  model: Model,
): Doubt[] {
  const isNamed = isLiteral(pods.namespace) && (typeof scope !== 'string' || isLiteral(scope));
  if (isNamed || model.inScope(scope, pods, resource) !== 'unknown') return [];
  const owner = isLiteral(pods.namespace) ? resource : pods.resource;
  if (!owner)
    return [{ cause: `The files do not show where ${pods.id} runs.`, remedy: 'Say so under peers in .jobnet.yaml.' }];
  if (owner === pods.resource && isPodGroup(pods) && pods.hypothetical) {
    const cause = `No file shows in which namespace jobs are made from a ${owner.kind}.`;
    return [{ cause, remedy: 'Add the manifest of such a job.', at: getNameSpan(owner) }];
  }
  const remedy =
    owner.provenance === 'helm' ? "Give the release's namespace under environments in .jobnet.yaml." : RENDER;
  return [{ cause: `The namespace of ${describeResource(owner)} is not known.`, remedy, at: getNameSpan(owner) }];
}

function listDoubtsOfStep(gate: Gate, policy: Policy, rule: PolicyRule | undefined): Doubt[] {
  if (policy.doubt) return [policy.doubt];
  const { model, subject } = gate;
  return [
    ...doubtPods(policy.subject, subject, model),
    ...(rule?.onlyFor ?? []).flatMap((peer) => doubtPeer({ ...gate, other: subject }, policy, peer)),
    ...(rule?.peers ?? []).flatMap((peer) => doubtPeer(gate, policy, peer)),
    ...(rule ? doubtPorts(gate, policy, rule) : []),
  ];
}

function doubtPeer(gate: Gate, policy: Policy, peer: Peer): Doubt[] {
  if (matchPeer(gate, peer) !== 'unknown') return [];
  const own = matchPeer(gate, { ...peer, and: undefined }) === 'unknown' ? doubtOwnPart(gate, policy, peer) : [];
  return [...own, ...(peer.and ?? []).flatMap((part) => doubtPeer(gate, policy, part))];
}

function doubtOwnPart(gate: Gate, policy: Policy, peer: Peer): Doubt[] {
  const { model, other } = gate;
  if (peer.kind === 'unknown') return [peer.doubt];
  if (other.kind === 'pods' && other.hostNetwork) return [doubtHostNetwork(other)];
  const inPolicy = (what: string, remedy: string): Doubt[] => [
    { cause: `${capitalise(describePolicy(policy))} ${what}.`, remedy, at: peer.field.span },
  ];
  switch (peer.kind) {
    case 'pods':
      return other.kind === 'pods' ? doubtPods(peer, other, model) : [];
    case 'addresses':
      return doubtAddresses(gate, peer);
    case 'domains':
      return inPolicy(`names domains, and ${describeUnknownHost(gate)}`, 'Check the connection in a cluster.');
    case 'party':
      return inPolicy(
        `names a part of the cluster that ${other.id} belongs to only in some clusters`,
        'Name it in the rule itself.',
      );
    case 'service':
      return inPolicy('names a Service whose pods the files do not show', 'Add its manifest, or pass --cluster.');
  }
}

function describeUnknownHost(gate: Gate): string {
  const [{ subject, other }, host] = [gate, findHost(gate)];
  if (host !== undefined && isLiteral(host)) return 'one of them is a template';
  return other === INTERNET
    ? `the files do not show which outside host is called by ${describeEndpoint(subject)}`
    : `the files do not show the host name of ${other.id}`;
}

function doubtPods(peer: PodsPeer, pods: Pods, model: Model): Doubt[] {
  const { podSelector, scope, resource, condition } = peer;
  const doubts = doubtNamespace(peer, pods, model);
  if (doubts.length === 0 && model.inScope(scope, pods, resource) === 'unknown') {
    const isUndeclared = model.objects.getNamespaceLabels(pods.namespace, resource).open;
    const remedy = 'Add its manifest, or list them under cluster.namespaces in .jobnet.yaml.';
    const cause = `No file shows the labels of namespace "${pods.namespace}".`;
    doubts.push(isUndeclared ? { cause, remedy, at: peer.field.span } : doubtLabels(peer, pods));
  }
  if (podSelector && matches(podSelector, pods.labels) === 'unknown') {
    if (!podSelector.requirements.every(isSpeltOut)) doubts.push(doubtSelector(peer));
    else doubts.push(isPodGroup(pods) ? doubtLabels(peer, pods) : doubtStandIn(pods));
  }
  if (model.meetsCondition(peer, pods) !== 'unknown') return doubts;
  const stated = listLeaves(condition).flatMap((leaf) => (leaf.test === 'unknown' ? leaf.doubt : []));
  return [...doubts, ...(stated.length > 0 ? stated : [doubtLabels(peer, pods)])];
}

function isSpeltOut({ key, operator, values }: Requirement): boolean {
  return operator !== undefined && [key, ...values].every(isLiteral);
}

/** The doubt about a stand-in's labels. It is the same for all policies, since one answer settles them all. */
function doubtStandIn(pods: Pods): Doubt {
  return { cause: `The files do not show the labels of ${describeEndpoint(pods)}.`, remedy: SHOW_PODS };
}

/** The doubt about a templated selector. It is the same for all the pods that the selector may match. */
function doubtSelector({ resource, field }: PodsPeer): Doubt {
  const cause = `The files do not show whether a selector of ${describeResource(resource)} matches, as it is filled in later.`;
  return { cause, remedy: 'Select by labels that the files spell out.', at: field.span };
}

function doubtLabels({ resource, field }: PodsPeer, pods: Pods): Doubt {
  const cause = `The files do not show whether a selector of ${describeResource(resource)} matches ${describeEndpoint(pods)}.`;
  const remedy = isPodGroup(pods) ? 'Select by labels that the files spell out.' : SHOW_PODS;
  return { cause, remedy, at: field.span };
}

function doubtAddresses({ model, other }: Gate, { blocks, matchesInside, field }: AddressesPeer): Doubt[] {
  const doubt = (cause: string, remedy: string): Doubt[] => [{ cause, remedy, at: field.span }];
  if (other.kind === 'pods') {
    return matchesInside === undefined && inferPlugin(model.objects).matchesPodsByAddress === 'unknown'
      ? doubt(
          'Whether a range of addresses matches a pod depends on the network plugin.',
          'Set cluster.plugin in .jobnet.yaml.',
        )
      : doubt(
          'The addresses of pods are not known.',
          'Set cluster.podCIDRs in .jobnet.yaml, or select the pods by label.',
        );
  }
  if (isOnInternet(other) && blocks.some((block) => PUBLIC.every((range) => measureOverlap(block, range) === 'all')))
    return [];
  if (other.party && blocks.some((block) => other.ranges.every((range) => measureOverlap(block, range) === 'all'))) {
    return doubt(
      `The network plugin may not match ${other.id} by address.`,
      'Name it as the plugin does, in a policy of its kind.',
    );
  }
  const key = other.party === 'api-server' ? 'cluster.apiServer.addresses' : 'destinations';
  const remedy = other.party === 'nodes' ? 'Check the connection in a cluster.' : `Set ${key} in .jobnet.yaml.`;
  return doubt(`The files do not show the addresses of ${other.id}.`, remedy);
}

function doubtPorts(gate: Gate, policy: Policy, { ports, exceptPorts = [] }: PolicyRule): Doubt[] {
  const destination: Endpoint = getDestination(gate);
  return [...ports, ...exceptPorts].flatMap((port) => {
    const { sure, possible } = resolvePort(port, destination);
    if (sure.covers(possible)) return [];
    const isNamed = isLiteral(port.name ?? '');
    const cause = isNamed
      ? `The files do not show which port of ${describeEndpoint(destination)} is named "${port.name ?? ''}".`
      : `A port of ${describePolicy(policy)} is a template.`;
    return { cause, remedy: isNamed ? 'Give the port by its number.' : RENDER, at: port.field.span };
  });
}

function doubtHostNetwork(pods: Pods): Doubt {
  return {
    cause: `Policies apply to ${describeEndpoint(pods)}, on the host network, only with some network plugins.`,
    remedy: 'Check the connection in a cluster.',
    at: pods.resource && getNameSpan(pods.resource),
  };
}

function doubtOrder(steps: readonly DecisionStep[]): Doubt[] {
  const tied = steps.filter(({ isTied, ports }) => isTied && !ports.sure.isEmpty);
  return tied.flatMap(({ policy, action }, at) => {
    const rival = tied
      .slice(at + 1)
      .find(
        (other) =>
          other.action !== action &&
          other.policy !== policy &&
          other.policy.tier.name === policy.tier.name &&
          other.policy.order === policy.order,
      );
    if (!rival) return [];
    const cause = `${capitalise(describePolicy(policy))} and ${describePolicy(rival.policy)} disagree, and either may decide first.`;
    const ordered = [policy, rival.policy].find(({ statesOrder }) => statesOrder);
    const remedy = ordered ? `Give ${describePolicy(ordered)} a different order.` : 'Give them different priorities.';
    return { cause, remedy, at: getNameSpan(policy.resource) };
  });
}
