/** The named shapes under `traffic`, which are those of the built-in systems. */
import type { TrafficDescription } from '../../config/operators';
import { capSeverity } from '../../config/severity';
import type { Flow } from '../../model/flows';
import type { PortSetting } from '../../model/ports';
import { unique } from '../../util/collections';
import {
  listSshPorts,
  predictCollectiveFlows,
  predictMpiFlows,
  predictMpiProcessFlows,
  predictRendezvousFlows,
  predictTensorflowFlows,
  predictUndeclaredFlows,
} from '../frameworks/job-traffic';
import type { Bindings } from './bindings';
import { decideConditional } from './conditions';
import { listGroupsNamed, type DescribedGroup } from './pods';

const SSH_PORT = 22;

/** @param bindings The bindings of the whole resource, in which the condition is decided. */
export function predictShapedFlows(
  traffic: TrafficDescription,
  members: readonly DescribedGroup[],
  bindings: Bindings,
): Flow[] {
  if (decideConditional(traffic, bindings) !== true) return [];
  const { severity: most } = traffic;
  const flows = predictFlowsOfShape(traffic, listParticipants(traffic, members), findLeader(traffic, members));
  return flows.map((flow) => {
    const severity = capSeverity(flow.need.severity, most ?? 'error');
    return severity === flow.need.severity ? flow : { ...flow, need: { ...flow.need, severity } };
  });
}

/** The condition and the ports that a shape depends on, of which some may be unknown. */
export function listShapeReads(
  traffic: TrafficDescription,
  members: readonly DescribedGroup[],
  bindings: Bindings,
): unknown[] {
  const isNeeded = decideConditional(traffic, bindings);
  if (isNeeded !== true || !(traffic.ports ?? traffic.leader)) return [isNeeded];
  const leader = findLeader(traffic, members);
  const servers = listParticipants(traffic, members).filter(
    (member) => (member === leader) === (traffic.shape === 'rendezvous'),
  );
  return servers.flatMap(
    (member) => (traffic.shape === 'mpi' && listSshPorts(member.group)) || listPortsAt(traffic, member),
  );
}

function predictFlowsOfShape(
  traffic: TrafficDescription,
  members: readonly DescribedGroup[],
  leader: DescribedGroup | undefined,
): Flow[] {
  const { shape, severity = 'error' } = traffic;
  const groups = members.map(({ group }) => group);
  switch (shape) {
    case 'collective':
      return predictCollectiveFlows(groups, severity);
    case 'undeclared':
      return predictUndeclaredFlows(groups, severity);
    case 'rendezvous':
      return leader
        ? listPortsAt(traffic, leader).flatMap((port) => predictRendezvousFlows(groups, leader.group, port))
        : [];
    case 'all-to-all':
      return predictAllToAllFlows(traffic, members);
    case 'mpi': {
      if (!leader) return traffic.leader ? [] : predictMpiProcessFlows(groups);
      const workers = members.filter((member) => member !== leader);
      const ports = traffic.ports ? unique(workers.flatMap((worker) => listPortsAt(traffic, worker))) : [SSH_PORT];
      return predictMpiFlows(
        leader.group,
        workers.map(({ group }) => group),
        ports,
      );
    }
  }
}

/** The flows from every group to the port of every other. A group whose port is not set takes no part. */
function predictAllToAllFlows(traffic: TrafficDescription, members: readonly DescribedGroup[]): Flow[] {
  const ports = new Map(members.flatMap((member) => listPortsAt(traffic, member).map((port) => [member.group, port])));
  return predictTensorflowFlows([...ports.keys()], (to) => ports.get(to) ?? 0);
}

function listParticipants(
  { pods, leader = [] }: TrafficDescription,
  members: readonly DescribedGroup[],
): readonly DescribedGroup[] {
  return pods === undefined ? members : listGroupsNamed(members, [pods, leader].flat());
}

function findLeader(
  { leader = [] }: TrafficDescription,
  members: readonly DescribedGroup[],
): DescribedGroup | undefined {
  return [leader].flat().flatMap((name) => listGroupsNamed(members, name))[0];
}

function listPortsAt({ ports = [] }: TrafficDescription, { bindings }: DescribedGroup): PortSetting[] {
  return ports.flatMap((port) => bindings.port(port) ?? []);
}
