import { PortSet } from '../../kubernetes/ports';
import { nameSpan } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { isUnguarded } from '../../model/ports';
import { targetPortOn } from '../../model/services';
import { resolvePort } from '../../reachability/matching';
import { capitalised } from '../../util/words';
import { bullets, code, link, md, paragraphs, type Markdown } from '../markdown';
import { destinationsOf, ruleAt } from '../policy-rules';
import { isAt, subjectsAt, type Place } from '../view';

/** The ports of one group that the text under the cursor stands for. */
interface Arrival {
  readonly group: PodGroup;
  readonly ports: PortSet;
}

/** What listens on the port of a rule, a Service or a container. */
export function portHover(place: Place): Markdown | undefined {
  const arrivals = policyPortAt(place) ?? servicePortAt(place) ?? containerPortAt(place);
  if (!arrivals) return undefined;
  if (arrivals.length === 0) return md`This port leads to no pod group in this workspace.`;
  const used = arrivals
    .map((arrival) => ({ group: arrival.group, lines: usesOf(arrival, place.model) }))
    .filter(({ lines }) => lines.length > 0);
  if (used.length === 0) return md`Nothing is known to listen here. A container need not declare the ports it uses.`;
  return paragraphs(
    md`**Listening here**`,
    bullets(used, ({ group, lines }) => [link(group.id, nameSpan(group.resource)), ...lines]),
  );
}

function policyPortAt(place: Place): Arrival[] | undefined {
  const placed = ruleAt(place);
  const port = placed?.rule.ports.find(({ field }) => isAt(place, field.fullSpan));
  if (!placed || !port) return undefined;
  return destinationsOf(placed, place.model).map((group) => ({
    group,
    ports: group.ports ? resolvePort(port, group).possible : port.numbers,
  }));
}

function servicePortAt(place: Place): Arrival[] | undefined {
  for (const service of subjectsAt(place).flatMap(({ prediction }) => prediction.services ?? [])) {
    const port = service.ports.find(({ field }) => field && isAt(place, field.fullSpan));
    if (!port) continue;
    return place.model.backendsOf(service).map((group) => {
      const target = targetPortOn(group, port);
      return { group, ports: target === undefined ? PortSet.NONE : PortSet.of(target, port.protocol) };
    });
  }
  return undefined;
}

function containerPortAt(place: Place): Arrival[] | undefined {
  const arrivals = subjectsAt(place)
    .flatMap(({ prediction }) => prediction.pods ?? [])
    .flatMap((group) =>
      (group.ports ?? [])
        .filter(({ field }) => field && isAt(place, field.fullSpan))
        .map(({ port, protocol }) => ({ group, ports: PortSet.of(port, protocol) })),
    );
  return arrivals.length > 0 ? arrivals : undefined;
}

function usesOf({ group, ports }: Arrival, model: Model): Markdown[] {
  const listeners = group.listeners
    .filter(({ port }) => ports.has(port))
    .map((listener) => {
      const risk = isUnguarded(listener) ? ', which runs code for whoever connects' : '';
      return md`${capitalised(listener.name)} on ${listener.port}${risk}`;
    });
  const declared = (group.ports ?? [])
    .filter(({ port, protocol }) => ports.has(port, protocol))
    .map(({ name, port, protocol, field }) => {
      const text = link(`Container port ${port}/${protocol}`, field?.span);
      return name === undefined ? text : md`${text}, named ${code(name)}`;
    });
  const services = model.servicesOf(group).flatMap((service) =>
    service.ports.flatMap((servicePort) => {
      const { port, protocol, field } = servicePort;
      const target = targetPortOn(group, servicePort);
      if (target === undefined || !(ports.has(target, protocol) || ports.has(port, protocol))) return [];
      const name = link(`Service "${service.name}"`, field?.span ?? nameSpan(service.resource));
      if (ports.has(target, protocol)) return [md`${name} leads here from its port ${port}`];
      return [md`${name} has port ${port}, but its packets arrive on ${target}`];
    }),
  );
  return [...listeners, ...declared, ...services];
}
