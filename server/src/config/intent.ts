/** `flows` and `never`: what a team says must work, and what must stay impossible. */
import * as z from 'zod';
import { isPort, PortSet, PROTOCOLS, type PortRange, type Protocol } from '../kubernetes/ports';
import type { Field } from '../manifests/field';
import { end } from './ends';
import { port } from './values';

const connection = z.strictObject({
  from: end
    .refine(({ domains }) => !domains, 'No policy can tell a caller by its domain name')
    .describe('Who opens the connection. {} is anything.'),
  to: end.describe('Who is called. {} is anything.'),
  protocol: z.enum(PROTOCOLS).optional().describe('The protocol of the ports. TCP by default.'),
  reason: z.string().optional().describe('A sentence on why, which findings and generated policies repeat.'),
});
const portRange = z.string().refine((text) => parseRange(text), 'Expected a port, or a range such as 8000-8099');
const ports = z
  .array(z.union([port, portRange]))
  .min(1)
  .optional();

const flow = connection
  .extend({ ports: ports.describe('The ports of the pods, not of a Service. A destination has its own.') })
  .refine((each) => each.ports ?? each.to.destination ?? each.to.domains, 'Give its ports');

const promise = connection.extend({
  ports: ports.describe('Every port by default.'),
  acrossNamespaces: z.boolean().optional().describe('Leaves out two pods of one namespace.'),
});

export const flowsSection = z.array(flow).describe('Connections that are needed, though no manifest shows it.');

export const neverSection = z
  .array(promise)
  .describe('Connections that must be impossible, also for pods that do not exist yet.');

/** An entry of `flows`, with the field that findings point to. */
export type DeclaredFlow = z.infer<typeof flow> & { readonly field: Field };
export type Ban = z.infer<typeof promise> & { readonly field: Field };

export function readConfiguredPorts(written: readonly (number | string)[], protocol: Protocol | undefined): PortSet {
  const ranges = written.map((each) => (typeof each === 'number' ? [each, each] : parseRange(each)));
  return PortSet.union(ranges.map(([first = 1, last = 0] = []) => PortSet.range(first, last, protocol)));
}

function parseRange(text: string): PortRange | undefined {
  const [first, last] = (/^(\d+)-(\d+)$/.exec(text) ?? []).slice(1).map(Number);
  return isPort(first) && isPort(last) && first <= last ? [first, last] : undefined;
}
