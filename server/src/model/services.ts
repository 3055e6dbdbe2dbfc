import { Labels, makeAddedLabels, readLabels, type LabelMap } from '../kubernetes/labels';
import { getProtocol, isPort, type Protocol } from '../kubernetes/ports';
import { makeSelector, readLabelSelector, type Selector } from '../kubernetes/selector';
import type { Doubt } from '../manifests/doubt';
import type { Field, Unknown } from '../manifests/field';
import type { Resource } from '../manifests/resource';
import { dropUnknown } from '../manifests/unknown';
import type { Pods } from './endpoints';

export interface Service {
  /** The Service itself, or the resource that an operator derives it from. */
  readonly resource: Resource;
  readonly name: string;
  readonly namespace: string;
  /** The selector of the Service's pods. Undefined when its endpoints are not pods of this cluster. */
  readonly selector: Selector | undefined;
  readonly ports: readonly ServicePort[];
  /** The name resolves to the pods themselves, so callers may use any port and none is translated. */
  readonly headless: boolean;
  readonly derived: boolean;
  /** Set if anyone outside the cluster can connect to the Service. */
  readonly publication?: Publication | undefined;
}

export interface Publication {
  readonly type: 'LoadBalancer' | 'NodePort';
  /** The field that gives the Service its type. */
  readonly cause: Field;
  /** Policies may see the address of a node in place of the client's. */
  readonly mayBeMasked: boolean;
  /** Templates that could yet make the Service internal, or limit its clients. */
  readonly doubts: readonly Doubt[];
}

export interface ServicePort {
  readonly name: string | undefined;
  readonly port: number;
  readonly protocol: Protocol;
  /** The port at which packets arrive, which is all that policies see. A name refers to one of the pod's ports. */
  readonly target: number | string;
  readonly field?: Field;
}

export function readService(resource: Resource): Service {
  const spec = resource.root.get('spec');
  const selector = readLabelSelector(spec.get('selector'));
  const selectsPods = selector.requirements.length > 0 && spec.get('type').text() !== 'ExternalName';
  return {
    resource,
    name: resource.name,
    namespace: resource.namespace,
    selector: selectsPods ? selector : undefined,
    ports: readServicePorts(spec.get('ports')),
    headless: spec.get('clusterIP').text() === 'None',
    derived: false,
  };
}

export function readServicePorts(list: Field): ServicePort[] {
  return list.items().flatMap((field) => {
    const [port, target] = [field.get('port').integer(), field.get('targetPort')];
    if (!isPort(port)) return [];
    const protocol = getProtocol(field.get('protocol').text());
    return [
      {
        name: field.get('name').text(),
        port,
        protocol,
        target: (dropUnknown(target.integer()) ?? target.text()) || port,
        field,
      },
    ];
  });
}

/** The numbers in a list of Service ports that a template fills in. No flow through those ports is predicted. */
export function listUnknownServicePorts(list: Field): Unknown[] {
  const numbers = list.items().flatMap((field) => [field.get('port'), field.get('targetPort')]);
  return [list, ...numbers].flatMap((field) => field.unknown ?? []);
}

/** A Service that an operator creates for a resource. */
export function makeDerivedService(
  resource: Resource,
  name: string,
  labels: LabelMap,
  { ports = [], headless = false, publication }: Partial<Pick<Service, 'ports' | 'headless' | 'publication'>> = {},
): Service {
  const selector = makeSelector(labels, resource.root.get('metadata', 'name'));
  return { resource, name, namespace: resource.namespace, selector, ports, headless, derived: true, publication };
}

/** A Service's own labels. Operators label theirs like the pods behind them, and may add more. */
export function getServiceLabels({ resource, selector, derived }: Service): Labels {
  if (!derived) return Labels.NONE.with(readLabels(resource.root.get('metadata', 'labels')));
  const selected = (selector?.requirements ?? []).map(({ key, values }) => [key, values.join()] as const);
  return Labels.UNKNOWN.with(makeAddedLabels('the operator', Object.fromEntries(selected)));
}

export function makeTcpServicePort(
  name: string | undefined,
  port: number,
  target: number | string = port,
): ServicePort {
  return { name, port, protocol: 'TCP', target };
}

/** The port of the pods that a Service port leads to. Undefined when they do not declare the name. */
export function findTargetPortOn(pods: Pods, { target, protocol }: ServicePort): number | undefined {
  if (typeof target === 'number') return target;
  return pods.ports?.find((port) => port.name === target && port.protocol === protocol)?.port;
}

export function isForMetrics({ name, ports }: Service, port: ServicePort): boolean {
  const isAllMetrics = ports.length === 1 && /-metrics(-service|-svc)?$/.test(name);
  return isAllMetrics || /metrics/.test(`${port.name ?? ''} ${port.target}`);
}

/** The sign that some Service has a UDP port. Few do, so it spares most policies a search for one. */
export const UDP_SERVICE = 'udp-service';
