import * as z from 'zod';
import {
  conditional,
  count,
  flowPort,
  labelTexts,
  names,
  path,
  paths,
  portValue,
  severity,
  text,
} from './operator-values';
import { labels, namespaceName } from './values';

const podPort = z.strictObject({
  port: portValue.describe('Its TCP port.'),
  name: z.string().optional().describe('The name that the operator gives the container port.'),
  purpose: z
    .enum(['client', 'serving', 'metrics', 'internal'])
    .optional()
    .describe('Who uses it. Generated policies admit clients to a client port, and the scraper to a metrics port.'),
  runsCode: z.boolean().optional().describe('Whoever can reach it can run code in the job, with no authentication.'),
  title: z.string().optional().describe('How messages name the server, such as "the dashboard".'),
  ...conditional,
});

const variant = z.strictObject({
  ...conditional,
  labels: labelTexts.optional().describe('More labels that the operator adds.'),
  optionalLabels: labelTexts.optional().describe('More labels that it adds to some of the pods.'),
  replicas: count.optional().describe('How many pods there are instead.'),
  downloads: paths.optional().describe('More fields with URLs that the pods read or write.'),
});

const pods = z.strictObject({
  each: path.optional().describe('A list or map with one pod group for each item. Paths reach the item as "item".'),
  role: text.optional().describe('Ends the id of the group. By default, its name here or the name of the item.'),
  template: paths.optional().describe('Where the pod template is. Of several, the first that is set.'),
  podSpec: paths.optional().describe('Where the pod spec is, for a kind that has no template.'),
  mergedTemplates: paths
    .optional()
    .describe('Pod templates that the operator merges, the strongest last. The group exists even if none is set.'),
  replicas: count
    .optional()
    .describe('How many pods there are. A field that is not set counts as 1. Several by default.'),
  minReplicas: z.int().min(1).optional().describe('With fewer replicas than this, the group does not exist.'),
  labels: labelTexts.optional().describe('The labels that the operator adds to this group.'),
  labelsFrom: paths.optional().describe('Maps of labels that the operator copies to the pods.'),
  annotationsFrom: paths.optional().describe('Maps of annotations that the operator copies to the pods.'),
  serviceAccount: paths.optional().describe('Fields that name the service account. The first that is set counts.'),
  ports: z.array(podPort).optional().describe('The servers that run in the pods.'),
  downloads: paths.optional().describe('Fields with URLs that the pods read or write.'),
  variants: z.array(variant).optional().describe('What differs under a condition. All that hold apply, in order.'),
  ...conditional,
});

const neighbour = z.strictObject({
  labels: labelTexts.describe('The labels that single them out in the namespace.'),
});

const service = z.strictObject({
  name: text.describe('The name of the Service.'),
  pods: z.string().optional().describe('The pods that it selects. All of the job by default.'),
  headless: z.boolean().optional().describe('It has no cluster IP.'),
  ports: z
    .array(
      z.strictObject({
        name: z.string().optional().describe('The name of the port.'),
        port: portValue.describe('The port that callers use.'),
        targetPort: portValue.optional().describe('The port of the pods that it leads to.'),
      }),
    )
    .optional()
    .describe('Its TCP ports. Those of the pods by default.'),
  selector: labelTexts.optional().describe('More labels in its selector.'),
  type: path.optional().describe('The field that may make it a NodePort or a LoadBalancer.'),
  annotationsFrom: path.optional().describe('Its annotations, which may keep a load balancer internal.'),
  spec: path.optional().describe('Where the resource spells out the spec of the Service, in place of the other keys.'),
  ...conditional,
});

const flow = z.strictObject({
  from: names.describe('Names under pods or neighbours, or "operator".'),
  to: names.describe('Names under pods or neighbours, or "api-server".'),
  ports: z.array(flowPort).min(1).optional().describe('All TCP ports by default. The kernel picks a "random" one.'),
  reason: z.string().optional().describe('A sentence for findings, and for the comment on a generated rule.'),
  consequence: z.string().optional().describe('What goes wrong when it is blocked, such as "no task runs".'),
  severity: severity.optional().describe('How bad it is to block. An error by default.'),
  ...conditional,
});

const traffic = z.strictObject({
  shape: z.enum(['collective', 'rendezvous', 'mpi', 'all-to-all', 'undeclared']).describe('The pattern of traffic.'),
  pods: names.optional().describe('The groups that take part. All by default.'),
  leader: names.optional().describe('Where a rendezvous is, or the MPI launcher. Of several, the first that exists.'),
  ports: z.array(portValue).min(1).optional().describe("The leader's port, that of each group, or those of sshd."),
  severity: severity.optional().describe('How bad it is to block, at most. An error by default.'),
  ...conditional,
});

export const description = z.strictObject({
  kind: z
    .string()
    .regex(/^[A-Z]\w*(\.[a-z0-9-]+){2,}$/, 'Expected the kind and its API group, such as TrainingRun.example.com')
    .describe('The custom resource, as Kind.group.'),
  versions: z.array(z.string()).min(1).optional().describe('The versions of the kind, the usual one first.'),
  name: z.string().optional().describe('How messages name the operator. Its key by default.'),
  operator: z
    .strictObject({
      image: z.string().min(1).optional().describe('A part of the name of its image.'),
      labels: labels.optional().describe('Labels that its pods have, and no others.'),
      namespaces: z.array(namespaceName).optional().describe('Where its installers put it.'),
    })
    .optional()
    .describe("How to recognise the operator's own pods."),
  job: z.boolean().optional().describe('Whether JobNet offers policies for it. True by default.'),
  runsToCompletion: z.boolean().optional().describe('Its pods exit when their work is done.'),
  labels: labelTexts.optional().describe('The labels that the operator adds to every pod.'),
  optionalLabels: labelTexts.optional().describe('Labels that it only adds to some pods, or in some versions.'),
  identifiedBy: z
    .array(z.string())
    .optional()
    .describe('The keys under labels that tell one job from another. By default, those that hold $(name).'),
  pods: z.record(z.string(), pods).describe('The pod groups, by a name of your choice.'),
  neighbours: z
    .record(z.string(), neighbour)
    .optional()
    .describe('Pods of other resources that flows lead to or from, by a name of your choice.'),
  services: z.array(service).optional().describe('The Services that the operator creates.'),
  flows: z.array(flow).optional().describe('The connections that a job needs.'),
  traffic: z.array(traffic).optional().describe('The well-known patterns of traffic among its pods.'),
});

export type Description = z.infer<typeof description>;
export type PodsDescription = z.infer<typeof pods>;
export type FlowDescription = z.infer<typeof flow>;
export type ServiceDescription = z.infer<typeof service>;
export type TrafficDescription = z.infer<typeof traffic>;
