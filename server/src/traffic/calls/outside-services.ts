/** Calls to a Service that no file shows, as when a chart or an operator creates it. */
import { isPort, PortSet } from '../../kubernetes/ports';
import type { PodGroup } from '../../model/endpoints';
import { markInferred, type Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { makeConfiguredPods } from '../../model/platform';
import { listServingDestinations } from '../downloads/destinations';
import type { HostReference } from '../hosts/host-references';

const SERVICE_HOST = /^(?:[a-z\d-]+\.)?([a-z\d-]+)\.([a-z\d-]+)\.svc(?:\.[a-z\d.-]+)?$/;
const SHORT_HOST = /^([a-z\d-]+)\.([a-z\d-]+)$/;
/** The Services to which every pod already has flows of its own. */
const PLATFORM_SERVICE = /^(kubernetes\.default|(kube-dns|coredns)\.kube-system)$/;
/** The variable with the address of Redis, to which a fault-tolerant Ray head already has a flow. */
const RAY_REDIS = 'RAY_REDIS_ADDRESS';
/** A Service on one of the well-known ports usually sends its calls to a higher one. */
const FIRST_UNTRANSLATED_PORT = 1024;

/** The flows to a Service that no file shows. Only its namespace is known, so a rule admits all the pods there. */
export function predictOutsideServiceCalls(
  { host, port, scheme, field }: HostReference,
  from: PodGroup,
  model: Model,
): Flow[] {
  const { resource } = from;
  const [, name, namespace] = SERVICE_HOST.exec(host) ?? SHORT_HOST.exec(host) ?? [];
  if (name === undefined || namespace === undefined || PLATFORM_SERVICE.test(`${name}.${namespace}`)) return [];
  const isInCluster = host.includes('.svc') || model.objects.resolve(resource, 'Namespace', '', namespace);
  if (!isInCluster || model.service(resource, namespace, name)) return [];
  if (field.parent?.get('name').text() === RAY_REDIS) return [];
  const authority = port === undefined ? host : `${host}:${port}`;
  if (listServingDestinations(`${scheme ?? 'tcp'}://${authority}`, model).length > 0) return [];
  const isKnown = isPort(port) && port >= FIRST_UNTRANSLATED_PORT;
  const need = markInferred({
    kind: 'service',
    severity: 'warning',
    reason: `The pods call Service "${name}" of namespace "${namespace}", whose selector and target port no file shows.`,
    consequence: `calls to Service "${name}" time out`,
  } as const);
  const to = makeConfiguredPods({ namespace }, namespace, `the Service at ${host}`);
  const ports = isKnown ? PortSet.of(port) : PortSet.ALL_TCP;
  return [{ from, to, ports, anyPort: !isKnown, need, resource, evidence: field.span }];
}
