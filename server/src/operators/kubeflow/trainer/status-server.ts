/** The server in Trainer's manager that training pods report their progress to. */
import type { Severity } from '../../../config/severity';
import { Labels, makeAddedLabels } from '../../../kubernetes/labels';
import { PortSet } from '../../../kubernetes/ports';
import { parseEmbeddedYaml } from '../../../manifests/embedded';
import type { Field, Unknown } from '../../../manifests/field';
import { ANY } from '../../../manifests/placeholders';
import { getNameSpan, type Resource } from '../../../manifests/resource';
import { assumeIfUnknown, isUnknown } from '../../../manifests/unknown';
import { findFlag, readCommandLine } from '../../../model/containers';
import { isPodGroup, type Listener, type PodGroup, type Pods } from '../../../model/endpoints';
import type { Flow } from '../../../model/flows';
import type { Model } from '../../../model/model';
import { listMountedFiles, type Objects } from '../../../model/objects';
import { makeStandIn } from '../../../model/platform';
import { readPortSetting } from '../../../model/ports';
import type { PeerSpec } from '../../../policy/specs';
import { readAlphaGate } from '../../installation';
import { listOperatorPods, runsOperator } from '../../operator-pods';
import { JOBSET_NAME } from '../job-set';
import { TRAIN_JOB, TRAINER } from './operator';

const GATE = 'TrainJobStatus';
export const STATUS_REASON = 'Training pods report their progress to the status server.';
export const DEFAULT_PORT = 10443;

/** The pods that may report. No label of Trainer's own reaches pods, so JobSet's is the narrowest that all have. */
export const CALLERS: readonly PeerSpec[] = [
  { namespaceSelector: {}, podSelector: { matchExpressions: [{ key: JOBSET_NAME, operator: 'Exists' }] } },
];

const ANY_TRAIN_JOB = makeStandIn(
  'the pods of TrainJobs',
  ANY,
  Labels.UNKNOWN.with(makeAddedLabels('JobSet', { [JOBSET_NAME]: ANY })),
);

/** Gives the manager's pods their status listener. The flags win over the configuration file. */
export function withStatusServer(group: PodGroup, objects: Objects, unknowns: Unknown[]): PodGroup {
  if (!objects.isOperator(group.resource) || !runsOperator(TRAINER, group.resource)) return group;
  // The server came with v2.2.
  if (group.containers.some((container) => /manager:v2\.[01]\b/.test(container.get('image').text() ?? '')))
    return group;
  const words = group.containers.flatMap(readCommandLine);
  const settings = findSettings(group, objects);
  // Without its configuration file in the workspace, the gate is only known if the manager reads no such file.
  const byDefault = (settings ?? !findFlag(words, 'config')) ? false : undefined;
  const isOn = readAlphaGate(words, GATE) ?? settings?.get('featureGates', GATE).boolean() ?? byDefault;
  const port = readPortSetting(settings?.get('statusServer', 'port'), DEFAULT_PORT);
  if (isOn !== false) unknowns.push(...[isOn, port].filter(isUnknown));
  if (isUnknown(port)) return group;
  const listener: Listener = {
    name: 'the status server',
    purpose: 'status',
    port,
    admitAs: CALLERS,
    dormant: assumeIfUnknown(isOn, false) === false,
  };
  return { ...group, listeners: [...group.listeners, listener] };
}

/** A trainer step's flows to the status server. Its gate is off by default, so an unseen manager only gives a note. */
export function predictStatusFlows(from: PodGroup, model: Model): Flow[] {
  return listOperatorPods(TRAINER, from.resource, model).flatMap((to) =>
    isPodGroup(to)
      ? predictFlowsTo(to, from, from.resource)
      : predictStatusFlow(from, to, from.resource, DEFAULT_PORT, 'info'),
  );
}

/** The flows to the status server when no file holds a TrainJob, since jobs from the SDK need its port open too. */
export function predictAwaitedStatusFlows(manager: PodGroup, { objects }: Model): Flow[] {
  if (!manager.listeners.some(({ admitAs, dormant }) => admitAs === CALLERS && !dormant)) return [];
  return objects.ofType(TRAIN_JOB).length > 0 ? [] : predictFlowsTo(manager, ANY_TRAIN_JOB, manager.resource);
}

function predictFlowsTo(manager: PodGroup, from: Pods, resource: Resource): Flow[] {
  return manager.listeners
    .filter(({ purpose }) => purpose === 'status')
    .map(({ port, dormant }) => predictStatusFlow(from, manager, resource, port, dormant ? 'info' : 'warning'));
}

function predictStatusFlow(from: Pods, to: Pods, resource: Resource, port: number, severity: Severity): Flow {
  const consequence = `TrainJobs show no progress${severity === 'info' ? ` if the ${GATE} feature gate is turned on` : ''}`;
  const need = { kind: 'status', severity, reason: STATUS_REASON, consequence } as const;
  return { from, to, ports: PortSet.of(port), need, resource, evidence: getNameSpan(resource), admitAs: CALLERS };
}

/** The manager's configuration, from a ConfigMap that it mounts. */
function findSettings({ template, resource }: PodGroup, objects: Objects): Field | undefined {
  return listMountedFiles(template, resource, objects)
    .map(parseEmbeddedYaml)
    .find(
      (root) =>
        ['featureGates', 'statusServer'].some((key) => root.get(key).exists) ||
        root.get('kind').text() === 'Configuration',
    );
}
