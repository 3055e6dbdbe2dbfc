/** The sections of `.jobnet.yaml` that need no more than a schema. */
import * as z from 'zod';
import { addressRange, domainName, namespaceName, podPeer, port } from './values';

export const codeFlareSection = z
  .strictObject({
    enabled: z.boolean().optional().describe('Whether the operator runs. True if this section is there.'),
    version: z.string().optional().describe('Its release, such as v1.15.0. The tag of its image by default.'),
    mTLSEnabled: z.boolean().optional().describe('Whether it turns on mutual TLS in Ray. True by default.'),
    rayDashboardOAuthEnabled: z
      .boolean()
      .optional()
      .describe('Whether it puts an OAuth proxy in front of the dashboard. True by default.'),
  })
  .describe('The CodeFlare operator, which adds policies to every Ray cluster, if it is not in the workspace.');

const destination = podPeer
  .extend({
    addresses: z.array(addressRange).optional().describe('Where it is, if it is outside the cluster.'),
    domains: z
      .array(domainName)
      .optional()
      .describe('Its names, if it is outside the cluster. In *.example.com, the star stands for one label.'),
    ports: z.array(port).min(1).optional().describe('Its TCP ports. 443 by default.'),
    serves: z
      .array(z.string())
      .optional()
      .describe(
        'What goes here: "pip", "apt", "apk", "rpm", "conda", "npm", a host, or how a URL starts, as in "s3://". Without it, every job needs it.',
      ),
  })
  .refine(
    ({ addresses = [], domains = [], namespace }) =>
      addresses.length + domains.length > 0 !== (namespace !== undefined),
    'Give either addresses or domains, or else a namespace',
  );

export const destinationsSection = z
  .record(z.string(), destination)
  .describe('Private object stores, mirrors and identity services that jobs connect to, by a name of your choice.');

export type Destination = z.infer<typeof destination>;

/** What Helm accepts as the name of a release. */
export const RELEASE_NAME = /^(?=.{1,53}$)[a-z0-9]([-.a-z0-9]*[a-z0-9])?$/;

const chart = z.strictObject({
  path: z.string().describe('The folder of the chart.'),
  values: z.array(z.string()).optional().describe('Values files, of which later ones win.'),
  release: z
    .string()
    .regex(RELEASE_NAME, 'Expected the name of a release')
    .optional()
    .describe('The name of the release. By default it is that of the chart.'),
  namespace: namespaceName.optional().describe('The namespace of the release. By default it is unknown.'),
  apiVersions: z
    .array(z.string())
    .optional()
    .describe('What the cluster serves beside the built-in kinds, as group/version, for .Capabilities.APIVersions.'),
});

const environment = z.strictObject({
  kustomize: z.array(z.string()).optional().describe('Folders whose kustomizations are built.'),
  charts: z.array(chart).optional().describe('Charts to render.'),
  manifests: z
    .array(z.string())
    .optional()
    .describe('Plain manifests that only this environment sees, in the syntax of .gitignore.'),
});

export const environmentsSection = z
  .record(z.string(), environment)
  .describe('By name, what ends up in one cluster together. Paths are relative to this file.');

export type EnvironmentSettings = z.infer<typeof environment>;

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
