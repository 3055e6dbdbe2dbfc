/** Ports that a resource may move. Where a template has yet to fill one in, it is unknown, and not the usual one. */
import { isPort } from '../kubernetes/ports';
import type { Field } from '../manifests/field';
import { isUnknown } from '../manifests/unknown';
import type { ContainerPort, Listener } from './endpoints';
import { addedPort } from './pod-groups';
import { tcpServicePort, type ServicePort } from './services';

/** Undefined when it is unknown. */
export type PortSetting = number | undefined;

export function portSetting(field: Field | undefined, usual: PortSetting): PortSetting {
  const port = field?.integer();
  if (isUnknown(port)) return undefined;
  return isPort(port) ? port : usual;
}

export function containerPortOn(name: string, port: PortSetting): ContainerPort | undefined {
  return port === undefined ? undefined : addedPort(name, port);
}

export function listening(port: PortSetting, listener: Omit<Listener, 'port'>): Listener[] {
  return port === undefined ? [] : [{ port, ...listener }];
}

/** Those of some container ports that are known, under the same names and numbers. */
export function servicePortsFor(ports: readonly (ContainerPort | undefined)[]): ServicePort[] {
  return ports.flatMap((each) => (each ? tcpServicePort(each.name, each.port) : []));
}
