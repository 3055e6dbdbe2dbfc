import { PortSet } from '../../kubernetes/ports';
import type { Field } from '../../manifests/field';
import type { Flow } from '../../model/flows';
import { predictFlowsBetween } from '../frameworks/job-traffic';
import type { WorkflowPods } from './pods';
import { listCallsIn, type Workflow, type WorkflowTemplate } from './workflow';

const CALLING = {
  severity: 'warning',
  reason: 'A step is given the address of a daemon step.',
  consequence: 'its calls to the daemon time out',
} as const;

/**
 * The flows from steps to daemons, on any port. A step reaches one through `{{steps.NAME.ip}}` or `{{tasks.NAME.ip}}`.
 */
export function predictDaemonFlows(workflow: Workflow, all: readonly WorkflowPods[]): Flow[] {
  if (!workflow.templates.some(isDaemon)) return [];
  const podsOf = (templates: ReadonlySet<WorkflowTemplate>): WorkflowPods['group'][] =>
    all
      .filter((pods) => pods.type !== 'clean-up' && pods.templates.some((each) => templates.has(each)))
      .map(({ group }) => group);
  return workflow.templates.flatMap(({ field }) => {
    const calls = listCallsIn(field);
    return calls.flatMap((call) =>
      listAddressesIn(call).flatMap((name) => {
        const daemon = calls.find((each) => each.get('name').text() === name);
        const servers = new Set([...listTemplatesReachedFrom(daemon, workflow)].filter(isDaemon));
        const flows = predictFlowsBetween(
          podsOf(listTemplatesReachedFrom(call, workflow)),
          podsOf(servers),
          PortSet.ALL_TCP,
          CALLING,
        );
        return flows.map((flow) => ({ ...flow, anyPort: true, evidence: call.span }));
      }),
    );
  });
}

function isDaemon({ field }: WorkflowTemplate): boolean {
  return field.get('daemon').boolean() === true;
}

function listAddressesIn(call: Field): string[] {
  const references = JSON.stringify(call.json() ?? '').matchAll(/\b(?:steps|tasks)(?:\.|\[')([\w-]+)(?:'\])?\.ip\b/g);
  return [...new Set(Array.from(references, ([, name = '']) => name))];
}

function listTemplatesReachedFrom(call: Field | undefined, { calledBy }: Workflow): Set<WorkflowTemplate> {
  const first = call && calledBy(call);
  const reached = new Set(first ? [first] : []);
  for (const { field } of reached)
    for (const next of listCallsIn(field).flatMap((each) => calledBy(each) ?? [])) reached.add(next);
  return reached;
}
