/** Which pods a Service hands its traffic to. */
import { PortSet } from '../kubernetes/ports';
import type { PodGroup } from '../model/endpoints';
import type { Need } from '../model/flows';
import type { Model } from '../model/model';
import { servesOutsiders } from '../model/ports';
import { findTargetPortOn, type Service, type ServicePort } from '../model/services';

export interface Backend {
  readonly group: PodGroup;
  readonly ports: PortSet;
  readonly port: number;
}

/** Where packets to one port of a Service arrive. */
export function listBackendsAt(service: Service, servicePort: ServicePort, model: Model): Backend[] {
  return model.listBackends(service).flatMap((group) => {
    const port = findTargetPortOn(group, servicePort);
    return port === undefined ? [] : [{ group, port, ports: PortSet.of(port, servicePort.protocol) }];
  });
}

/** The backends that listen for outsiders on a port. If none is known to, the Service is taken at its word. */
export function listExposedBackends(service: Service, servicePort: ServicePort, model: Model): Backend[] {
  const backends = listBackendsAt(service, servicePort, model).filter(({ group }) => !group.identity.incidental);
  const listening = backends.filter(({ group, port }) => group.listeners.some((listener) => listener.port === port));
  if (listening.length === 0) return backends;
  return listening.filter((backend) => isOfJob(backend.group, model) || awaitsOutsiders(backend));
}

export function awaitsOutsiders({ group, port }: Backend): boolean {
  return group.listeners.some((each) => each.port === port && servesOutsiders(each));
}

/** The need of traffic from outside. `entrance` is what it comes through, as in `Ingress "llm"`. */
export function makeExposureNeed(entrance: string, reason: string): Need {
  return { kind: 'client', severity: 'warning', reason, consequence: `requests through ${entrance} time out` };
}

export function isOfJob({ resource }: PodGroup, model: Model): boolean {
  return model.findPrediction(resource)?.isJob === true;
}
