/** The named shapes under `traffic`, which are those of the built-in systems. */
import type { TrafficDescription } from '../../config/operators';
import { capped } from '../../config/severity';
import type { Flow } from '../../model/flows';
import type { PortSetting } from '../../model/ports';
import { unique } from '../../util/collections';
import {
  collectiveFlows,
  mpiFlows,
  mpiProcessFlows,
  rendezvousFlows,
  sshPortsOf,
  tensorflowFlows,
  undeclaredFlows,
} from '../frameworks/job-traffic';
import { decide } from './conditions';
import { membersNamed, type Member } from './pods';
import type { Scope } from './scope';

const SSH_PORT = 22;

/** @param scope That of the whole resource, in which the condition is decided. */
export function shapedFlows(traffic: TrafficDescription, members: readonly Member[], scope: Scope): Flow[] {
  if (decide(traffic, scope) !== true) return [];
  const { severity: most } = traffic;
  const flows = flowsOfShape(traffic, participantsOf(traffic, members), leaderOf(traffic, members));
  return flows.map((flow) => {
    const severity = capped(flow.need.severity, most ?? 'error');
    return severity === flow.need.severity ? flow : { ...flow, need: { ...flow.need, severity } };
  });
}

/** The condition and the ports that a shape depends on, of which some may be unknown. */
export function readsOfShape(traffic: TrafficDescription, members: readonly Member[], scope: Scope): unknown[] {
  const isNeeded = decide(traffic, scope);
  if (isNeeded !== true || !(traffic.ports ?? traffic.leader)) return [isNeeded];
  const leader = leaderOf(traffic, members);
  const servers = participantsOf(traffic, members).filter(
    (member) => (member === leader) === (traffic.shape === 'rendezvous'),
  );
  return servers.flatMap((member) => (traffic.shape === 'mpi' && sshPortsOf(member.group)) || portsAt(traffic, member));
}

function flowsOfShape(traffic: TrafficDescription, members: readonly Member[], leader: Member | undefined): Flow[] {
  const { shape, severity = 'error' } = traffic;
  const groups = members.map(({ group }) => group);
  switch (shape) {
    case 'collective':
      return collectiveFlows(groups, severity);
    case 'undeclared':
      return undeclaredFlows(groups, severity);
    case 'rendezvous':
      return leader ? portsAt(traffic, leader).flatMap((port) => rendezvousFlows(groups, leader.group, port)) : [];
    case 'all-to-all':
      return allToAllFlows(traffic, members);
    case 'mpi': {
      if (!leader) return traffic.leader ? [] : mpiProcessFlows(groups);
      const workers = members.filter((member) => member !== leader);
      const ports = traffic.ports ? unique(workers.flatMap((worker) => portsAt(traffic, worker))) : [SSH_PORT];
      return mpiFlows(
        leader.group,
        workers.map(({ group }) => group),
        ports,
      );
    }
  }
}

/** A group whose port is not set takes no part. */
function allToAllFlows(traffic: TrafficDescription, members: readonly Member[]): Flow[] {
  const ports = new Map(members.flatMap((member) => portsAt(traffic, member).map((port) => [member.group, port])));
  return tensorflowFlows([...ports.keys()], (to) => ports.get(to) ?? 0);
}

function participantsOf({ pods, leader = [] }: TrafficDescription, members: readonly Member[]): readonly Member[] {
  return pods === undefined ? members : membersNamed(members, [pods, leader].flat());
}

function leaderOf({ leader = [] }: TrafficDescription, members: readonly Member[]): Member | undefined {
  return [leader].flat().flatMap((name) => membersNamed(members, name))[0];
}

function portsAt({ ports = [] }: TrafficDescription, { scope }: Member): PortSetting[] {
  return ports.flatMap((port) => scope.port(port) ?? []);
}
