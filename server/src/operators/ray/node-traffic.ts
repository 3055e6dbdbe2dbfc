/** What the nodes of a cluster need from each other. */
import { EPHEMERAL_PORTS, MAX_PORT, PortSet } from '../../kubernetes/ports';
import type { Unknown } from '../../manifests/field';
import { isUnknown } from '../../manifests/unknown';
import { readEnvValue } from '../../model/containers';
import type { Endpoint, PodGroup } from '../../model/endpoints';
import { listFlowsAmong, type Flow, type Need } from '../../model/flows';
import { isDefined } from '../../util/collections';
import { predictPossibleCollectiveFlows, RAY_NODE_TRAFFIC, RAY_WORKER_PORTS } from '../frameworks/job-traffic';
import { computeKernelPorts, computeRandomRayPortsIn, namesCollectives } from '../frameworks/kernel-ports';
import { findHistoryCollector, type ClusterPods } from './pods';
import { asPort, findPort, findStartParameterField, USUAL_PORTS } from './ports';
import type { NodeSpec, RayCluster } from './spec';
import { readStartParameter } from './start-parameters';

type Purpose = Omit<Need, 'kind'>;

/** The raylet and the agents take a random port unless these pin them. */
const DAEMON_PORTS = [
  'node-manager-port',
  'object-manager-port',
  'dashboard-agent-grpc-port',
  'runtime-env-agent-port',
];
const PORT_PARAMETERS = [...DAEMON_PORTS, 'min-worker-port', 'max-worker-port', 'worker-port-list'];

const PINNED: Purpose = { ...RAY_NODE_TRAFFIC, reason: 'Ray nodes talk to each other on the ports that are pinned.' };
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

/** The ports on which other nodes call a node. */
interface NodePorts {
  /** The ports that the node is known to use. */
  readonly used: PortSet;
  /** No port is left to chance, or set to a value that the files do not show. */
  readonly isPinned: boolean;
}

const UNPINNED = PortSet.range(RAY_WORKER_PORTS.first, RAY_WORKER_PORTS.last).union(
  computeRandomRayPortsIn(EPHEMERAL_PORTS),
);
/** The ports of a node that sets none, which is most nodes. Their flows all share these values. */
const USUAL_NODE_PORTS: Readonly<Record<NodeSpec['type'], NodePorts>> = {
  head: { used: UNPINNED.union(PortSet.of(USUAL_PORTS['gcs-server'])), isPinned: false },
  worker: { used: UNPINNED, isPinned: false },
};

export function predictNodeFlows(cluster: RayCluster, { head, workers }: ClusterPods): Flow[] {
  const { resource } = cluster;
  const nodes = [head, ...workers];
  const specs = [cluster.head, ...cluster.workers];
  const ports = new Map<Endpoint, NodePorts>(
    nodes.map((node, at) => [node, getNodePorts(specs[at] ?? cluster.head, node)]),
  );
  const isPinned = (node: Endpoint): boolean => ports.get(node)?.isPinned === true;
  const flows = listFlowsAmong(nodes, nodes.every(isPinned) ? PINNED : RAY_NODE_TRAFFIC).map((flow): Flow => {
    const used = ports.get(flow.to)?.used ?? flow.ports;
    return isPinned(flow.to) ? { ...flow, ports: used } : { essential: used, ...flow };
  });
  if (nodes.some(isPinned)) {
    const isNamed = namesCollectives(cluster.spec.parent?.get('entrypoint').text());
    flows.push(
      ...predictPossibleCollectiveFlows(nodes, 'Ray Train, NCCL or Gloo', isNamed).filter(({ to }) => isPinned(to)),
    );
  }

  const add = (from: PodGroup, to: PodGroup, port: number | undefined, purpose: Purpose): void => {
    if (port === undefined) return;
    const evidence = to.template.keySpan;
    flows.push({ from, to, ports: PortSet.of(port), need: { ...purpose, kind: 'job' }, resource, evidence });
  };
  const collector = findHistoryCollector(cluster);
  for (const [at, worker] of workers.entries()) {
    const spec = cluster.workers[at];
    if (spec && isPinned(worker)) add(head, worker, findPort(spec, 'dashboard-agent-listen-port'), AGENT);
    if (collector)
      add(worker, head, asPort(readEnvValue(collector, 'RAY_DASHBOARD_PORT') || USUAL_PORTS.dashboard), COLLECTOR);
  }
  return flows;
}

/** The ports between nodes that a template fills in. */
export function listUnknownNodePorts({ head, workers }: RayCluster): Unknown[] {
  return [head, ...workers]
    .filter(maySetPorts)
    .flatMap((node) =>
      PORT_PARAMETERS.filter((name) => readStartParameter(node, name) !== undefined).map(
        (name) => findStartParameterField(node, name)?.unknown,
      ),
    )
    .filter(isUnknown);
}

function maySetPorts({ field, ownCommand }: NodeSpec): boolean {
  return (
    ownCommand !== undefined ||
    field
      .get('rayStartParams')
      .entries()
      .some(({ key }) => key.includes('port'))
  );
}

function getNodePorts(node: NodeSpec, pods: PodGroup): NodePorts {
  return maySetPorts(node) || computeKernelPorts(pods) !== EPHEMERAL_PORTS
    ? readNodePorts(node, pods)
    : USUAL_NODE_PORTS[node.type];
}

function readNodePorts(node: NodeSpec, pods: PodGroup): NodePorts {
  const written = DAEMON_PORTS.map((name) => readStartParameter(node, name) ?? '0');
  const workerPorts = findWorkerPorts(node);
  const single = written.map(asPort).concat(node.type === 'head' ? [findPort(node, 'port')] : []);
  const isRandom = written.includes('0') || workerPorts === 'random';
  const fixedWorkerPorts = workerPorts === 'random' ? undefined : workerPorts;
  return {
    used: PortSet.union([
      PortSet.ofEach(single.filter(isDefined)),
      fixedWorkerPorts ?? PortSet.NONE,
      isRandom ? computeRandomRayPortsIn(computeKernelPorts(pods)) : PortSet.NONE,
    ]),
    isPinned: fixedWorkerPorts !== undefined && single.every(isDefined),
  };
}

/**
 * The ports of a node's worker processes. Undefined where the files do not show them. A lowest port of 0 leaves them to
 * the kernel, and a highest of 0 is no limit.
 */
function findWorkerPorts(node: NodeSpec): PortSet | 'random' | undefined {
  const listed = readStartParameter(node, 'worker-port-list')?.split(',').map(asPort);
  if (listed) return listed.every(isDefined) ? PortSet.ofEach(listed) : undefined;
  const [lowest, highest] = [readStartParameter(node, 'min-worker-port'), readStartParameter(node, 'max-worker-port')];
  if (lowest === '0') return 'random';
  const first = asPort(lowest ?? RAY_WORKER_PORTS.first);
  const last = highest === '0' ? MAX_PORT : asPort(highest ?? RAY_WORKER_PORTS.last);
  return first !== undefined && last !== undefined && first <= last ? PortSet.range(first, last) : undefined;
}
