import { suggestAdmissionFixes } from '../checking/blocked-flows/admit';
import { defineBlockedFlowRule, dropIfPartlyOpen } from '../checking/blocked-flows/blocked-flow-rule';
import { rateGenerality } from '../checking/blocked-flows/wording';
import { findRulesListing, isOpenToNobody } from '../checking/ports/listed-ports';
import type { Report, Rule } from '../checking/rule';
import { listAwaitedListeners, listDefaultClientFlows } from '../generate/demands/default-clients';
import { PortSet } from '../kubernetes/ports';
import type { Fix } from '../manifests/edits/edit';
import { describeResource, getIdentity, getNameSpan } from '../manifests/resource';
import { isPodGroup, type Endpoint, type Listener, type PodGroup } from '../model/endpoints';
import { describeEndpoint, type Connection } from '../model/flows';
import type { Model } from '../model/model';
import { makeAddress, makeConfiguredPods } from '../model/platform';
import { computeListenerPorts, describeListener, servesOutsiders } from '../model/ports';
import { listAllowingRules, takesAllPods, type PolicyRule } from '../policy/policy';
import { findPossibleBlockades, type Blockade } from '../reachability/blockades';
import { listIsolatingPolicies } from '../reachability/evaluate';
import { resolvePort } from '../reachability/matching';
import { minBy } from '../util/collections';
import { formatList } from '../util/words';

export const clientPortBlocked: Rule = {
  ...defineBlockedFlowRule({
    id: 'client-port-blocked',
    kind: 'client',
    about: ({ from, resource, ports }) => `${from.id} ${getIdentity(resource)} ${String(ports)}`,
    fixTitle: ({ flow }) => makeTitle(flow.ports, describeEndpoint(flow.from)),
    moreFixes: suggestWiderFixes,
    refine: (report, blockades, model) =>
      blockades.some((blockade) => isNodePortForgotten(blockade, model))
        ? { ...report, severity: 'warning' }
        : dropIfPartlyOpen(report, blockades),
  }),
  concerns: 'pods',
  check: ({ prediction }, model) => (prediction.pods ?? []).flatMap((group) => reportClosedToAll(group, model) ?? []),
};

/**
 * Whether a NodePort looks forgotten. A rule that lists the port for other peers shows that it was closed on purpose.
 */
function isNodePortForgotten({ flow }: Blockade, model: Model): boolean {
  const { from, to, ports, need, resource } = flow;
  if (!need.isInferred || need.severity !== 'info' || from.kind !== 'address' || !isPodGroup(to)) return false;
  if (findRulesListing(ports, to, model).length > 0) return false;
  const siblings = model.listFlowsAt(to.resource).filter((other) => other.resource === resource && other.from === from);
  return isOpenToNobody(ports, to, model) || siblings.some((other) => findPossibleBlockades(model, other).length === 0);
}

/** Fixes that open a client port more widely. It is only opened to anyone when it checks who is calling. */
function* suggestWiderFixes(blockades: readonly Blockade[], model: Model): Iterable<Fix> {
  const inbound = blockades.filter(({ gate }) => gate.direction === 'ingress');
  const [first] = inbound;
  if (!first) return;
  const { from, to, ports } = first.flow;
  const admitting = (who: string, clients: Endpoint, besides: readonly Blockade[] = []): Iterable<Fix> => {
    const widened = blockades.map((blockade) =>
      inbound.includes(blockade)
        ? { ...blockade, flow: { ...blockade.flow, from: clients, admitAs: undefined } }
        : blockade,
    );
    const title = makeTitle(ports, who);
    // These fixes are wide enough without the form that opens the port on other pods too.
    return [...suggestAdmissionFixes(title, [...besides, ...widened], model)].filter((fix) => fix.title === title);
  };
  if (isPodGroup(from)) {
    const neighbours = makeConfiguredPods({}, from.namespace);
    yield* admitting(neighbours.id, neighbours);
    if (isPodGroup(to) && to.namespace !== from.namespace) {
      // The job's own namespace does not take in this client, which keeps its own rule.
      const own = makeConfiguredPods({}, to.namespace);
      yield* admitting(`${describeEndpoint(from)} and ${own.id}`, own, inbound);
    }
  }
  if (inbound.every(({ flow }) => isAuthenticated(flow))) yield* admitting('anyone', makeAddress('anyone'));
}

function makeTitle(ports: PortSet, who: string): string {
  return ports.covers(PortSet.ALL_TCP) ? `Open all ports to ${who}` : `Add the client ${String(ports)} for ${who}`;
}

function isAuthenticated({ to, ports }: Connection): boolean {
  const listeners = isPodGroup(to) ? to.listeners.filter(({ authenticated }) => authenticated) : [];
  return computeListenerPorts(listeners).covers(ports);
}

/** A note on a job that admits no outsider. It is no more than that, since the job may be closed on purpose. */
function reportClosedToAll(group: PodGroup, model: Model): Report | undefined {
  const listeners = listAwaitedListeners(group).filter(({ purpose }) => purpose === 'client');
  // Most network plugins do not isolate pods on the host network.
  if (listeners.length === 0 || group.hostNetwork) return undefined;
  const policies = model.listPoliciesOn(group);
  const isolating = listIsolatingPolicies({ policies, direction: 'ingress' });
  const policy = minBy(isolating, rateGenerality);
  if (!policy || policies.some(({ doubt }) => doubt)) return undefined;
  const ports = computeListenerPorts(group.listeners.filter(servesOutsiders));
  const isOpen = policies.some((each) =>
    listAllowingRules(each, 'ingress').some((rule) => admitsOutsider(rule, group, ports, model)),
  );
  // Where an outsider is known, its own flow says what is wrong.
  const isCalled = model
    .listFlowsAt(group.resource)
    .some(({ need, to }) => ['client', 'operator'].includes(need.kind) && to === group);
  if (isOpen || isCalled || model.governs(policy, group) !== 'yes') return undefined;

  const name = getNameSpan(group.resource);
  const cause = policy.ingress?.cause.span ?? name;
  const names = listeners.map(describeListener);
  return {
    severity: 'info',
    message: `Nothing outside ${describeResource(group.resource)} can reach ${formatList(names, 'or')}. If it has clients, they are locked out.`,
    at: takesAllPods(policy.subject) ? name : cause,
    about: group.id,
    related: [
      { at: name, message: 'These ports are how clients use it.' },
      { at: cause, message: 'This isolates its pods.' },
    ],
    *fixes() {
      for (const listener of listeners) yield* suggestOpeningToDefaultClients(group, listener, model);
    },
  };
}

function admitsOutsider(rule: PolicyRule, group: PodGroup, ports: PortSet, model: Model): boolean {
  if (rule.ports.length > 0 && !rule.ports.some((port) => resolvePort(port, group).possible.overlaps(ports)))
    return false;
  return (
    rule.peers.length === 0 ||
    rule.peers.some((peer) => {
      if (peer.kind !== 'pods' || typeof peer.scope !== 'string' || takesAllPods(peer)) return true;
      // Labels that match nothing here may well be those of a client elsewhere.
      return !model.selectsSome(peer) || model.selectsSome(peer, ({ resource }) => resource !== group.resource);
    })
  );
}

function* suggestOpeningToDefaultClients(group: PodGroup, listener: Listener, model: Model): Iterable<Fix> {
  const flows = listDefaultClientFlows(group, [listener], model);
  const title = `Add the client port ${listener.port} for ${formatList(flows.map(({ from }) => from.id))}`;
  const gates = flows.flatMap((flow) => findPossibleBlockades(model, flow));
  yield* suggestAdmissionFixes(title, gates, model);
  yield* suggestWiderFixes(gates, model);
}
