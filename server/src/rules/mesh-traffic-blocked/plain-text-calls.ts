/** Needed flows that arrive without a certificate at pods which demand one. */
import type { Note, Report } from '../../checking/rule';
import { capSeverity, rankSeverity, type Severity } from '../../config/severity';
import { PortSet } from '../../kubernetes/ports';
import type { Field } from '../../manifests/field';
import { describeResource, getNameSpan, type Resource } from '../../manifests/resource';
import { isPodGroup, type PodGroup } from '../../model/endpoints';
import { describeEndpoint, type Flow } from '../../model/flows';
import type { Mesh } from '../../model/mesh';
import type { Model } from '../../model/model';
import { findTargetPortOn } from '../../model/services';
import { groupBy, minBy, sum } from '../../util/collections';

/** The kinds of flow that are checked. Webhooks have a rule of their own, and a scraper may be given a certificate. */
const CHECKED_KINDS = ['job', 'client', 'operator', 'status', 'service', 'download'];
/** The most ports that an operator could list in a Service that is not predicted. */
const MOST_LISTED_PORTS = 100;

interface Refused {
  readonly flow: Flow;
  readonly to: PodGroup;
  readonly mesh: Mesh;
  readonly ports: PortSet;
  readonly strict: Field;
  readonly severity: Severity;
  /** The caller is in the mesh, and dials a pod's address. */
  readonly isByAddress: boolean;
}

/** One report for each caller from outside the mesh, and one for the calls among the resource's own pods. */
export function reportPlainTextCalls(resource: Resource, model: Model): Report[] {
  const refused = model
    .listFlowsAt(resource)
    .filter(({ need }) => CHECKED_KINDS.includes(need.kind) && !need.isInferred)
    .flatMap(
      (flow) => (isPodGroup(flow.to) && flow.to.resource === resource && findRefusal(flow, flow.to, model)) || [],
    );
  return Array.from(
    groupBy(refused, ({ flow, isByAddress }) => (isByAddress ? 'pod addresses' : flow.from.id)),
    ([about, alike]) => {
      const worst = minBy(alike, ({ severity }) => -rankSeverity(severity)) ?? alike[0];
      return { about, ...(worst.isByAddress ? reportAddresses(worst) : reportOutsider(worst, alike)) };
    },
  );
}

function findRefusal(flow: Flow, to: PodGroup, model: Model): Refused | undefined {
  const [{ from, need }, { mesh }] = [flow, to];
  if (!mesh || from.kind !== 'pods') return undefined;
  const isByAddress = isPodGroup(from) && from.mesh?.sidecar !== undefined && need.kind === 'job';
  const isOutside = isPodGroup(from) ? mesh.isOutsider(from) : need.kind === 'operator';
  if (!isByAddress && !isOutside) return undefined;
  const needed = flow.essential ?? flow.ports;
  const ports = isByAddress ? needed.subtract(computeListedPorts(to, model)) : needed;
  const modes = ports.ranges('TCP').flatMap((range) => range.map(mesh.strictOn));
  const strict = modes.find(Boolean);
  if (!strict || (flow.anyPort && (isByAddress || !modes.every(Boolean)))) return undefined;
  const isShown = isByAddress
    ? sum(ports.ranges('TCP').map(([first, last]) => last - first + 1)) > MOST_LISTED_PORTS
    : isPodGroup(from) && (from.hostNetwork || !model.objects.getNamespaceLabels(from.namespace, from.resource).open);
  // Settings of the mesh that JobNet does not read may still inject the caller, or list the ports.
  return {
    flow,
    to,
    mesh,
    ports,
    strict,
    isByAddress,
    severity: capSeverity(need.severity, isShown ? 'warning' : 'info'),
  };
}

function computeListedPorts(to: PodGroup, model: Model): PortSet {
  return PortSet.ofEach(
    model.listServices(to).flatMap(({ ports }) => ports.flatMap((port) => findTargetPortOn(to, port) ?? [])),
  );
}

function reportOutsider(worst: Refused, alike: readonly Refused[]): Report {
  const { flow, to, mesh, ports, severity } = worst;
  const caller = describeEndpoint(flow.from);
  const outside =
    severity === 'info' ? `Unless the mesh includes ${caller},` : `The mesh does not include ${caller}, so`;
  const [[first, last] = [], another] = PortSet.union(alike.map((each) => each.ports)).ranges('TCP');
  const port = first === last && !another ? first : undefined;
  return {
    severity,
    message: `${mesh.name} demands mutual TLS on ${String(ports)} of ${describeEndpoint(to)}. ${outside} the calls are refused, and ${flow.need.consequence}.`,
    at: getNameSpan(to.resource),
    related: [
      ...listNotesOn(worst),
      ...(isPodGroup(flow.from)
        ? [{ at: getNameSpan(flow.from.resource), message: 'Put these pods in the mesh.' }]
        : []),
    ],
    fixes: () => mesh.exemptions(port),
  };
}

function reportAddresses(worst: Refused): Report {
  const { flow, to, mesh, ports, severity } = worst;
  return {
    severity,
    message: `The pods of ${describeResource(to.resource)} call each other by address on ${String(ports)}, which no known Service lists. A sidecar sends that in plain text, and ${mesh.name} demands mutual TLS, so ${flow.need.consequence}. Pin the ports and list them in a headless Service, or use ambient mode.`,
    at: getNameSpan(to.resource),
    related: listNotesOn(worst),
    fixes: () => mesh.exemptions(undefined),
  };
}

function listNotesOn({ flow, mesh, strict }: Refused): Note[] {
  return [
    { at: strict.span, message: 'This demands mutual TLS.' },
    { at: mesh.cause, message: 'This puts the pods in the mesh.' },
    { at: flow.evidence, message: flow.need.reason },
  ];
}
