import * as z from 'zod';
import { addressRange, podPeer, port } from './values';

const destination = podPeer
  .extend({
    addresses: z.array(addressRange).optional().describe('Where it is, if it is outside the cluster.'),
    ports: z.array(port).min(1).optional().describe('Its TCP ports. 443 by default.'),
    serves: z
      .array(z.string())
      .optional()
      .describe('What goes here: "pip", a host, or how a URL starts, as in "s3://". Without it, every job needs it.'),
  })
  .refine(({ addresses, namespace }) => !addresses?.length !== !namespace, 'Give either addresses or a namespace');

export const destinationsSection = z
  .record(z.string(), destination)
  .describe('Private object stores, mirrors and identity services that jobs connect to, by a name of your choice.');

export type Destination = z.infer<typeof destination>;
