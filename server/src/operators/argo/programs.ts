/** What the script of a step and its parameters tell it to fetch and to call. */
import type { Field } from '../../manifests/field';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { asInferred, predictProgramFlows } from '../../traffic/calls/flows';
import { toGivenText } from '../../traffic/hosts/host-references';
import type { WorkflowPods } from './pods';
import { listCallsIn, type Workflow } from './workflow';

const REFERENCE = /\b(?:inputs|workflow)\.parameters\.([\w-]+)/g;

export function predictStepFlows(workflow: Workflow, { group, templates }: WorkflowPods, model: Model): Flow[] {
  const scripts = templates.map(({ field }) => toGivenText(field.get('script', 'source')));
  const given = listParametersUsedBy(group.containers, workflow).map((parameter) =>
    toGivenText(getValue(parameter), getName(parameter)),
  );
  // Whoever submits the workflow may give a parameter another value.
  return [
    ...predictProgramFlows(group, scripts, model, given),
    ...predictProgramFlows(group, given, model).map(asInferred),
  ];
}

/** The parameters that some containers use, directly or through other parameters. They are matched by name alone. */
function listParametersUsedBy(containers: readonly Field[], { specs, templates }: Workflow): Field[] {
  const names = new Set(containers.flatMap(listNamesIn));
  if (names.size === 0) return [];
  const parameters = [
    ...specs.map((spec) => spec.get('arguments')),
    ...templates.flatMap(({ field }) => [
      field.get('inputs'),
      ...listCallsIn(field).map((call) => call.get('arguments')),
    ]),
  ].flatMap((holder) => holder.get('parameters').items());
  const used: Field[] = [];
  // The iteration also visits the names that it adds.
  for (const name of names) {
    const named = parameters.filter((parameter) => getName(parameter) === name);
    used.push(...named);
    for (const other of named.map(getValue).flatMap(listNamesIn)) names.add(other);
  }
  return used;
}

function listNamesIn(field: Field): string[] {
  return Array.from(JSON.stringify(field.json() ?? '').matchAll(REFERENCE), ([, name = '']) => name);
}

function getName(parameter: Field): string {
  return parameter.get('name').text() ?? '';
}

function getValue(parameter: Field): Field {
  return parameter.get(parameter.get('value').exists ? 'value' : 'default');
}
