import { PortSet } from '../../kubernetes/ports';
import { getNameSpan } from '../../manifests/resource';
import type { Listener, Listening, PodGroup } from '../../model/endpoints';
import type { Demand, Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { makeConfiguredPods } from '../../model/platform';

/** The flows to assume for a job that awaits clients when the workspace shows none: as configured, or its namespace. */
export function listDefaultClientFlows(group: PodGroup, listeners: readonly Listener[], model: Model): Flow[] {
  const { resource, namespace } = group;
  const clients = (model.config.peers?.clients ?? [{}]).map((peer) => makeConfiguredPods(peer, namespace));
  return listeners.flatMap(({ name, port }) => {
    const reason = `Clients connect to ${name}.`;
    const need = { kind: 'client', severity: 'info', reason, consequence: 'no client can connect' } as const;
    return clients.map((from) => ({
      from,
      to: group,
      ports: PortSet.of(port),
      need,
      resource,
      evidence: getNameSpan(resource),
    }));
  });
}

export function listAwaitedListeners({ listeners }: Listening): Listener[] {
  return listeners.filter(({ awaitsClients }) => awaitsClients);
}

/** The awaited listeners of each purpose that has no known client. A user of a dashboard says nothing about serving. */
export function listUnattendedListeners(group: Listening, flows: readonly Demand[]): Listener[] {
  const called = flows.filter(({ need, to }) => need.kind === 'client' && !need.isInferred && to === group);
  const attended = group.listeners.filter(({ port }) => called.some(({ ports }) => ports.has(port)));
  return listAwaitedListeners(group).filter(({ purpose }) => attended.every((other) => other.purpose !== purpose));
}
