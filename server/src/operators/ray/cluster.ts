/** What any cluster spec becomes, whichever kind holds it. */
import type { LabelMap } from '../../kubernetes/labels';
import { MAX_PORT, PortSet } from '../../kubernetes/ports';
import type { Field } from '../../manifests/field';
import { doubtsAbout } from '../../manifests/unknown';
import { envValue } from '../../model/containers';
import type { PodGroup } from '../../model/endpoints';
import { flowsAmong, type Flow, type Need } from '../../model/flows';
import { listenerPorts } from '../../model/listeners';
import type { Model } from '../../model/model';
import type { Prediction } from '../../model/prediction';
import { apiServerFlow } from '../core/needs';
import type { AdapterContext } from '../system';
import { codeFlarePolicies } from './codeflare';
import { nativePolicies } from './native-policy';
import { closedGateOf, headObjections, nameObjections } from './objections';
import { clusterPods, historyCollector, type ClusterPods } from './pods';
import { asPort, pinnedPorts, portOf, USUAL_PORTS } from './ports';
import { redisFlows } from './redis';
import { clusterServices, outsideFlows, unknownEntrances, type ClusterServices } from './services';
import { sinceV1, type Cluster } from './spec';

type Purpose = Omit<Need, 'kind'>;

/** No random port lies below these, so a rule that denies ssh does no harm. */
const UNPRIVILEGED = PortSet.range(1024, MAX_PORT);

const RANDOM_PORTS: Purpose = {
  severity: 'error',
  reason: 'Ray nodes talk to each other on random ports.',
  consequence: 'workers cannot join, or their tasks hang',
};
const PINNED_PORTS: Purpose = { ...RANDOM_PORTS, reason: 'Ray nodes talk to each other on the ports that are pinned.' };
const AGENT: Purpose = {
  severity: 'info',
  reason: 'The dashboard calls the agent on each node.',
  consequence: 'no job can be started on a worker',
};
const COLLECTOR: Purpose = {
  severity: 'warning',
  reason: 'The history collector reads from the dashboard.',
  consequence: 'the history collector exits',
};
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
      objections: [...nameObjections(resource), ...headObjections(cluster, head, services.head), ...native.objections],
      doubts: doubtsAbout([...switches, codeFlare?.oauth, ...unknownEntrances(cluster)], resource),
      dormant: closedGateOf(cluster),
      flows: (model) => [
        ...nodeFlows(cluster, pods),
        ...apiServerFlows(cluster, pods, model),
        ...[head, ...helpers].flatMap((from) => redisFlows(cluster, from, model)),
        ...outsideFlows(cluster, services, model),
      ],
    },
  };
}

function nodeFlows(cluster: Cluster, { head, workers }: ClusterPods): Flow[] {
  const nodes = [head, ...workers];
  const specs = [cluster.head, ...cluster.workers];
  const pinned = new Map(specs.map((spec, at) => [nodes[at], pinnedPorts(spec)]));
  const need = [...pinned.values()].every(Boolean) ? PINNED_PORTS : RANDOM_PORTS;
  const essential = UNPRIVILEGED.union(listenerPorts(nodes.flatMap(({ listeners }) => listeners)));
  const flows = flowsAmong(nodes, need, (to) => pinned.get(to) ?? PortSet.ALL_TCP).map((flow) =>
    flow.ports === PortSet.ALL_TCP ? { ...flow, essential } : flow,
  );

  // A node that is open on all ports needs nothing more.
  const addIfPinned = (from: PodGroup, to: PodGroup, port: number | undefined, purpose: Purpose): void => {
    if (!pinned.get(to) || port === undefined) return;
    const { resource } = cluster;
    const evidence = to.template.keySpan;
    flows.push({ from, to, ports: PortSet.of(port), need: { ...purpose, kind: 'job' }, resource, evidence });
  };
  const collector = historyCollector(cluster);
  for (const [at, worker] of workers.entries()) {
    const spec = cluster.workers[at];
    addIfPinned(head, worker, spec && portOf(spec, 'dashboard-agent-listen-port'), AGENT);
    if (!collector) continue;
    addIfPinned(worker, head, asPort(envValue(collector, 'RAY_DASHBOARD_PORT') || USUAL_PORTS.dashboard), COLLECTOR);
  }
  return flows;
}

/** The features that make nodes call the API server. */
function apiServerSwitches({ resource, spec }: Cluster): Record<'autoscaler' | 'tokenReview', Field | undefined> {
  return {
    autoscaler: spec.get('enableInTreeAutoscaling'),
    tokenReview: sinceV1(resource, spec.get('authOptions', 'enableK8sTokenAuth')),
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
