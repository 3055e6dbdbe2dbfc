import { defineSystem } from './described/system';

export const LEADER_WORKER_SET_NAME = 'leaderworkerset.sigs.k8s.io/name';
export const WORKER_INDEX = 'leaderworkerset.sigs.k8s.io/worker-index';

const TEMPLATES = 'spec.leaderWorkerTemplate';
const reason = 'The pods of a group work together, on ports that the operator does not fix.';

export const leaderWorkerSet = defineSystem('lws', {
  kind: 'LeaderWorkerSet.leaderworkerset.x-k8s.io',
  versions: ['v1'],
  name: 'LeaderWorkerSet',
  operator: { image: '/lws/lws', labels: { 'app.kubernetes.io/name': 'lws' } },
  labels: {
    [LEADER_WORKER_SET_NAME]: '$(name)',
    'leaderworkerset.sigs.k8s.io/group-index': '$(index)',
    'leaderworkerset.sigs.k8s.io/group-key': '$(hash)',
    'leaderworkerset.sigs.k8s.io/template-revision-hash': '$(hash)',
    'apps.kubernetes.io/pod-index': '$(index)',
    'controller-revision-hash': '$(hash)',
  },
  optionalLabels: {
    'leaderworkerset.sigs.k8s.io/subgroup-index': '$(index)',
    'leaderworkerset.sigs.k8s.io/subgroup-key': '$(hash)',
  },
  pods: {
    leader: {
      template: [`${TEMPLATES}.leaderTemplate`, `${TEMPLATES}.workerTemplate`],
      replicas: 'spec.replicas',
      labels: { [WORKER_INDEX]: '0', 'statefulset.kubernetes.io/pod-name': '$(name)-$(index)' },
    },
    worker: {
      template: `${TEMPLATES}.workerTemplate`,
      // The size of a group includes its leader.
      replicas: `${TEMPLATES}.size`,
      minReplicas: 2,
      labels: { [WORKER_INDEX]: '$(nonzero)', 'statefulset.kubernetes.io/pod-name': '$(name)-$(index)-$(nonzero)' },
    },
  },
  services: [{ name: '$(name)', headless: true }],
  // Workers are assumed to call each other, even when `size` is 2 and each group has only one.
  flows: [
    { from: 'worker', to: ['leader', 'worker'], severity: 'warning', reason },
    { from: 'leader', to: 'worker', severity: 'warning', reason },
  ],
});
