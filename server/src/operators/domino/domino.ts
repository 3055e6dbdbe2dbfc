import { PortSet } from '../../kubernetes/ports';
import { doubtUnknowns } from '../../manifests/unknown';
import type { PodGroup } from '../../model/endpoints';
import {
  listUnknownServicePorts,
  makeDerivedService,
  makeTcpServicePort,
  readServicePorts,
  type ServicePort,
} from '../../model/services';
import { defineFamilies } from '../described/family';
import type { Adapter, System } from '../system';
import {
  DOMINO,
  listOutsidePods,
  predictClientFlows,
  readDominoCluster,
  type DominoCluster,
  type Predictor,
} from './cluster';
import { predictDask } from './dask';
import { predictMpi } from './mpi';
import { arePoliciesEnabled, makePeer, makeRule, predictClusterPolicy } from './policies';
import { predictRay } from './ray';
import { predictSpark } from './spark';

const GROUP = 'distributed-compute.dominodatalab.com';

const CALLING_BACK = {
  reason: 'The cluster calls back to the proxy ports of its clients.',
  consequence: 'calls back to the client fail',
  optional: true,
};

const KINDS: readonly { readonly title: string; readonly app: DominoCluster['app']; readonly predict: Predictor }[] = [
  { title: 'Ray', app: 'ray', predict: predictRay },
  { title: 'Spark', app: 'spark', predict: predictSpark },
  { title: 'Dask', app: 'dask', predict: predictDask },
  { title: 'MPI', app: 'mpi', predict: predictMpi },
];

const getDominoType = (title: string): string => `${title}Cluster.${GROUP}`;

export const domino: System = {
  ...DOMINO,
  admit: withAccount,
  kinds: Object.fromEntries(KINDS.map(({ title, app, predict }) => [getDominoType(title), makeAdapter(app, predict)])),
  jobTypes: KINDS.map(({ title }) => getDominoType(title)),
  families: KINDS.flatMap(({ title, app }) =>
    defineFamilies(
      DOMINO,
      {
        kind: getDominoType(title),
        labels: { 'app.kubernetes.io/name': app, 'app.kubernetes.io/managed-by': 'distributed-compute-operator' },
        pods: { node: {} },
        traffic: [{ shape: 'undeclared' }],
      },
      {
        noun: `Domino ${title} cluster`,
        caveat: "Each cluster chooses its clients by label, so they are left to Domino's own policies.",
      },
    ),
  ),
};

/** Adds what every kind has: a Service and a policy that let the cluster call its clients, and so isolate them. */
function makeAdapter(app: DominoCluster['app'], predict: Predictor): Adapter {
  return (resource, context) => {
    const cluster = readDominoCluster(resource, app);
    // The operator ignores a Spark cluster with this obsolete field.
    if (app === 'spark' && cluster.spec.get('worker', 'workerMemoryLimit').exists) return {};
    const { pods, services, policies, flows } = predict(cluster, context);
    const { prefix, clientLabels, labels } = cluster;
    const ports = listProxyPorts(cluster);
    const rules = ports.map(({ target, protocol }) => makeRule([makePeer(labels)], target, protocol));
    const numbers = ports.flatMap(({ target, protocol }) =>
      typeof target === 'number' ? PortSet.of(target, protocol) : [],
    );
    const unknownPorts = listUnknownServicePorts(cluster.spec.get('additionalClientPorts'));
    const hasClientLabels = Object.keys(clientLabels).length > 0;
    return {
      isJob: true,
      pods,
      services: hasClientLabels
        ? [...services, makeDerivedService(resource, `${prefix}-proxy`, clientLabels, { ports })]
        : services,
      policies: [...policies, predictClusterPolicy(cluster, 'proxy', clientLabels, rules)],
      doubts: doubtUnknowns(app === 'mpi' ? unknownPorts : [arePoliciesEnabled(cluster), ...unknownPorts], resource),
      flows(model) {
        const clients = listOutsidePods(cluster, clientLabels, 'the clients', model);
        const callbacks =
          numbers.length > 0 ? predictClientFlows(cluster, [pods, clients], PortSet.union(numbers), CALLING_BACK) : [];
        return [...flows(clients, model), ...callbacks];
      },
    };
  };
}

function listProxyPorts({ spec }: DominoCluster): ServicePort[] {
  const list = spec.get('additionalClientPorts');
  if (list.items().length === 0) return [makeTcpServicePort(undefined, 8899)];
  // The policy has no fallback from `targetPort` to `port`.
  return readServicePorts(list).filter(({ field }) => field?.get('targetPort').exists);
}

/** The operator generates an account unless the resource names one, and grants the policy only to the generated one. */
function withAccount(group: PodGroup): PodGroup {
  const { group: apiGroup, kind, name, root } = group.resource;
  if (apiGroup !== 'distributed-compute.dominodatalab.com') return group;
  const spec = root.get('spec');
  const grantee = `${name}-${kind.replace('Cluster', '').toLowerCase()}`;
  // Early releases have another name for the field.
  const own = [spec.get('serviceAccount', 'name'), spec.get('serviceAccountName')].find((field) => field.text());
  const policyAt = spec.get('podSecurityPolicy');
  return {
    ...group,
    account: { name: own?.text() ?? grantee, field: own ?? policyAt, pspGrant: { policyAt, grantee } },
  };
}
