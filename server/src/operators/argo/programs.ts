/** What the script of a step and its parameters tell it to fetch and to call. */
import type { Field } from '../../manifests/field';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { asInferred, programFlows } from '../../traffic/calls/flows';
import { textOf } from '../../traffic/hosts/host-references';
import type { WorkflowPods } from './pods';
import { callsIn, type Workflow } from './workflow';

const REFERENCE = /\b(?:inputs|workflow)\.parameters\.([\w-]+)/g;

export function stepFlows(workflow: Workflow, { group, templates }: WorkflowPods, model: Model): Flow[] {
  const scripts = templates.map(({ field }) => textOf(field.get('script', 'source')));
  const given = parametersUsedBy(group.containers, workflow).map((parameter) =>
    textOf(valueOf(parameter), nameOf(parameter)),
  );
  // Whoever submits the workflow may give a parameter another value.
  return [...programFlows(group, scripts, model, given), ...programFlows(group, given, model).map(asInferred)];
}

/** Parameters are matched by name alone, also through the values of other parameters. */
function parametersUsedBy(containers: readonly Field[], { specs, templates }: Workflow): Field[] {
  const names = new Set(containers.flatMap(namesIn));
  if (names.size === 0) return [];
  const parameters = [
    ...specs.map((spec) => spec.get('arguments')),
    ...templates.flatMap(({ field }) => [field.get('inputs'), ...callsIn(field).map((call) => call.get('arguments'))]),
  ].flatMap((holder) => holder.get('parameters').items());
  const used: Field[] = [];
  // The iteration also visits the names that it adds.
  for (const name of names) {
    const named = parameters.filter((parameter) => nameOf(parameter) === name);
    used.push(...named);
    for (const other of named.map(valueOf).flatMap(namesIn)) names.add(other);
  }
  return used;
}

function namesIn(field: Field): string[] {
  return Array.from(JSON.stringify(field.json() ?? '').matchAll(REFERENCE), ([, name = '']) => name);
}

function nameOf(parameter: Field): string {
  return parameter.get('name').text() ?? '';
}

function valueOf(parameter: Field): Field {
  return parameter.get(parameter.get('value').exists ? 'value' : 'default');
}
