/** Compares where Services, monitors and webhooks send their traffic before and after an edit. */
import { describeResource } from '../../manifests/resource';
import { describeEndpoint } from '../../model/flows';
import { serializeMeaning } from '../../model/meaning';
import type { Model, Subject } from '../../model/model';
import type { Service } from '../../model/services';
import { formatList } from '../../util/words';
import type { Cost, Observation } from './cost';
import { isOnBothSides, type Revision } from './revision';

export function observeRoutes({ environment: { model }, subjects, relabelled }: Revision): Observation {
  const rerouted = subjects
    .filter(isOnBothSides)
    .filter(({ before, after }) => serializeRoutes(before) !== serializeRoutes(after))
    .map(({ after }) => describeRerouting(after, model));
  const moved = relabelled.flatMap(({ before, after }) => {
    const [was, is] = [model.listServices(before), model.listServices(after)];
    const onlyIn = (ours: readonly Service[], theirs: readonly Service[]): string[] =>
      ours.filter((service) => !service.derived && !theirs.includes(service)).map(({ name }) => `Service "${name}"`);
    return [
      ...onlyIn(is, was).map((service) => `sends the traffic of ${service} to ${describeEndpoint(after)}`),
      ...onlyIn(was, is).map((service) => `takes ${describeEndpoint(after)} out of ${service}`),
    ];
  });
  return () => [...rerouted, ...moved].map((text): Cost => ({ kind: 'redirects', text }));
}

function serializeRoutes({
  prediction: { services = [], selections, serviceSelection, webhooks = [] },
}: Subject): string {
  const written = services.filter(({ derived }) => !derived);
  return serializeMeaning([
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
  const backends = services.flatMap((service) => model.listBackends(service)).map(describeEndpoint);
  const name = describeResource(resource);
  return backends.length > 0 ? `sends the traffic of ${name} to ${formatList(backends)}` : `changes what ${name} calls`;
}
