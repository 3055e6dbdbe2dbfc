/** The shapes of traffic within a job that training frameworks share. */
import type { Severity } from '../../config/severity';
import { PortSet } from '../../kubernetes/ports';
import { getNameSpan } from '../../manifests/resource';
import { isKnown, isUnknown } from '../../manifests/unknown';
import type { Listener, PodGroup } from '../../model/endpoints';
import { listFlowsAmong, type Flow, type Need } from '../../model/flows';
import type { PortSetting } from '../../model/ports';
import {
  computeKernelPorts,
  computeRandomRayPortsIn,
  configuresCollectives,
  configuresMpiPorts,
  hasGpu,
} from './kernel-ports';

/** The servers of a Ray head, whichever operator runs it. */
export const RAY_HEAD = {
  client: { name: 'Ray Client', purpose: 'client', scheme: 'ray', runsCode: true },
  dashboard: { name: 'the Ray dashboard', purpose: 'client', runsCode: true },
  gcs: { name: 'the Ray GCS', purpose: 'internal', runsCode: true },
} as const satisfies Record<string, Omit<Listener, 'port'>>;

/** The ports that `ray start` gives to worker processes, unless it is told otherwise. */
export const RAY_WORKER_PORTS = { first: 10002, last: 19999 };

export const RAY_NODE_TRAFFIC: Omit<Need, 'kind'> = {
  severity: 'error',
  reason: 'Ray nodes talk to each other on random ports.',
  consequence: 'workers cannot join, or their tasks hang',
};

/** A flow from each source to each target. A lone pod needs none to itself. */
export function predictFlowsBetween(
  sources: readonly PodGroup[],
  targets: readonly PodGroup[],
  ports: PortSet,
  need: Omit<Need, 'kind'>,
): Flow[] {
  const jobNeed: Need = { kind: 'job', ...need };
  return targets.flatMap((to) =>
    sources
      .filter((from) => from !== to || to.replicated)
      .map((from) => ({ from, to, ports, need: jobNeed, resource: to.resource, evidence: getNameSpan(to.resource) })),
  );
}

/**
 * Flows on some ports. If one is unknown, generated policies open all, and a written one is only at fault if it opens
 * none.
 */
export function predictFlowsOnPorts(
  sources: readonly PodGroup[],
  targets: readonly PodGroup[],
  ports: readonly PortSetting[],
  need: Omit<Need, 'kind'>,
): Flow[] {
  const known = ports.filter(isKnown);
  const flows = known.length > 0 ? predictFlowsBetween(sources, targets, PortSet.ofEach(known), need) : [];
  if (known.length === ports.length) return flows;
  const onAnyPort = predictFlowsBetween(sources, targets, PortSet.ALL_TCP, need).map((flow) => ({
    ...flow,
    anyPort: true,
  }));
  return [...flows, ...onAnyPort];
}

/**
 * The flows of NCCL, Gloo and MPI, which move data on ports that the kernel picks, wherever the processes first meet.
 */
export function predictCollectiveFlows(groups: readonly PodGroup[], severity: Severity): Flow[] {
  const reason = 'The processes of the job exchange data on ports that the kernel picks.';
  return listFlowsAmong(groups, { severity, reason, consequence: 'the job hangs or fails' }).map(onKernelPorts);
}

/**
 * The flows of a library that a job with fixed ports may use, and that leaves its own ports to the kernel.
 * @param library The library's name, as the subject of a sentence.
 * @param isNamed The job names the library, though its pods may not.
 */
export function predictPossibleCollectiveFlows(groups: readonly PodGroup[], library: string, isNamed = false): Flow[] {
  const isUsed = isNamed || groups.some(configuresCollectives);
  return listFlowsAmong(groups, {
    severity: isUsed ? 'warning' : 'info',
    reason: `${library} would exchange data on ports that the kernel picks.`,
    consequence: isUsed ? `${library} hangs` : `${library} would hang, should the job use it`,
  }).map(onKernelPorts);
}

/** The flows among the nodes that `ray start` makes when no port is pinned. */
export function predictRayNodeFlows(nodes: readonly PodGroup[], head: PodGroup, gcsPort: PortSetting): Flow[] {
  const workerPorts = PortSet.range(RAY_WORKER_PORTS.first, RAY_WORKER_PORTS.last);
  const amongNodes = nodes.flatMap((to) => {
    const essential = workerPorts.union(computeRandomRayPortsIn(computeKernelPorts(to)));
    return predictFlowsBetween(nodes, [to], PortSet.ALL_TCP, RAY_NODE_TRAFFIC).map((flow) => ({
      ...flow,
      essential,
      among: nodes,
    }));
  });
  return [...amongNodes, ...predictRendezvousFlows(nodes, head, gcsPort)];
}

/** Marks the kernel's range as essential. Only all ports are dependable, but that range will most likely do. */
export function onKernelPorts(flow: Flow): Flow {
  return { essential: computeKernelPorts(flow.to), ...flow };
}

/** The flows by which every process first calls one leader. The rule for the rest of their traffic admits these too. */
export function predictRendezvousFlows(groups: readonly PodGroup[], leader: PodGroup, port: PortSetting): Flow[] {
  const place = isUnknown(port) ? 'a port that a template fills in' : `port ${port}`;
  const flows = predictFlowsOnPorts(groups, [leader], [port], {
    severity: 'error',
    reason: `The processes of the job first meet on ${place}.`,
    consequence: `they never meet on ${place}`,
  });
  return flows.map((flow) => ({ among: groups, ...flow }));
}

export function predictTensorflowFlows(groups: readonly PodGroup[], portOf: (to: PodGroup) => PortSetting): Flow[] {
  const reason = 'Every replica in TF_CONFIG calls the others.';
  const need = { severity: 'error', reason, consequence: 'training never starts' } as const;
  const calls = groups
    .flatMap((to) => predictFlowsOnPorts(groups, [to], [portOf(to)], need))
    .map((flow) => ({ among: groups, ...flow }));
  // TensorFlow reduces over its own port, unless the code asks for NCCL, which only runs between GPUs.
  const accelerated = groups.filter((group) => hasGpu(group) || configuresCollectives(group));
  return [...calls, ...predictPossibleCollectiveFlows(accelerated, 'NCCL')];
}

/** The flows by which `mpirun`'s daemons call it back, on a port that the kernel picks unless the job sets a range. */
export function predictMpiProcessFlows(groups: readonly PodGroup[]): Flow[] {
  if (groups.some(configuresMpiPorts)) return predictUndeclaredFlows(groups, 'error');
  return listFlowsAmong(groups, {
    severity: 'error',
    reason: 'MPI processes call the launcher and each other on ports that the kernel picks.',
    consequence: 'the workers never report back to the launcher, or the job hangs',
  }).map(onKernelPorts);
}

/**
 * The flows of an MPI job, whose launcher starts the processes over ssh.
 * @param assumed The ports where sshd may listen, if the workers do not show it.
 */
export function predictMpiFlows(
  launcher: PodGroup,
  workers: readonly PodGroup[],
  assumed: readonly PortSetting[],
): Flow[] {
  const groups = [launcher, ...workers];
  const launches = workers.flatMap((worker) => {
    const candidates = listSshPorts(worker) ?? assumed;
    // Any one candidate port will do, so if one is unknown, a policy that closes the others proves nothing.
    const unknown = candidates.find(isUnknown);
    const flows = predictFlowsOnPorts([launcher], [worker], unknown ? [unknown] : candidates, {
      severity: 'error',
      reason: 'The launcher starts the workers over ssh.',
      consequence: 'the launcher cannot start the workers over ssh',
    });
    return flows.map((flow) => ({ anyPort: candidates.length > 1, ...flow, among: groups }));
  });
  return [...predictMpiProcessFlows(groups), ...launches];
}

/** The port of sshd. The image decides it, so it is undefined unless a probe or a known image shows it. */
export function listSshPorts({ containers: [main] }: PodGroup): PortSetting[] | undefined {
  if (!main) return undefined;
  const probed = main.get('readinessProbe', 'tcpSocket', 'port');
  const declared = main.get('ports').named(probed.text() ?? '');
  const port = probed.exists ? (probed.integer() ?? declared?.get('containerPort').integer()) : undefined;
  if (port !== undefined) return [port];
  return /(^|\/)mpioperator\/(?!tensorflow)/.test(main.get('image').text() ?? '') ? [2222] : undefined;
}

/**
 * The flows of a job whose resource names no port. Generated policies leave its pods open to each other, and a written
 * policy is only at fault when it opens no port at all.
 */
export function predictUndeclaredFlows(groups: readonly PodGroup[], severity: Severity): Flow[] {
  const reason = 'The pods of the job may talk to each other on any port.';
  const flows = listFlowsAmong(groups, { severity, reason, consequence: 'any traffic between them fails' });
  return flows.map((flow) => ({ ...flow, anyPort: true }));
}
