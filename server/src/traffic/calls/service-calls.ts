import { isPort, PortSet } from '../../kubernetes/ports';
import type { PodGroup } from '../../model/endpoints';
import { describeEndpoint, type Flow, type Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { servesOutsiders } from '../../model/ports';
import type { Service } from '../../model/services';
import { groupBy } from '../../util/collections';
import { capitalise } from '../../util/words';
import { listBackendsAt, type Backend } from '../backends';
import { listHostReferences, type HostReference } from '../hosts/host-references';
import { predictOutsideServiceCalls } from './outside-services';

const SCHEME_PORTS = new Map([
  ['http', 80],
  ['ws', 80],
  ['https', 443],
  ['wss', 443],
  ['redis', 6379],
  ['rediss', 6379],
  ['postgres', 5432],
  ['postgresql', 5432],
  ['mysql', 3306],
  ['mongodb', 27017],
  ['amqp', 5672],
]);

export function findUsualPort(scheme: string | undefined): number | undefined {
  return SCHEME_PORTS.get(scheme ?? '');
}

/** The flows from a pod group to the Services that its environment and arguments name. */
export function predictServiceCalls(from: PodGroup, model: Model): Flow[] {
  return from.containers
    .flatMap((container) => listHostReferences(container, from.resource, model.objects))
    .flatMap((reference) => predictCallsToHost(reference, from, model));
}

/** The flows behind the name of a Service, whether or not the workspace holds it. */
export function predictCallsToHost(reference: HostReference, from: PodGroup, model: Model): Flow[] {
  if (findServiceNamed(reference.host, from, model)) return predictCallsToService(reference, from, model);
  return predictOutsideServiceCalls(
    { ...reference, port: reference.port ?? findUsualPort(reference.scheme) },
    from,
    model,
  );
}

/** The flows behind one host name, or none if it is not a Service of the workspace. */
export function predictCallsToService(reference: HostReference, from: PodGroup, model: Model): Flow[] {
  const service = findServiceNamed(reference.host, from, model);
  if (!service) return [];
  const backends = groupBy(listBackendsCalled(service, reference, model), ({ group }) => group);
  return [...backends].flatMap(([to, found]) => {
    if (to === from && !from.replicated) return [];
    const ports = PortSet.union(found.map((backend) => backend.ports));
    const need = makeNeed(from, to, ports, service);
    return [
      { from, to, ports, need, resource: from.resource, evidence: reference.field.span, anyPort: found.length > 1 },
    ];
  });
}

/** Resolves `name`, `name.namespace`, `name.namespace.svc…`, and each of those behind the name of one pod. */
export function findServiceNamed(host: string, { resource, namespace }: PodGroup, model: Model): Service | undefined {
  const labels = host.replace(/\.svc(\..*)?$/, '').split('.');
  const find = ([name = '', where = namespace, ...rest]: string[]): Service | undefined =>
    rest.length === 0 ? model.service(resource, where, name) : undefined;
  const behindPod = labels.length > 1 ? find(labels.slice(1)) : undefined;
  return find(labels) ?? (behindPod?.headless ? behindPod : undefined);
}

/** The groups that a host name leads to. `db-0.peers` leads to one StatefulSet, whatever else the Service selects. */
function listGroupsBehind(service: Service, host: string, model: Model): readonly PodGroup[] {
  const groups = model.listBackends(service);
  const [, owner, subdomain] = /^([^.]+)-\d+\.([^.]+)/.exec(host) ?? [];
  const named = groups.filter(({ resource }) => resource.kind === 'StatefulSet' && resource.name === owner);
  return subdomain === service.name && named.length > 0 ? named : groups;
}

function listBackendsCalled(
  service: Service,
  { host, scheme, port: written, portName }: HostReference,
  model: Model,
): Backend[] {
  const groups = listGroupsBehind(service, host, model);
  const listener = groups.flatMap(({ listeners }) => listeners).find((known) => scheme && known.scheme === scheme);
  const named = portName === undefined ? undefined : service.ports.find(({ name }) => name === portName);
  const port = written ?? named?.port ?? listener?.port ?? findUsualPort(scheme);
  const servicePorts = service.ports.filter((candidate) => port === undefined || candidate.port === port);
  if (service.headless && isPort(port)) {
    const protocols = servicePorts.length > 0 ? servicePorts.map(({ protocol }) => protocol) : (['TCP'] as const);
    return groups.flatMap((group) => protocols.map((protocol) => ({ group, port, ports: PortSet.of(port, protocol) })));
  }
  const backends = servicePorts.flatMap((servicePort) => listBackendsAt(service, servicePort, model));
  return backends.filter(({ group }) => groups.includes(group));
}

function makeNeed(from: PodGroup, to: PodGroup, ports: PortSet, service: Service): Need {
  const caller = capitalise(describeEndpoint(from));
  const ending = from.role !== undefined && from.replicated ? '' : 's';
  const listener = to.listeners.find((each) => servesOutsiders(each) && ports.has(each.port));
  if (listener && from.resource !== to.resource) {
    const reason = `${caller} connect${ending} to ${listener.name}.`;
    return { kind: 'client', severity: 'error', reason, consequence: `its connections to ${listener.name} time out` };
  }
  const reason = `${caller} call${ending} Service "${service.name}".`;
  return {
    kind: 'service',
    severity: 'warning',
    reason,
    consequence: `its calls to Service "${service.name}" time out`,
  };
}
