/** What any cluster spec becomes, whichever kind holds it. */
import type { LabelMap } from '../../kubernetes/labels';
import type { Field } from '../../manifests/field';
import { doubtUnknowns } from '../../manifests/unknown';
import type { PodGroup } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import type { Model, Prediction } from '../../model/model';
import { predictApiServerFlow } from '../../traffic/accounts/api-server';
import type { AdapterContext } from '../system';
import { predictCodeFlarePolicies } from './codeflare';
import { predictHistoryUploads } from './history';
import { predictNativePolicies } from './native-policy';
import { listUnknownNodePorts, predictNodeFlows } from './node-traffic';
import { predictClusterPods, type ClusterPods } from './pods';
import { findDormancy, findHeadProblems, findNameProblems, findReleaseProblems } from './problems';
import { predictRedisFlows } from './redis';
import { findLaterField } from './releases';
import { listUnknownEntrances, predictClusterServices, predictOutsideFlows, type ClusterServices } from './services';
import type { RayCluster } from './spec';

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
/** A worker's token review is only a note, since it is not certain that workers check tokens themselves. */
const WORKER_TOKEN_REVIEW: Purpose = { ...TOKEN_REVIEW, severity: 'info' };
const OAUTH: Purpose = {
  severity: 'warning',
  reason: 'The OAuth proxy has the API server check its users.',
  consequence: 'nobody can sign in to the dashboard',
};

export interface RayClusterOptions {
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
  readonly prediction: Prediction & Required<Pick<Prediction, 'pods' | 'flows' | 'problems' | 'doubts'>>;
}

export function predictCluster(
  cluster: RayCluster,
  options: RayClusterOptions,
  context: AdapterContext,
): PredictedCluster {
  const { resource, name, codeFlare, objects } = cluster;
  const pods = predictClusterPods(cluster, options.awaited ?? [], context);
  const { head, workers, cleanup } = pods;
  const services = predictClusterServices(cluster, options.owner);
  const native = predictNativePolicies(cluster, options.submitter);
  const nodes = [head].concat(workers);
  const helpers = cleanup ? [cleanup] : [];
  const switches = Object.values(getApiServerSwitches(cluster)).map((field) => field?.boolean());
  return {
    head,
    nodes,
    services,
    prediction: {
      isJob: true,
      pods: nodes.concat(helpers),
      services: services.all,
      policies: [
        ...native.policies,
        ...(codeFlare ? predictCodeFlarePolicies(resource, name, codeFlare, objects) : []),
      ],
      problems: [
        ...findNameProblems(cluster),
        ...findReleaseProblems(cluster),
        ...findHeadProblems(cluster, head, services.head),
        ...native.problems,
      ],
      doubts: doubtUnknowns(
        [...switches, codeFlare?.oauth, ...listUnknownEntrances(cluster), ...listUnknownNodePorts(cluster)],
        resource,
      ),
      dormant: findDormancy(cluster),
      flows: (model) => [
        ...predictNodeFlows(cluster, pods),
        ...predictApiServerFlows(cluster, pods, model),
        ...[head, ...helpers].flatMap((from) => predictRedisFlows(cluster, from, model)),
        ...predictHistoryUploads(cluster, nodes, model),
        ...predictOutsideFlows(cluster, services, model),
      ],
    },
  };
}

/** The features that make nodes call the API server. */
function getApiServerSwitches(cluster: RayCluster): Record<'autoscaler' | 'tokenReview', Field | undefined> {
  return {
    autoscaler: cluster.spec.get('enableInTreeAutoscaling'),
    tokenReview: findLaterField(cluster, cluster.spec.get('authOptions'), 'enableK8sTokenAuth'),
  };
}

function predictApiServerFlows(cluster: RayCluster, { head, workers }: ClusterPods, model: Model): Flow[] {
  const when = (field: Field | undefined, from: PodGroup, purpose: Purpose): Flow[] =>
    field?.boolean() === true ? [predictApiServerFlow(from, purpose, field.keySpan, model)] : [];
  const { autoscaler, tokenReview } = getApiServerSwitches(cluster);
  return [
    ...when(autoscaler, head, AUTOSCALER),
    ...when(tokenReview, head, TOKEN_REVIEW),
    ...workers.flatMap((worker) => when(tokenReview, worker, WORKER_TOKEN_REVIEW)),
    ...(cluster.codeFlare?.oauth === true ? [predictApiServerFlow(head, OAUTH, head.template.keySpan, model)] : []),
  ];
}
