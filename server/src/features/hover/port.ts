import { PortSet } from '../../kubernetes/ports';
import { getNameSpan } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { isUnguarded } from '../../model/ports';
import { findTargetPortOn } from '../../model/services';
import { resolvePort } from '../../reachability/matching';
import { capitalise } from '../../util/words';
import { code, joinParagraphs, md, renderBullets, renderLink, type Markdown } from '../markdown';
import { findRuleAt, listRuleDestinations } from '../selectors/policy-rules';
import { isAt, listSubjectsAt, type CursorPlace } from '../view';

/** The ports of one group that the text under the cursor stands for. */
interface Arrival {
  readonly group: PodGroup;
  readonly ports: PortSet;
}

/** What listens on the port of a rule, a Service or a container. */
export function findPortHover(place: CursorPlace): Markdown | undefined {
  const arrivals = listPolicyPortArrivals(place) ?? listServicePortArrivals(place) ?? listContainerPortArrivals(place);
  if (!arrivals) return undefined;
  if (arrivals.length === 0) return md`This port leads to no pod group in this workspace.`;
  const used = arrivals
    .map((arrival) => ({ group: arrival.group, lines: renderUses(arrival, place.model) }))
    .filter(({ lines }) => lines.length > 0);
  if (used.length === 0) return md`Nothing is known to listen here. A container need not declare the ports it uses.`;
  return joinParagraphs(
    md`**Listening here**`,
    renderBullets(used, ({ group, lines }) => [renderLink(group.id, getNameSpan(group.resource)), ...lines]),
  );
}

function listPolicyPortArrivals(place: CursorPlace): Arrival[] | undefined {
  const placed = findRuleAt(place);
  const port = placed?.rule.ports.find(({ field }) => isAt(place, field.fullSpan));
  if (!placed || !port) return undefined;
  return listRuleDestinations(placed, place.model).map((group) => ({
    group,
    ports: group.ports ? resolvePort(port, group).possible : port.numbers,
  }));
}

function listServicePortArrivals(place: CursorPlace): Arrival[] | undefined {
  for (const service of listSubjectsAt(place).flatMap(({ prediction }) => prediction.services ?? [])) {
    const port = service.ports.find(({ field }) => field && isAt(place, field.fullSpan));
    if (!port) continue;
    return place.model.listBackends(service).map((group) => {
      const target = findTargetPortOn(group, port);
      return { group, ports: target === undefined ? PortSet.NONE : PortSet.of(target, port.protocol) };
    });
  }
  return undefined;
}

function listContainerPortArrivals(place: CursorPlace): Arrival[] | undefined {
  const arrivals = listSubjectsAt(place)
    .flatMap(({ prediction }) => prediction.pods ?? [])
    .flatMap((group) =>
      (group.ports ?? [])
        .filter(({ field }) => field && isAt(place, field.fullSpan))
        .map(({ port, protocol }) => ({ group, ports: PortSet.of(port, protocol) })),
    );
  return arrivals.length > 0 ? arrivals : undefined;
}

function renderUses({ group, ports }: Arrival, model: Model): Markdown[] {
  const listeners = group.listeners
    .filter(({ port }) => ports.has(port))
    .map((listener) => {
      const risk = isUnguarded(listener) ? ', which runs code for whoever connects' : '';
      return md`${capitalise(listener.name)} on ${listener.port}${risk}`;
    });
  const declared = (group.ports ?? [])
    .filter(({ port, protocol }) => ports.has(port, protocol))
    .map(({ name, port, protocol, field }) => {
      const text = renderLink(`Container port ${port}/${protocol}`, field?.span);
      return name === undefined ? text : md`${text}, named ${code(name)}`;
    });
  const services = model.listServices(group).flatMap((service) =>
    service.ports.flatMap((servicePort) => {
      const { port, protocol, field } = servicePort;
      const target = findTargetPortOn(group, servicePort);
      if (target === undefined || !(ports.has(target, protocol) || ports.has(port, protocol))) return [];
      const name = renderLink(`Service "${service.name}"`, field?.span ?? getNameSpan(service.resource));
      if (ports.has(target, protocol)) return [md`${name} leads here from its port ${port}`];
      return [md`${name} has port ${port}, but its packets arrive on ${target}`];
    }),
  );
  return [...listeners, ...declared, ...services];
}
