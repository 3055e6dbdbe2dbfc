/** The ports of pod groups: those that a manifest sets, and those that something listens on. */
import { isPort, PortSet } from '../kubernetes/ports';
import type { Field, Read, Unknown } from '../manifests/field';
import { isKnown, isUnknown } from '../manifests/unknown';
import type { ContainerPort, Listener } from './endpoints';
import { makeAddedPort } from './pod-groups';
import { makeTcpServicePort, type ServicePort } from './services';

/** Whether anyone who reaches a listener can run code in the job. */
export function isUnguarded({ runsCode, authenticated }: Listener): boolean {
  return runsCode === true && !authenticated;
}

export function servesOutsiders({ purpose }: Listener): boolean {
  return purpose === 'client' || purpose === 'serving';
}

export function computeListenerPorts(listeners: readonly Listener[]): PortSet {
  return PortSet.ofEach(listeners.map(({ port }) => port));
}

export function describeListener({ name, port }: Listener): string {
  return `${name} (${port})`;
}

export type PortSetting = number | Unknown;

/** Reads a port that a resource may change. A templated port is unknown, and does not fall back to the usual one. */
export function readPortSetting<Usual extends Read<number>>(
  field: Field | undefined,
  usual: Usual,
): PortSetting | Usual {
  const port = field?.integer();
  return isPort(port) || isUnknown(port) ? port : usual;
}

export function getContainerPortOn(name: string, port: PortSetting): ContainerPort | Unknown {
  return isUnknown(port) ? port : makeAddedPort(name, port);
}

export function listenOn(port: Read<number>, listener: Omit<Listener, 'port'>): (Listener | Unknown)[] {
  if (port === undefined) return [];
  return [isUnknown(port) ? port : { port, ...listener }];
}

/** A Service port for each known container port, with the same name and number. */
export function listServicePortsFor(ports: readonly (ContainerPort | Unknown)[]): ServicePort[] {
  return ports.filter(isKnown).map(({ name, port }) => makeTcpServicePort(name, port));
}
