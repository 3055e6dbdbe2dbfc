import * as z from 'zod';
import { listed } from '../util/words';
import { descriptionProblems } from './operator-checks';
import { FIELD_PATH, isWord, referencesIn, WORDS } from './references';
import { labels, port } from './values';

const path = z.string().regex(FIELD_PATH, 'Expected the path of a field, such as spec.worker.template');

const text = z
  .string()
  .refine(
    (value) => referencesIn(value).every((name) => isWord(name) || FIELD_PATH.test(name)),
    `Expected each $(…) to hold the path of a field, ${listed(WORDS, 'or', WORDS.length)}`,
  );

const labelTexts = z.record(z.string(), text);

const NOT_A_PORT = 'Expected a port number, or a reference such as $(spec.port:8080)';
const portValue = z.union(
  [port, z.string().regex(/^\$\((spec|metadata|item)(\.[\w-]+)+(:\d+)?\)$/, NOT_A_PORT)],
  NOT_A_PORT,
);

function oneOrMore<Item extends z.ZodType>(item: Item, what: string): z.ZodUnion<[Item, z.ZodArray<Item>]> {
  return z.union([item, z.array(item).min(1)], { error: `Expected ${what}, or a list of them` });
}

const paths = oneOrMore(path, 'the path of a field');
const names = oneOrMore(z.string(), 'a name');

const podPort = z.strictObject({
  port: portValue.describe('Its TCP port.'),
  name: z.string().optional().describe('The name that the operator gives the container port.'),
  purpose: z
    .enum(['client', 'serving', 'metrics', 'internal'])
    .optional()
    .describe('Who uses it. Generated policies admit clients to a client port, and the scraper to a metrics port.'),
  runsCode: z.boolean().optional().describe('Whoever can reach it can run code in the job, with no authentication.'),
});

const pods = z.strictObject({
  each: path.optional().describe('A list or map with one pod group for each item. Paths reach the item as "item".'),
  role: text.optional().describe('Ends the id of the group. By default, its name here or the name of the item.'),
  template: paths.optional().describe('Where the pod template is. Of several, the first that is set.'),
  podSpec: paths.optional().describe('Where the pod spec is, for a kind that has no template.'),
  replicas: z
    .union([z.int().min(1), path], { error: 'Expected a number, or the path of a field' })
    .optional()
    .describe('How many pods there are. A field that is not set counts as 1. Several by default.'),
  minReplicas: z.int().min(1).optional().describe('With fewer replicas than this, the group does not exist.'),
  labels: labelTexts.optional().describe('The labels that the operator adds to this group.'),
  labelsFrom: paths.optional().describe('Maps of labels that the operator copies to the pods.'),
  annotationsFrom: paths.optional().describe('Maps of annotations that the operator copies to the pods.'),
  ports: z.array(podPort).optional().describe('The servers that run in the pods.'),
});

const service = z.strictObject({
  name: text.describe('The name of the Service.'),
  pods: z.string().optional().describe('The pods that it selects. All of the job by default.'),
  headless: z.boolean().optional().describe('It has no cluster IP.'),
  ports: z
    .array(z.strictObject({ port: portValue, targetPort: portValue.optional() }))
    .optional()
    .describe('Its TCP ports. Those of the pods by default.'),
});

const flow = z.strictObject({
  from: names.describe('Names under pods, or "operator".'),
  to: names.describe('Names under pods, or "api-server".'),
  ports: z.array(portValue).min(1).optional().describe('All TCP ports by default.'),
  reason: z.string().optional().describe('A sentence for findings, and for the comment on a generated rule.'),
  severity: z.enum(['error', 'warning', 'info']).optional().describe('How bad it is to block. An error by default.'),
});

const description = z.strictObject({
  kind: z
    .string()
    .regex(/^[A-Z]\w*(\.[a-z0-9-]+){2,}$/, 'Expected the kind and its API group, such as TrainingRun.example.com')
    .describe('The custom resource, as Kind.group.'),
  name: z.string().optional().describe('How messages name the operator. Its key by default.'),
  operator: z
    .strictObject({
      image: z.string().min(1).optional().describe('A part of the name of its image.'),
      labels: labels.optional().describe('Labels that its pods have, and no others.'),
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
  services: z.array(service).optional().describe('The Services that the operator creates.'),
  flows: z.array(flow).optional().describe('The connections that a job needs.'),
});

export type Description = z.infer<typeof description>;
export type PodsDescription = z.infer<typeof pods>;
export type FlowDescription = z.infer<typeof flow>;
export type PortValue = z.infer<typeof portValue>;

export const operatorsSection = z
  .record(
    z.string(),
    description.superRefine((value, context) => {
      for (const problem of descriptionProblems(value)) context.addIssue({ code: 'custom', ...problem });
    }),
  )
  .superRefine((all, context) => {
    const entries = Object.entries(all);
    for (const [id, { kind }] of entries) {
      const [first] = entries.find(([, other]) => other.kind === kind) ?? [id];
      if (first !== id)
        context.addIssue({ code: 'custom', path: [id, 'kind'], message: `"${first}" describes it already` });
    }
  })
  .describe('Operators of your own, by an id of your choice. Their jobs get the same checks and generated policies.');
