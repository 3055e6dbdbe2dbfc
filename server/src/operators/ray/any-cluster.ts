/** The Ray clusters that an SDK or a notebook will start in a namespace. */
import { PortSet } from '../../kubernetes/ports';
import { ANY } from '../../manifests/placeholders';
import type { Listener } from '../../model/endpoints';
import { assumeNeed } from '../../model/flows';
import { RAY_HEAD } from '../frameworks/job-traffic';
import { makeFamilyPods, type JobFamily } from '../generation';
import { listOperatorPods } from '../operator-pods';
import { KUBERAY } from './operator';
import { METRICS_PORT, USUAL_PORTS } from './ports';
import { CLUSTER_LABEL, NODE_TYPE_LABEL } from './spec';

const HEAD_LISTENERS: readonly Listener[] = [
  { ...RAY_HEAD.client, awaitsClients: true, port: USUAL_PORTS.client },
  { ...RAY_HEAD.dashboard, awaitsClients: true, port: USUAL_PORTS.dashboard },
  { ...RAY_HEAD.gcs, port: USUAL_PORTS['gcs-server'] },
];
const METRICS: Listener = { purpose: 'metrics', name: 'Ray metrics', port: METRICS_PORT };

export const ANY_CLUSTER: JobFamily = {
  kind: 'RayCluster',
  types: ['RayCluster.ray.io', 'RayJob.ray.io', 'RayService.ray.io', 'RayCronJob.ray.io'],
  isFromSdk: true,
  noun: 'Ray cluster',
  in: (namespace, model) => {
    const member = { [CLUSTER_LABEL]: ANY };
    const nodes = makeFamilyPods('the nodes of any Ray cluster', namespace, member, [METRICS]);
    const head = makeFamilyPods(
      'the head of any Ray cluster',
      namespace,
      { ...member, [NODE_TYPE_LABEL]: 'head' },
      HEAD_LISTENERS,
    );
    const submitter = makeFamilyPods('the submitter of any RayJob', namespace, {
      'ray.io/originated-from-crd': 'RayJob',
    });
    const dashboard = { to: head, ports: PortSet.of(USUAL_PORTS.dashboard) };
    const polling = assumeNeed('operator', "KubeRay polls the dashboard for the job's status.");
    return {
      pods: [nodes, head, submitter],
      demands: [
        {
          from: nodes,
          to: nodes,
          ports: PortSet.ALL_TCP,
          need: assumeNeed('job', 'Ray nodes talk to each other on random ports.'),
        },
        { from: submitter, ...dashboard, need: assumeNeed('client', 'The submitter sends the job to the dashboard.') },
        ...listOperatorPods(KUBERAY, undefined, model).map((from) => ({ from, ...dashboard, need: polling })),
      ],
      caveats: [
        'They assume the usual ports, and KubeRay 1.7 or later for submitters. Ray Serve, the autoscaler and Redis ' +
          'get a rule only if a cluster in the workspace shows the need.',
      ],
    };
  },
};
