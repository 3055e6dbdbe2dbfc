import { PortSet } from '../kubernetes/ports';
import type { Listener } from './endpoints';

/** Whoever reaches it can run code in the job. */
export function isUnguarded({ runsCode, authenticated }: Listener): boolean {
  return runsCode === true && !authenticated;
}

export function servesOutsiders({ purpose }: Listener): boolean {
  return purpose === 'client' || purpose === 'serving';
}

export function listenerPorts(listeners: readonly Listener[]): PortSet {
  return PortSet.ofEach(listeners.map(({ port }) => port));
}

export function describeListener({ name, port }: Listener): string {
  return `${name} (${port})`;
}
