/** Promises, and a check of the witnesses that their findings give. */
import { expect } from 'vitest';
import type { Protocol } from '../../server/src/kubernetes/ports';
import { namespace, policy } from './manifests';
import type { Analysed } from './workspace';

export const TENANT = { namespaceLabels: { tier: 'tenant' } };
export const APART = { from: TENANT, to: TENANT, acrossNamespaces: true, reason: 'Tenants stay apart.' };

/** A namespace that admits its own pods, and whatever some more rules do. */
export function tenant(name: string, ...ingress: object[]) {
  return [
    namespace(name, TENANT.namespaceLabels),
    policy(`${name}/neighbours`, {}, { ingress: [{ from: [{ podSelector: {} }] }, ...ingress] }),
  ];
}

export function breachesOf(analysed: Analysed) {
  expect(analysed.workspace.listFailures()).toEqual([]);
  return analysed.workspace.listFindings().filter(({ rule }) => rule === 'forbidden-flow-open');
}

/** The arguments of the command that a message suggests. */
export function readWitness(message: string) {
  const [, from, to, port, protocol = 'TCP'] =
    /jobnet reach --from (\S+) --to (\S+) --port (\d+)(?: --protocol (\w+))?/.exec(message) ?? [];
  return from === undefined ? undefined : { from, to, port: Number(port), protocol: protocol as Protocol };
}

/** Each finding as its witness, which has to be allowed, or else as its message. */
export function confirmedBreaches(analysed: Analysed) {
  return breachesOf(analysed).map(({ message }) => {
    const witness = readWitness(message);
    if (!witness) return message;
    const { from, to, port, protocol } = witness;
    expect(analysed.reach(from, to, port, protocol), message).toBe('allowed');
    return `${from} -> ${to} ${port}`;
  });
}
