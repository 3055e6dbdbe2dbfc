/** The `destinations` of `.jobnet.yaml`, as the far ends of flows. */
import type { Destination } from '../../config/sections';
import { parseCidrs } from '../../kubernetes/cidr';
import { PortSet } from '../../kubernetes/ports';
import { makeSelector, matches } from '../../kubernetes/selector';
import { ANY } from '../../manifests/placeholders';
import { getNameSpan } from '../../manifests/resource';
import { holdsName, isPrivateName, listPublicRanges, makeDomainAddress } from '../../model/domains';
import { isPodGroup, type Address, type Listening, type PodGroup, type Pods } from '../../model/endpoints';
import { assumeNeed, type Connection, type Demand, type Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { makeAddress, makeConfiguredPods } from '../../model/platform';
import { findTargetPortOn } from '../../model/services';
import { withoutCredentials } from '../hosts/named-hosts';
import { PIP } from './transfers';

type NamedDestination = [name: string, destination: Destination];

export function listDestinations({ config }: Model): NamedDestination[] {
  return Object.entries(config.destinations ?? {});
}

/** The destinations that serve a source, which is a URL, a host or `PIP`. */
export function listServingDestinations(source: string, model: Model): NamedDestination[] {
  const bare = withoutCredentials(source);
  // Hadoop has a scheme of its own for S3.
  const forms = [source, bare, bare.replace(/^s3a:/, 's3:'), bare.replace(/^[^:/]*:\/\//, '')];
  // The word for packages must not match a host such as `pipelines.example.com`.
  const serves = (start: string): boolean =>
    start === PIP ? source === PIP : forms.some((form) => form.startsWith(start));
  return listDestinations(model).filter(([, destination]) => destination.serves?.some(serves));
}

/**
 * The connections to a destination. Where the workspace holds its pods, they are the far end, so their policies count.
 */
export function listConnectionsTo(named: NamedDestination, from: Pods, model: Model): Connection[] {
  const ports = computePorts(named);
  const held = listServers(named, from, model);
  const rest = ports.subtract(PortSet.union(held.map((connection) => connection.ports)));
  return [
    ...held.filter(({ to }) => to !== from),
    ...(rest.isEmpty ? [] : listStandInsFor(named).map((end) => ({ ...end, from, ports: rest }))),
  ];
}

/** The address of an outside host: where a destination says, or else public unless its name is private. */
export function placeHost(id: string, host: string, model: Model): Address {
  const ranges = listDestinations(model)
    .filter(([, { domains, serves }]) => serves?.includes(host) || domains?.some((domain) => holdsName(domain, host)))
    .flatMap(([, { addresses = [] }]) => parseCidrs(addresses));
  const named = makeDomainAddress(id, host, ranges);
  return ranges.length > 0 || isPrivateName(host) ? named : { ...named, ranges: listPublicRanges() };
}

/** The flows to the destinations that every job needs. */
export function predictStandingFlows(from: PodGroup, model: Model): Flow[] {
  return listCommonDestinations(model)
    .filter(([, { serves }]) => !serves)
    .flatMap((named) => {
      const reason = `Every job uses the destination "${named[0]}".`;
      const need = { kind: 'download', severity: 'warning', reason, consequence: 'the job cannot use it' } as const;
      const common = { need, resource: from.resource, evidence: getNameSpan(from.resource) };
      return listConnectionsTo(named, from, model).map((connection) => ({ ...connection, ...common }));
    });
}

/** The demands of a job that is in no file. It shows no download, so it may need any destination. */
export function listDemandsOnAllDestinations(from: Pods, model: Model): Demand[] {
  return listCommonDestinations(model).flatMap((named) => {
    const need = assumeNeed('download', `Any such job may use the destination "${named[0]}".`);
    return listConnectionsTo(named, from, model).map((connection) => ({ ...connection, need }));
  });
}

/** The destinations in a namespace whose pods no file shows, each with the calls that a default deny would drop. */
export function listUnseenDestinationsIn(namespace: string, model: Model): { pods: Listening; demands: Demand[] }[] {
  const placed = listDestinations(model).filter(([, destination]) => destination.namespace === namespace);
  const resources = new Set(placed.length > 0 ? model.listAllPods().map(({ resource }) => resource) : []);
  const flows = [...resources].flatMap((resource) => model.listFlowsAt(resource));
  return placed.flatMap((named) => {
    const pods = { ...makeConfiguredPods(named[1], namespace, getId(named)), listeners: [] };
    const demands = flows.filter(({ to }) => to.id === pods.id).map((flow) => ({ ...flow, to: pods }));
    return demands.length > 0 ? { pods, demands } : [];
  });
}

/** The destinations that any job may use. One that serves nothing and that `flows` or `never` names is left out. */
function listCommonDestinations(model: Model): NamedDestination[] {
  const { flows, never } = model.config;
  const isSpokenFor = (name: string): boolean =>
    [flows, never].some((entries) =>
      entries?.some(({ from, to }) => [from.destination, to.destination].includes(name)),
    );
  return listDestinations(model).filter(([name, { serves }]) => serves !== undefined || !isSpokenFor(name));
}

/**
 * The connections to a destination's pods in the files. With no labels, those are the pods that show one of its ports.
 */
function listServers(named: NamedDestination, from: Pods, model: Model): Connection[] {
  const [, { namespace, labels = {} }] = named;
  if (namespace === undefined) return [];
  const candidates = isPodGroup(from)
    ? model.selectPods({ resource: from.resource, scope: namespace, podSelector: makeSelector(labels, from.template) })
    : model.listAllPods();
  return candidates
    .filter((to) => to.namespace === namespace && !to.runsToCompletion)
    .filter((to) => matches(makeSelector(labels, to.template), to.labels) === 'yes')
    .flatMap((to) => {
      const ports =
        Object.keys(labels).length > 0
          ? computePorts(named)
          : computePorts(named).intersect(computeShownPorts(to, model));
      return ports.isEmpty ? [] : { from, to, ports };
    });
}

function computeShownPorts(group: PodGroup, model: Model): PortSet {
  const served = model
    .listServices(group)
    .flatMap(({ ports }) => ports.flatMap((port) => findTargetPortOn(group, port) ?? []));
  return PortSet.ofEach([...served, ...(group.ports ?? []).map(({ port }) => port)]);
}

/** The stand-ins for a destination: one for each of its domains, since a policy may admit one and not another. */
function listStandInsFor(named: NamedDestination): Pick<Connection, 'to' | 'host'>[] {
  const [id, destination] = [getId(named), named[1]];
  if (destination.namespace !== undefined) return [{ to: makeConfiguredPods(destination, ANY, id) }];
  const [ranges, domains] = [parseCidrs(destination.addresses ?? []), destination.domains ?? []];
  if (domains.length === 0) return [{ to: makeAddress(id, ranges) }];
  return domains.map((host) => ({ to: makeDomainAddress(id, host, ranges), host }));
}

function getId([name]: NamedDestination): string {
  return `the destination "${name}"`;
}

function computePorts([, { ports = [443] }]: NamedDestination): PortSet {
  return PortSet.ofEach(ports);
}
