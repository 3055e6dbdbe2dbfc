/** What any cluster spec becomes, whichever kind holds it. */
import type { LabelMap } from '../../kubernetes/labels';
import type { Field } from '../../manifests/field';
import { doubtsAbout } from '../../manifests/unknown';
import type { PodGroup } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import type { Model, Prediction } from '../../model/model';
import { apiServerFlow } from '../../traffic/accounts/api-server';
import type { AdapterContext } from '../system';
import { codeFlarePolicies } from './codeflare';
import { historyUploads } from './history';
import { nativePolicies } from './native-policy';
import { nodeFlows, unknownNodePorts } from './node-traffic';
import { closedGateOf, headObjections, nameObjections, releaseObjections } from './objections';
import { clusterPods, type ClusterPods } from './pods';
import { redisFlows } from './redis';
import { laterField } from './releases';
import { clusterServices, outsideFlows, unknownEntrances, type ClusterServices } from './services';
import type { Cluster } from './spec';

type Purpose = Omit<Need, 'kind'>;

const AUTOSCALER: Purpose = {
  severity: 'error',
  reason: 'The Ray autoscaler resizes the cluster through the API server.',
  consequence: 'the autoscaler cannot add or remove workers',
};
const TOKEN_REVIEW: Purpose = {
  severity: 'error',
  reason: 'Ray has the API server check tokens.',
  consequence: 'no token can be checked',
};
/** It is not certain that workers check tokens themselves. */
const WORKER_TOKEN_REVIEW: Purpose = { ...TOKEN_REVIEW, severity: 'info' };
const OAUTH: Purpose = {
  severity: 'warning',
  reason: 'The OAuth proxy has the API server check its users.',
  consequence: 'nobody can sign in to the dashboard',
};

export interface ClusterOptions {
  /** The name of the RayJob or RayService that creates the cluster. */
  readonly owner?: string;
  /** The names of the head's ports that clients from outside the job are expected on. */
  readonly awaited?: readonly string[];
  /** The labels of the submitter that the native policy admits. */
  readonly submitter?: LabelMap;
}

export interface PredictedCluster {
  readonly head: PodGroup;
  /** The head and the workers. */
  readonly nodes: readonly PodGroup[];
  readonly services: ClusterServices;
  readonly prediction: Prediction & Required<Pick<Prediction, 'pods' | 'flows' | 'objections' | 'doubts'>>;
}

export function predictCluster(cluster: Cluster, options: ClusterOptions, context: AdapterContext): PredictedCluster {
  const { resource, name, codeFlare, objects } = cluster;
  const pods = clusterPods(cluster, options.awaited ?? [], context);
  const { head, workers, cleanup } = pods;
  const services = clusterServices(cluster, options.owner);
  const native = nativePolicies(cluster, options.submitter);
  const [nodes, helpers] = [[head, ...workers], cleanup ? [cleanup] : []];
  const switches = Object.values(apiServerSwitches(cluster)).map((field) => field?.boolean());
  return {
    head,
    nodes,
    services,
    prediction: {
      isJob: true,
      pods: [...nodes, ...helpers],
      services: services.all,
      policies: [...native.policies, ...(codeFlare ? codeFlarePolicies(resource, name, codeFlare, objects) : [])],
      objections: [
        ...nameObjections(cluster),
        ...releaseObjections(cluster),
        ...headObjections(cluster, head, services.head),
        ...native.objections,
      ],
      doubts: doubtsAbout(
        [...switches, codeFlare?.oauth, ...unknownEntrances(cluster), ...unknownNodePorts(cluster)],
        resource,
      ),
      dormant: closedGateOf(cluster),
      flows: (model) => [
        ...nodeFlows(cluster, pods),
        ...apiServerFlows(cluster, pods, model),
        ...[head, ...helpers].flatMap((from) => redisFlows(cluster, from, model)),
        ...historyUploads(cluster, nodes, model),
        ...outsideFlows(cluster, services, model),
      ],
    },
  };
}

/** The features that make nodes call the API server. */
function apiServerSwitches(cluster: Cluster): Record<'autoscaler' | 'tokenReview', Field | undefined> {
  return {
    autoscaler: cluster.spec.get('enableInTreeAutoscaling'),
    tokenReview: laterField(cluster, cluster.spec.get('authOptions'), 'enableK8sTokenAuth'),
  };
}

function apiServerFlows(cluster: Cluster, { head, workers }: ClusterPods, model: Model): Flow[] {
  const when = (field: Field | undefined, from: PodGroup, purpose: Purpose): Flow[] =>
    field?.boolean() === true ? [apiServerFlow(from, purpose, field.keySpan, model)] : [];
  const { autoscaler, tokenReview } = apiServerSwitches(cluster);
  return [
    ...when(autoscaler, head, AUTOSCALER),
    ...when(tokenReview, head, TOKEN_REVIEW),
    ...workers.flatMap((worker) => when(tokenReview, worker, WORKER_TOKEN_REVIEW)),
    ...(cluster.codeFlare?.oauth === true ? [apiServerFlow(head, OAUTH, head.template.keySpan, model)] : []),
  ];
}
