/** For a `cache://` dataset, the initializer creates a LeaderWorkerSet that serves it to the training nodes. */
import { makeAddedLabels } from '../../../kubernetes/labels';
import { PortSet } from '../../../kubernetes/ports';
import { Field } from '../../../manifests/field';
import { deriveNode } from '../../../manifests/nodes';
import { HASH, NONZERO } from '../../../manifests/placeholders';
import type { Resource } from '../../../manifests/resource';
import type { PodGroup } from '../../../model/endpoints';
import type { Prediction } from '../../../model/model';
import { makeDerivedService, makeTcpServicePort } from '../../../model/services';
import { predictApiServerFlow } from '../../../traffic/accounts/api-server';
import { predictDownloadFlows } from '../../../traffic/downloads/downloads';
import { predictFlowsBetween } from '../../frameworks/job-traffic';
import { LEADER_WORKER_SET_NAME, WORKER_INDEX } from '../../leader-worker-set';
import type { AdapterContext } from '../../system';
import { listStatefulSetLabels } from '../../workloads';
import type { TrainerStep } from './steps';

const PORT = 50051;

const CREATING = {
  severity: 'error',
  reason: 'The initializer creates the data cache through the API server.',
  consequence: 'training never starts',
} as const;

const READING = {
  severity: 'error',
  reason: 'The data cache serves the dataset from its head and from each of its workers.',
  consequence: 'the dataset cannot be read',
} as const;

export function predictDataCache(
  resource: Resource,
  steps: readonly TrainerStep[],
  { pods }: AdapterContext,
): Prediction {
  const uri = resource.root.get('spec', 'initializer', 'dataset', 'storageUri');
  const initializer = steps.find(({ step }) => step === 'dataset-initializer')?.group;
  if (!initializer || !uri.text()?.startsWith('cache://')) return {};
  const name = `${resource.name}-cache`;
  const [owner, headLabels] = [{ [LEADER_WORKER_SET_NAME]: name }, { app: `${name}-head` }];
  const cachePods = (role: string, isHead: boolean): PodGroup =>
    pods({
      role,
      template: Field.root(deriveNode({}, uri.span)),
      overrides: [
        ...makeAddedLabels('the dataset initializer', isHead ? headLabels : {}),
        ...makeAddedLabels('LeaderWorkerSet', {
          ...owner,
          [WORKER_INDEX]: isHead ? '0' : NONZERO,
          'leaderworkerset.sigs.k8s.io/group-index': '0',
          'leaderworkerset.sigs.k8s.io/group-key': HASH,
          'leaderworkerset.sigs.k8s.io/template-revision-hash': HASH,
        }),
        ...listStatefulSetLabels(isHead ? name : `${name}-0`),
      ],
      labelsAt: null,
      identity: { owner, role: isHead ? headLabels : {} },
      replicated: !isHead,
    });
  const [head, worker] = [cachePods('cache-head', true), cachePods('cache-worker', false)];
  const readers = steps
    .filter(({ step, group }) => step === 'trainer' || group.role === 'node')
    .map(({ group }) => group);
  return {
    pods: [head, worker],
    services: [
      makeDerivedService(resource, `${name}-service`, headLabels, { ports: [makeTcpServicePort(undefined, PORT)] }),
    ],
    flows: (model) => [
      predictApiServerFlow(initializer, CREATING, uri.span, model),
      ...predictFlowsBetween(readers, [head, worker], PortSet.of(PORT), READING),
      ...predictFlowsBetween([head], [worker], PortSet.of(PORT), READING),
      ...[head, worker].flatMap((group) => predictDownloadFlows(group, 's3://', uri.span, model)),
    ],
  };
}
