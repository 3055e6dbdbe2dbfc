/** Finds the ports of a policy that open nothing which its pods listen on, and what was meant instead. */
import { PortSet, type Protocol } from '../../kubernetes/ports';
import type { Doubt } from '../../manifests/doubt';
import type { Edit, Fix } from '../../manifests/edits/edit';
import type { Span } from '../../manifests/source-file';
import type { PodGroup } from '../../model/endpoints';
import type { Model, Subject } from '../../model/model';
import { findTargetPortOn, type Service, type ServicePort } from '../../model/services';
import type { PortChange } from '../../policy/dialect';
import { findWriter } from '../../policy/dialects';
import {
  DIRECTIONS,
  listAllowingRules,
  takesAllPods,
  type Direction,
  type Policy,
  type PolicyPort,
  type PolicyRule,
} from '../../policy/policy';
import { doubtNamespace } from '../../reachability/doubts';
import { resolvePort } from '../../reachability/matching';
import { gather, unique } from '../../util/collections';
import type { InspectedSubject, Report } from '../rule';

/** Caches the idle ports of each inspection, since several rules ask for them. */
const knownIdlePorts = new WeakMap<InspectedSubject, readonly WrittenPort[]>();

/** A port that a person wrote, with the known pods that it applies to. */
export interface WrittenPort {
  readonly policy: Policy;
  readonly direction: Direction;
  readonly rule: PolicyRule;
  readonly port: PolicyPort;
  readonly destinations: readonly PodGroup[];
  /** The port also applies to pods or addresses that the workspace does not show. */
  readonly isOpenEnded: boolean;
  /** Why none of the destinations is sure to be in a namespace where the rule looks. */
  readonly doubts: readonly Doubt[];
}

export interface ServicePortSlip {
  readonly service: Service;
  readonly servicePort: ServicePort;
  readonly group: PodGroup;
  readonly target: number;
}

/** The single ports and port names of a resource's policies that no destination is known to listen on. */
export function listIdlePorts(inspected: InspectedSubject, model: Model): readonly WrittenPort[] {
  const ports = knownIdlePorts.get(inspected) ?? findIdlePorts(inspected, model, isSingle);
  knownIdlePorts.set(inspected, ports);
  return ports;
}

function findIdlePorts(
  { prediction: { policies = [] } }: Subject,
  model: Model,
  isWanted: typeof isSingle,
): WrittenPort[] {
  const idle: WrittenPort[] = [];
  for (const policy of policies) {
    for (const direction of DIRECTIONS) {
      for (const rule of listAllowingRules(policy, direction)) {
        if (!rule.ports.some(isWanted)) continue;
        const { destinations, isOpenEnded, doubts } = getDestinations(policy, direction, rule, model);
        for (const port of rule.ports.filter(isWanted)) {
          if (destinations.length > 0 && !destinations.some((group) => listensOn(group, port)))
            idle.push({ policy, direction, rule, port, destinations, isOpenEnded, doubts });
        }
      }
    }
  }
  return idle;
}

export function listIdleNames(subject: Subject, model: Model): WrittenPort[] {
  return findIdlePorts(subject, model, (port) => port.name !== undefined && isSingle(port));
}

/** The Service whose own port, by number or by name, the rule names in place of the port behind it. */
export function findServicePortSlip({ port, destinations }: WrittenPort, model: Model): ServicePortSlip | undefined {
  const slips = destinations.flatMap((group) =>
    model.listServices(group).flatMap((service) =>
      service.ports.flatMap((servicePort) => {
        const target = findTargetPortOn(group, servicePort);
        return target !== undefined && servicePort.protocol === (port.protocol ?? servicePort.protocol)
          ? [{ service, servicePort, group, target }]
          : [];
      }),
    ),
  );
  // A Service that sends packets to this very port shows that something listens there.
  if (slips.some(({ target, servicePort }) => port.numbers.has(target, servicePort.protocol))) return undefined;
  return slips.find(({ servicePort: { name, port: number, protocol } }) =>
    port.name === undefined ? port.numbers.has(number, protocol) : port.name === name,
  );
}

/** Whether the same peers already get a port through this policy, so that the idle one is merely spare. */
export function isAlreadyOpen({ policy, direction, rule }: WrittenPort, group: PodGroup, ports: PortSet): boolean {
  const peersOf = ({ peers }: PolicyRule): string => JSON.stringify(peers.map(({ field }) => field.json()));
  return listAllowingRules(policy, direction).some(
    (other) =>
      (other.peers.length === 0 || peersOf(other) === peersOf(rule)) &&
      (other.ports.length === 0 || other.ports.some((port) => resolvePort(port, group).possible.covers(ports))),
  );
}

/** What the rules for a Service's port and for a wrong protocol have in common. */
export function describePortMistake(
  written: WrittenPort,
  meant: { port: number; protocol: Protocol },
): Pick<Report, 'severity' | 'at' | 'intent' | 'latent' | 'doubts'> {
  const ports = PortSet.of(meant.port, meant.protocol);
  return {
    severity: 'warning',
    at: getPortSpan(written),
    doubts: written.doubts,
    intent: { opens: (port) => (port === written.port ? ports : undefined) },
    // For other destinations the port may be right, so then only a denied flow shows the mistake.
    latent: written.isOpenEnded,
  };
}

/** A fix that adds the right port and closes nothing, since a pod may listen on a port that it does not declare. */
export function suggestAddingPort(
  { policy, rule }: WrittenPort,
  { port, protocol }: { port: number; protocol: Protocol },
): Fix {
  const ports = PortSet.of(port, protocol);
  return { title: `Add ${String(ports)} to the rule`, edits: findWriter(policy)?.addPorts(rule, ports) ?? [] };
}

export function changePort({ policy, rule, port }: WrittenPort, change: PortChange): Edit[] {
  return findWriter(policy)?.changePort(rule, port, change) ?? [];
}

export function getPortSpan({ port }: WrittenPort): Span {
  return (port.single ?? port.field).span;
}

function isSingle({ single }: PolicyPort): boolean {
  return single !== undefined;
}

function listensOn(group: PodGroup, port: PolicyPort): boolean {
  if (port.name !== undefined) return !resolvePort(port, group).possible.isEmpty;
  if (!group.ports) return true;
  return (
    group.ports.some((declared) => port.numbers.has(declared.port, declared.protocol)) ||
    group.listeners.some((listener) => port.numbers.has(listener.port))
  );
}

function getDestinations(
  policy: Policy,
  direction: Direction,
  { peers }: PolicyRule,
  model: Model,
): Pick<WrittenPort, 'destinations' | 'isOpenEnded' | 'doubts'> {
  const queries = direction === 'ingress' ? [policy.subject] : peers;
  const found = queries.map((peer) => ({ peer, groups: peer.kind === 'pods' ? model.selectPods(peer) : [] }));
  const doubts = gather(found, ({ peer, groups }) =>
    peer.kind === 'pods' ? groups.map((group) => doubtNamespace(peer, group, model)) : [],
  );
  return {
    destinations: unique(gather(found, ({ groups }) => groups)),
    isOpenEnded: found.some(({ peer, groups }) => peer.kind !== 'pods' || takesAllPods(peer) || groups.length === 0),
    doubts: doubts.some(({ length }) => length === 0) ? [] : (doubts[0] ?? []),
  };
}
