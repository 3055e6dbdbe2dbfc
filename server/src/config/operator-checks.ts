/** What the schema cannot say about the description of an operator: that its parts agree. */
import { closestTypo, listed } from '../util/words';
import type { Description, FlowDescription, PodsDescription } from './operators';
import { referencesIn } from './references';

/** The ends of a flow that are not pods of the job. */
export const OPERATOR = 'operator';
export const API_SERVER = 'api-server';

interface Problem {
  readonly path: (string | number)[];
  readonly message: string;
}

export function* descriptionProblems(description: Description): Iterable<Problem> {
  const { pods, labels = {}, identifiedBy = [], services = [], flows = [] } = description;
  const groups = Object.keys(pods);
  if (groups.length === 0) yield { path: ['pods'], message: 'Expected at least one pod group' };
  for (const [name, group] of Object.entries(pods)) yield* podsProblems(name, group);
  for (const [at, key] of identifiedBy.entries())
    yield* unknown(['identifiedBy', at], key, Object.keys(labels), 'a key under labels');
  for (const [at, service] of services.entries()) {
    if (service.pods !== undefined) yield* unknown(['services', at, 'pods'], service.pods, groups, 'a name under pods');
  }
  for (const [at, flow] of flows.entries()) yield* flowProblems(['flows', at], flow, description);
}

function* podsProblems(name: string, group: PodsDescription): Iterable<Problem> {
  if ([OPERATOR, API_SERVER].includes(name))
    yield { path: ['pods', name], message: 'Flows use this name for something else' };
  if (group.template && group.podSpec)
    yield { path: ['pods', name, 'podSpec'], message: 'Give either template or podSpec' };
  if (group.each !== undefined) return;
  const { template, podSpec, replicas, labelsFrom, annotationsFrom } = group;
  const named = [
    [template, podSpec, replicas, labelsFrom, annotationsFrom].flat(),
    referencesIn(JSON.stringify(group)),
  ].flat();
  if (named.some((path) => /^item\b/.test(String(path)))) {
    yield { path: ['pods', name], message: 'It refers to "item", which needs "each"' };
  }
}

function* flowProblems(
  path: Problem['path'],
  flow: FlowDescription,
  { pods, operator }: Description,
): Iterable<Problem> {
  const [from, to] = [[flow.from].flat(), [flow.to].flat()];
  const groups = Object.keys(pods);
  for (const name of from) yield* unknown([...path, 'from'], name, [...groups, OPERATOR], 'a source');
  for (const name of to) yield* unknown([...path, 'to'], name, [...groups, API_SERVER], 'a destination');
  if (from.includes(OPERATOR) && Object.keys(operator?.labels ?? {}).length === 0) {
    yield {
      path: [...path, 'from'],
      message: 'A policy can only admit the operator by its labels, so set operator.labels',
    };
  }
}

function unknown(path: Problem['path'], name: string, known: readonly string[], what: string): Problem[] {
  if (known.includes(name)) return [];
  const meant = closestTypo(name, known);
  const choices = (meant === undefined ? known : [meant]).map((each) => `"${each}"`);
  const advice = choices.length > 0 ? `. Use ${listed(choices, 'or', choices.length)}` : '';
  return [{ path, message: `"${name}" is not ${what}${advice}` }];
}
