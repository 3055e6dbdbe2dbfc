import { awaitedListeners, defaultClientFlows } from '../generate/default-clients';
import { PortSet } from '../kubernetes/ports';
import type { Fix } from '../manifests/edits/edit';
import { describeResource, identityOf, nameSpan } from '../manifests/resource';
import type { Listener, PodGroup } from '../model/endpoints';
import { describeEndpoint } from '../model/flows';
import type { Model } from '../model/model';
import type { NetworkPolicy, PolicyRule } from '../model/policies/policy';
import { possibleBlockadesOf } from '../reachability/blockades';
import { isolatingPolicies } from '../reachability/evaluate';
import { resolvePort } from '../reachability/matching';
import { minBy } from '../util/collections';
import { listed } from '../util/words';
import { admissionFixes } from './support/admit';
import { generality } from './support/blockade-text';
import { blockedFlowRule, unlessPartlyOpen } from './support/blocked-flow';
import type { Report, Rule } from './support/rule';

export const clientPortBlocked: Rule = {
  ...blockedFlowRule({
    id: 'client-port-blocked',
    kind: 'client',
    about: ({ from, resource, ports }) => `${from.id} ${identityOf(resource)} ${String(ports)}`,
    fixTitle: ({ flow }) => `Add the client ${String(flow.ports)} for ${describeEndpoint(flow.from)}`,
    refine: unlessPartlyOpen,
  }),
  check: ({ prediction }, model) => (prediction.pods ?? []).flatMap((group) => closedToAll(group, model) ?? []),
};

/** A job that admits no outsider may be closed on purpose, so this is only worth a note. */
function closedToAll(group: PodGroup, model: Model): Report | undefined {
  const listeners = awaitedListeners(group);
  if (listeners.length === 0) return undefined;
  const policies = model.policiesOn(group);
  const isolating = isolatingPolicies({ policies, direction: 'ingress' });
  const policy = minBy(isolating, generality);
  if (!policy || policies.some(({ kind }) => kind !== 'network')) return undefined;
  const outside = group.listeners.filter(({ purpose }) => purpose === 'client' || purpose === 'serving');
  const ports = PortSet.union(outside.map(({ port }) => PortSet.of(port)));
  const isOpen = isolating.some((each) =>
    each.ingress?.rules.some((rule) => admitsOutsider(each, rule, group, ports, model)),
  );
  const hasClients = model.flowsAt(group.resource).some(({ need, to }) => need.kind === 'client' && to === group);
  if (isOpen || hasClients || model.governs(policy, group) !== 'yes') return undefined;

  const name = nameSpan(group.resource);
  const cause = policy.ingress?.cause.span ?? name;
  const names = listeners.map((listener) => `${listener.name} (${listener.port})`);
  return {
    severity: 'info',
    message: `Nothing outside ${describeResource(group.resource)} can reach ${listed(names, 'or')}. If it has clients, they are locked out.`,
    at: policy.podSelector.requirements.length > 0 ? cause : name,
    about: group.id,
    related: [
      { at: name, message: 'These ports are how clients use it.' },
      { at: cause, message: 'This isolates its pods.' },
    ],
    *fixes() {
      for (const listener of listeners) yield* openToDefaultClients(group, listener, model);
    },
  };
}

function admitsOutsider(
  policy: NetworkPolicy,
  rule: PolicyRule,
  group: PodGroup,
  ports: PortSet,
  model: Model,
): boolean {
  if (rule.ports.length > 0 && !rule.ports.some((port) => resolvePort(port, group).possible.overlaps(ports)))
    return false;
  return (
    rule.peers.length === 0 ||
    rule.peers.some(({ podSelector, namespaceSelector }) => {
      if (namespaceSelector ?? !podSelector?.requirements.length) return true;
      const admitted = model.podsSelected({ resource: policy.resource, podSelector, scope: policy.namespace });
      // Labels that match nothing here may well be those of a client elsewhere.
      return admitted.length === 0 || admitted.some(({ resource }) => resource !== group.resource);
    })
  );
}

function openToDefaultClients(group: PodGroup, listener: Listener, model: Model): Iterable<Fix> {
  const flows = defaultClientFlows(group, [listener], model);
  const title = `Add the client port ${listener.port} for ${listed(flows.map(({ from }) => from.id))}`;
  const gates = flows.flatMap((flow) => possibleBlockadesOf(model, flow));
  return admissionFixes(title, gates, model);
}
