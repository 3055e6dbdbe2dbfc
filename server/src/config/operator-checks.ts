/** Checks what the schema cannot: that the parts of an operator's description agree with each other. */
import * as z from 'zod';
import { findClosestTypo, formatList } from '../util/words';
import {
  description,
  type Description,
  type FlowDescription,
  type PodsDescription,
  type TrafficDescription,
} from './operators';
import { listReferencesIn } from './references';

/** The ends of a flow that are not pods of the job. */
export const OPERATOR = 'operator';
export const API_SERVER = 'api-server';

const NAME_TAKEN = 'Flows use this name for something else';

interface SchemaIssue {
  readonly path: (string | number)[];
  readonly message: string;
}

function* checkDescription(description: Description): Iterable<SchemaIssue> {
  const {
    pods,
    labels = {},
    identifiedBy = [],
    services = [],
    flows = [],
    traffic = [],
    neighbours = {},
  } = description;
  const groups = Object.keys(pods);
  if (groups.length + Object.keys(neighbours).length === 0)
    yield { path: ['pods'], message: 'Expected at least one pod group' };
  for (const [name, neighbour] of Object.entries(neighbours)) {
    const path = ['neighbours', name];
    if ([...groups, OPERATOR, API_SERVER].includes(name)) yield { path, message: NAME_TAKEN };
    if (Object.keys(neighbour.labels).length === 0) yield { path, message: 'Expected at least one label' };
  }
  for (const [name, group] of Object.entries(pods)) yield* checkPods(name, group);
  for (const [at, key] of identifiedBy.entries())
    yield* reportUnknownName(['identifiedBy', at], key, Object.keys(labels), 'a key under labels');
  for (const [at, service] of services.entries()) {
    if (service.pods !== undefined)
      yield* reportUnknownName(['services', at, 'pods'], service.pods, groups, 'a name under pods');
  }
  for (const [at, flow] of flows.entries()) yield* checkFlow(['flows', at], flow, description);
  for (const [at, each] of traffic.entries()) yield* checkTraffic(['traffic', at], each, description);
}

function* checkPods(name: string, group: PodsDescription): Iterable<SchemaIssue> {
  if ([OPERATOR, API_SERVER].includes(name)) yield { path: ['pods', name], message: NAME_TAKEN };
  if (group.template && group.podSpec)
    yield { path: ['pods', name, 'podSpec'], message: 'Give either template or podSpec' };
  if (group.mergedTemplates && (group.template ?? group.podSpec))
    yield { path: ['pods', name, 'mergedTemplates'], message: 'It takes the place of template and podSpec' };
  if (group.each !== undefined) return;
  const { template, podSpec, mergedTemplates, replicas, labelsFrom, annotationsFrom, serviceAccount, downloads } =
    group;
  const conditions = [group, ...(group.variants ?? []), ...(group.ports ?? [])].flatMap(({ when = [], unless = [] }) =>
    [when, unless].flat(),
  );
  const named = [
    [template, podSpec, mergedTemplates, replicas, labelsFrom, annotationsFrom, serviceAccount, downloads].flat(),
    conditions.flatMap((tests) => Object.keys(tests)),
    listReferencesIn(JSON.stringify(group)),
  ].flat();
  if (named.some((path) => /^item\b/.test(String(path)))) {
    yield { path: ['pods', name], message: 'It refers to "item", which needs "each"' };
  }
}

function* checkFlow(
  path: SchemaIssue['path'],
  flow: FlowDescription,
  { pods, operator, neighbours }: Description,
): Iterable<SchemaIssue> {
  const [from, to] = [listGroupsNamed(flow.from, pods), listGroupsNamed(flow.to, pods)];
  const groups = Object.keys({ ...pods, ...neighbours });
  for (const name of from) yield* reportUnknownName([...path, 'from'], name, [...groups, OPERATOR], 'a source');
  for (const name of to) yield* reportUnknownName([...path, 'to'], name, [...groups, API_SERVER], 'a destination');
  if (from.includes(OPERATOR) && Object.keys(operator?.labels ?? {}).length === 0) {
    yield {
      path: [...path, 'from'],
      message: 'A policy can only admit the operator by its labels, so set operator.labels',
    };
  }
}

function* checkTraffic(
  path: SchemaIssue['path'],
  traffic: TrafficDescription,
  { pods }: Description,
): Iterable<SchemaIssue> {
  const { shape, leader, ports } = traffic;
  for (const key of ['pods', 'leader'] as const) {
    for (const name of listGroupsNamed(traffic[key] ?? [], pods))
      yield* reportUnknownName([...path, key], name, Object.keys(pods), 'a name under pods');
  }
  const hasLeader = shape === 'rendezvous' || shape === 'mpi';
  const needsPorts = shape === 'rendezvous' || shape === 'all-to-all';
  if (shape === 'rendezvous' && !leader) yield { path, message: `The shape ${shape} needs a leader` };
  if (!hasLeader && leader) yield { path: [...path, 'leader'], message: `The shape ${shape} has no leader` };
  if (needsPorts && ports?.length !== 1) yield { path, message: `The shape ${shape} needs one port under ports` };
  if (!needsPorts && shape !== 'mpi' && ports)
    yield { path: [...path, 'ports'], message: `The shape ${shape} has no fixed port` };
}

/** The keys of `pods` that some names refer to. `workers/gpu` refers to `workers`, if that has an `each`. */
function listGroupsNamed(names: string | readonly string[], pods: Description['pods']): string[] {
  return [names].flat().map((name) => {
    const [key = name] = name.split('/');
    return pods[key]?.each === undefined || name in pods ? name : key;
  });
}

function reportUnknownName(
  path: SchemaIssue['path'],
  name: string,
  known: readonly string[],
  what: string,
): SchemaIssue[] {
  if (known.includes(name)) return [];
  const meant = findClosestTypo(name, known);
  const choices = (meant === undefined ? known : [meant]).map((each) => `"${each}"`);
  const advice = choices.length > 0 ? `. Use ${formatList(choices, 'or', choices.length)}` : '';
  return [{ path, message: `"${name}" is not ${what}${advice}` }];
}

export const operatorsSection = z
  .record(
    z.string(),
    description.superRefine((value, context) => {
      for (const issue of checkDescription(value)) context.addIssue({ code: 'custom', ...issue });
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
