/** What the four kinds of Domino's distributed compute operator have in common. */
import { Labels, makeAddedLabels, readLabels, toLabelMap, type Label, type LabelMap } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import { makeSelector } from '../../kubernetes/selector';
import type { Field, Unknown } from '../../manifests/field';
import { getNameSpan, type Resource } from '../../manifests/resource';
import { isUnknown } from '../../manifests/unknown';
import { asContainer, findFlag, isSwitchedOn, readCommandLine } from '../../model/containers';
import type { ContainerPort, Listener, PodGroup, Pods } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import type { Objects } from '../../model/objects';
import { makeStandIn } from '../../model/platform';
import { mayExceedOne } from '../../model/pod-groups';
import { listServicePortsFor, readPortSetting, type PortSetting } from '../../model/ports';
import { makeDerivedService, type Service } from '../../model/services';
import type { Policy } from '../../policy/policy';
import { pickContainerRunning } from '../installation';
import type { AdapterContext } from '../system';
import { listStatefulSetLabels } from '../workloads';

export const DOMINO = {
  id: 'domino',
  name: 'Domino',
  operator: {
    image: /\bdistributed-compute-operator([:@]|$)/,
    labels: { 'app.kubernetes.io/name': 'distributed-compute-operator' },
  },
};

const COMPONENT = 'app.kubernetes.io/component';

const DEFAULT_TAGS = { ray: '1.6.0-cpu', spark: '3.0.2-debian-10-r0', dask: '2021.7.2', mpi: '0.22.1' };

export interface DominoCluster {
  readonly resource: Resource;
  readonly spec: Field;
  readonly app: keyof typeof DEFAULT_TAGS;
  /** How the names of the cluster's StatefulSets, Services and policies start. */
  readonly prefix: string;
  /** The labels that select all of the cluster's pods. */
  readonly labels: LabelMap;
  /** The labels that make a pod a client of the cluster. The operator creates no client itself. */
  readonly clientLabels: LabelMap;
}

/** Predicts what is particular to one kind. */
export type Predictor = (cluster: DominoCluster, context: AdapterContext) => ClusterParts;

interface ClusterParts {
  readonly pods: readonly PodGroup[];
  readonly services: readonly Service[];
  readonly policies: readonly Policy[];
  readonly flows: (clients: readonly Pods[], model: Model) => Flow[];
}

export function readDominoCluster(resource: Resource, app: DominoCluster['app']): DominoCluster {
  const spec = resource.root.get('spec');
  const settings = spec.get('networkPolicy');
  // Early releases have another name for the field, and MPI has no default.
  const clientLabels = findLabelsIn(settings.get('clientLabels')) ?? findLabelsIn(settings.get('clientServerLabels'));
  return {
    resource,
    spec,
    app,
    prefix: `${resource.name}-${app}`,
    labels: { 'app.kubernetes.io/name': app, 'app.kubernetes.io/instance': resource.name },
    clientLabels: clientLabels ?? (app === 'mpi' ? {} : getDefaultClientLabels(app)),
  };
}

export function getDefaultClientLabels(app: DominoCluster['app']): LabelMap {
  return { [`${app}-client`]: 'true' };
}

/** The labels of a map. Undefined if it has none. */
export function findLabelsIn(map: Field): LabelMap | undefined {
  const labels = readLabels(map);
  return labels.length > 0 ? toLabelMap(labels) : undefined;
}

export function getRoleLabels({ labels }: DominoCluster, role: string): LabelMap {
  return { ...labels, [COMPONENT]: role };
}

/** All five labels that the operator sets, before those of the user replace any. */
export function getStandardLabels(cluster: DominoCluster, role: string): LabelMap {
  return {
    ...getRoleLabels(cluster, role),
    'app.kubernetes.io/version': cluster.spec.get('image', 'tag').text() ?? DEFAULT_TAGS[cluster.app],
    'app.kubernetes.io/managed-by': 'distributed-compute-operator',
  };
}

interface RoleDraft {
  readonly role: string;
  /** The user's labels, the strongest last. Each kind has its own order. */
  readonly labels: readonly Label[];
  readonly ports: readonly (ContainerPort | Unknown)[];
  readonly listeners?: readonly (Listener | Unknown)[];
}

/** The pods of a role: a StatefulSet that the operator builds from `spec.<role>`, with no pod template. */
export function predictRolePods(cluster: DominoCluster, draft: RoleDraft, { pods, objects }: AdapterContext): PodGroup {
  const { spec, prefix } = cluster;
  const { role } = draft;
  const own = spec.get(role);
  return pods({
    role,
    template: own.get('template'),
    defaults: makeAddedLabels(DOMINO.name, getStandardLabels(cluster, role)),
    overrides: [...draft.labels, ...listStatefulSetLabels(`${prefix}-${role}`)],
    labelsAt: own.get('labels'),
    annotations: [own.get('annotations')],
    mutualTlsMode: findMutualTlsMode(cluster, objects),
    parents: { 'the other objects': spec.get('globalLabels') },
    identity: { owner: cluster.labels, role: { [COMPONENT]: role } },
    extraContainers: [...asContainer({ env: spec.get('envVars') }), ...own.get('initContainers').items()],
    extraPorts: draft.ports,
    listeners: draft.listeners,
    replicated: role === 'worker' && (mayExceedOne(own.get('replicas')) || spec.get('autoscaling').exists),
  });
}

/** The mode of mutual TLS, which only applies with `--istio-enabled`. While that is unknown, `STRICT` is ignored. */
function findMutualTlsMode({ resource, spec }: DominoCluster, objects: Objects): Field | undefined {
  const mode = spec.get('istioMutualTLSMode');
  if (!mode.text()) return undefined;
  const [operator] = objects.listOperators(DOMINO.id, resource);
  const words = operator && readCommandLine(pickContainerRunning(operator, DOMINO.operator.image));
  const isApplied = words ? isSwitchedOn(findFlag(words, 'istio-enabled')) : 'unknown';
  return isApplied === 'yes' || (isApplied === 'unknown' && mode.text() !== 'STRICT') ? mode : undefined;
}

/** The user's labels as Dask and MPI order them: `globalLabels` are the weaker, and cannot change the component. */
export function listGlobalThenOwnLabels({ spec }: DominoCluster, role: string): Label[] {
  const global = readLabels(spec.get('globalLabels')).filter(({ key }) => key !== COMPONENT);
  return [...global, ...readLabels(spec.get(role, 'labels'))];
}

export function predictRoleService(cluster: DominoCluster, { role = '', ports = [] }: PodGroup): Service {
  return makeDerivedService(cluster.resource, `${cluster.prefix}-${role}`, getRoleLabels(cluster, role), {
    ports: listServicePortsFor(ports),
    headless: true,
  });
}

/** The pods in the cluster's namespace with some labels, or a stand-in when the workspace shows none. */
export function listOutsidePods({ resource }: DominoCluster, labels: LabelMap, what: string, model: Model): Pods[] {
  const entries = Object.entries(labels);
  const query = { resource, podSelector: makeSelector(labels, resource.root), scope: resource.namespace };
  const found = (entries.length > 0 ? model.selectPods(query) : []).filter(
    (group) =>
      group.resource !== resource &&
      group.namespace === resource.namespace &&
      entries.every(([key, value]) => group.labels.get(key)?.value === value),
  );
  if (found.length > 0) return found;
  const known = Labels.UNKNOWN.with(makeAddedLabels(DOMINO.name, labels));
  return [makeStandIn(`${what} of ${resource.kind} "${resource.name}"`, resource.namespace, known)];
}

/** Flows between the cluster and its clients. The operator's policies admit them, which is all that shows the need. */
export function predictClientFlows(
  { resource }: DominoCluster,
  [sources, targets]: readonly [readonly Pods[], readonly Pods[]],
  ports: PortSet | PortSetting,
  need: Pick<Need, 'reason' | 'consequence'> & { readonly optional?: boolean },
): Flow[] {
  const { reason, consequence, optional } = need;
  if (isUnknown(ports)) return [];
  return sources.flatMap((from) =>
    targets.map((to): Flow => {
      const severity = !optional && from.resource && to.resource ? 'warning' : 'info';
      return {
        from,
        to,
        ports: typeof ports === 'number' ? PortSet.of(ports) : ports,
        need: { kind: 'client', severity, reason, consequence },
        resource,
        evidence: getNameSpan(resource),
      };
    }),
  );
}

export function getPortAt({ spec }: DominoCluster, key: string, usual: number): PortSetting {
  return readPortSetting(spec.get(key), usual);
}

export function listPortsAt({ spec }: DominoCluster, key: string): PortSetting[] {
  return spec
    .get(key)
    .items()
    .flatMap((item) => readPortSetting(item, undefined) ?? []);
}
