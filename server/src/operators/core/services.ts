import { PortSet } from '../../kubernetes/ports';
import { nameSpan } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { scraper } from '../../model/platform';
import { readService, targetPortOn, type Service, type ServicePort } from '../../model/services';
import type { Adapter } from '../system';

const SCRAPING: Need = {
  kind: 'metrics',
  severity: 'warning',
  reason: 'Monitoring scrapes the metrics port.',
  consequence: 'no metrics are collected',
};

export const predictService: Adapter = (resource) => {
  const service = readService(resource);
  const { selector: podSelector, namespace: scope } = service;
  return {
    services: [service],
    selections: podSelector ? [{ resource, podSelector, scope, use: 'service' }] : [],
    flows: (model) => metricsFlows(service, model),
  };
};

export interface Backend {
  readonly group: PodGroup;
  readonly ports: PortSet;
  readonly port: number;
}

/** Where packets to one port of a Service arrive. */
export function backendsAt(service: Service, servicePort: ServicePort, model: Model): Backend[] {
  return model.backendsOf(service).flatMap((group) => {
    const port = targetPortOn(group, servicePort);
    return port === undefined ? [] : [{ group, port, ports: PortSet.of(port, servicePort.protocol) }];
  });
}

/** Someone who writes a Service with a metrics port means it to be scraped. */
function metricsFlows(service: Service, model: Model): Flow[] {
  const { resource } = service;
  return service.ports
    .filter(({ name, target }) => /metrics/.test(`${name ?? ''} ${target}`))
    .flatMap((servicePort) =>
      backendsAt(service, servicePort, model).map(({ group, ports }) => ({
        from: scraper(model.config),
        to: group,
        ports,
        need: SCRAPING,
        resource,
        evidence: servicePort.field?.span ?? nameSpan(resource),
      })),
    );
}
