import * as z from 'zod';
import { addressRange, podPeer } from './values';

export const peersSection = z
  .strictObject({
    scraper: podPeer.optional().describe('The pods that scrape metrics. The namespace "monitoring" by default.'),
    clients: z.array(podPeer).optional().describe("The clients of jobs. A job's own namespace by default."),
    ingress: podPeer
      .extend({
        addresses: z.array(addressRange).min(1).optional().describe('Where it calls from, if it is not a pod.'),
      })
      .optional()
      .describe('The ingress controller or gateway. By default, the one that the class of a route suggests.'),
    operators: z
      .record(z.string(), podPeer)
      .optional()
      .describe('Operators that run in the cluster, by system id, such as kuberay.'),
  })
  .describe('Pods that are not in the workspace.');
