import { nameSpan, type Resource } from '../../manifests/resource';
import { doubtsAbout } from '../../manifests/unknown';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import type { Objects } from '../../model/objects';
import { isForMetrics, readService, UDP_SERVICE, unknownServicePorts, type Service } from '../../model/services';
import { backendsAt } from '../../traffic/backends';
import { scrapeFlows } from '../prometheus/scraping';
import type { Adapter } from '../system';

export function declareService({ kind, root }: Resource, { signs }: Objects): void {
  const ports = kind === 'Service' ? root.get('spec', 'ports').items() : undefined;
  if (ports?.some((port) => port.get('protocol').text() === 'UDP')) signs.add(UDP_SERVICE);
}

export const predictService: Adapter = (resource) => {
  const service = readService(resource);
  const { selector: podSelector, namespace: scope } = service;
  return {
    services: [service],
    selections: podSelector ? [{ resource, podSelector, scope, use: 'service' }] : [],
    doubts: doubtsAbout(unknownServicePorts(resource.root.get('spec', 'ports')), resource),
    flows: (model) => metricsFlows(service, model),
  };
};

/** Someone who writes a Service with a metrics port means it to be scraped. */
function metricsFlows(service: Service, model: Model): Flow[] {
  const { resource, ports } = service;
  return ports
    .filter((port) => isForMetrics(service, port))
    .flatMap((port) =>
      backendsAt(service, port, model).flatMap((backend) =>
        scrapeFlows(resource, backend.group, backend.ports, port.field?.span ?? nameSpan(resource), model),
      ),
    );
}
