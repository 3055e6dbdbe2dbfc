/** Compares where Services, monitors and webhooks send their traffic before and after an edit. */
import { describeResource } from '../../manifests/resource';
import { describeEndpoint } from '../../model/flows';
import { meaningOf } from '../../model/meaning';
import type { Model, Subject } from '../../model/model';
import type { Service } from '../../model/services';
import { listed } from '../../util/words';
import type { Cost, Observation } from './cost';
import { isOnBothSides, type Revision } from './revision';

export function observeRoutes({ environment: { model }, subjects, relabelled }: Revision): Observation {
  const rerouted = subjects
    .filter(isOnBothSides)
    .filter(({ before, after }) => routesOf(before) !== routesOf(after))
    .map(({ after }) => describeRerouting(after, model));
  const moved = relabelled.flatMap(({ before, after }) => {
    const [was, is] = [model.servicesOf(before), model.servicesOf(after)];
    const onlyIn = (ours: readonly Service[], theirs: readonly Service[]): string[] =>
      ours.filter((service) => !service.derived && !theirs.includes(service)).map(({ name }) => `Service "${name}"`);
    return [
      ...onlyIn(is, was).map((service) => `sends the traffic of ${service} to ${describeEndpoint(after)}`),
      ...onlyIn(was, is).map((service) => `takes ${describeEndpoint(after)} out of ${service}`),
    ];
  });
  return () => [...rerouted, ...moved].map((text): Cost => ({ kind: 'redirects', text }));
}

function routesOf({ prediction: { services = [], selections, serviceSelection, webhooks = [] } }: Subject): string {
  const written = services.filter(({ derived }) => !derived);
  return meaningOf([
    written.map(({ selector, ports }) => [
      selector,
      ports.map(({ port, protocol, target }) => [port, protocol, target]),
    ]),
    selections,
    serviceSelection,
    webhooks.flatMap(({ service, registration }) => (registration ? [] : (service ?? []))),
  ]);
}

function describeRerouting({ resource, prediction: { services = [] } }: Subject, model: Model): string {
  const backends = services.flatMap((service) => model.backendsOf(service)).map(describeEndpoint);
  const name = describeResource(resource);
  return backends.length > 0 ? `sends the traffic of ${name} to ${listed(backends)}` : `changes what ${name} calls`;
}
