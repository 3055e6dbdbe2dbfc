/** A Service is written to be called. Where the workspace shows no caller, it is taken to serve its namespace. */
import type { Choices } from '../../config/generate';
import type { PodPeer } from '../../config/values';
import { PortSet } from '../../kubernetes/ports';
import { isPodGroup, type Listening, type PodGroup } from '../../model/endpoints';
import { assumeNeed, type Demand } from '../../model/flows';
import type { Model } from '../../model/model';
import { makeConfiguredPods } from '../../model/platform';
import { isUnguarded, servesOutsiders } from '../../model/ports';
import { findTargetPortOn, isForMetrics, type Service } from '../../model/services';
import { isOfJob } from '../../traffic/backends';
import { groupBy } from '../../util/collections';
import { makeEndKey, type Scope } from '../scope';

/** One port of the pods behind a Service. */
export interface ServedPort {
  readonly service: Service;
  readonly to: PodGroup;
  readonly ports: PortSet;
  readonly isCalled: boolean;
}

export function listServiceClientDemands(scope: Scope, { clients }: Choices, model: Model): Demand[] {
  return findServedPorts(scope, model).flatMap(({ service, to, ports, isCalled }) => {
    const configured = listConfiguredClients(to, model);
    const isShared = clients ? clients !== 'known' : !isCalled && !configured;
    const admit = (from: Demand['from'], who: string): Demand => ({
      from,
      to,
      ports,
      need: assumeNeed('client', `${who} may use Service "${service.name}".`),
    });
    return [
      ...(isShared
        ? [admit(scope.everyPod ?? makeConfiguredPods({}, to.namespace), 'Every pod in the namespace')]
        : []),
      ...(configured ?? []).map((peer) => admit(makeConfiguredPods(peer, to.namespace), 'The configured clients')),
    ];
  });
}

export function findServedPorts(scope: Scope, model: Model): ServedPort[] {
  return scope.subjects.filter(isPodGroup).flatMap((to) => {
    if (to.identity.incidental) return [];
    const callers = listDemandsTo(to, scope).filter(({ from, need }) => {
      const isOwn = isPodGroup(from) && from.resource === to.resource;
      // A job's call to its own Service is its rendezvous. A server that calls its own still has other clients.
      if (isOwn) return need.kind === 'service' && (to.runsToCompletion || isOfJob(to, model));
      return need.kind !== 'metrics' && !need.isInferred;
    });
    return findClientServices(to, model).flatMap((service) =>
      service.ports.flatMap((servicePort) => {
        const port = findTargetPortOn(to, servicePort);
        if (port === undefined || isForMetrics(service, servicePort) || !isForCallers(port, to, service)) return [];
        const ports = PortSet.of(port, servicePort.protocol);
        const own = callers.filter((demand) => demand.ports.covers(ports));
        return own.some(({ need }) => need.kind === 'webhook') ? [] : { service, to, ports, isCalled: own.length > 0 };
      }),
    );
  });
}

/** The configured clients of a group. `peers.clients` is about jobs, and says nothing about other workloads. */
export function listConfiguredClients(group: PodGroup, model: Model): readonly PodPeer[] | undefined {
  return isOfJob(group, model) ? model.config.peers?.clients : undefined;
}

/** The Services through which clients call a group. A headless one only counts for servers that have no other. */
function findClientServices(group: PodGroup, model: Model): Service[] {
  const isJob = isOfJob(group, model);
  const services = model
    .listServices(group)
    .filter((service) => !(service.derived && isJob) && model.listBackends(service).includes(group));
  const balanced = services.filter(({ headless }) => !headless);
  const hasOther = balanced.some((service) => service.ports.some((port) => !isForMetrics(service, port)));
  return isJob || group.runsToCompletion || hasOther ? balanced : services;
}

/**
 * Whether a port is for a Service's callers. A known listener decides; clients that a job awaits have their own rules.
 */
function isForCallers(port: number, { listeners }: PodGroup, { derived }: Service): boolean {
  const listener = listeners.find((each) => each.port === port);
  return listener ? servesOutsiders(listener) && !isUnguarded(listener) && !listener.awaitsClients : !derived;
}

const demandsByDestination = new WeakMap<readonly Demand[], ReadonlyMap<string, readonly Demand[]>>();

/** The demands to some pods in any view, since a port that has a user in one environment needs no assumed ones. */
export function listDemandsTo(pods: Listening, { demands, sharedDemands = demands }: Scope): readonly Demand[] {
  const index = demandsByDestination.get(sharedDemands) ?? groupBy(sharedDemands, ({ to }) => makeEndKey(to));
  demandsByDestination.set(sharedDemands, index);
  return index.get(makeEndKey(pods))?.map((demand) => ({ ...demand, to: pods })) ?? [];
}
