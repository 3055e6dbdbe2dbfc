/** The `destinations` of `.jobnet.yaml`, as the far ends of flows. */
import type { Destination } from '../../config/sections';
import { cidrs } from '../../kubernetes/cidr';
import { PortSet } from '../../kubernetes/ports';
import { matches, selectorOf } from '../../kubernetes/selector';
import { ANY } from '../../manifests/placeholders';
import { nameSpan } from '../../manifests/resource';
import { domainAddress, holdsName, isPrivateName, listPublicRanges } from '../../model/domains';
import { isPodGroup, type Address, type Listening, type PodGroup, type Pods } from '../../model/endpoints';
import { assumed, type Connection, type Demand, type Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { address, configuredPods } from '../../model/platform';
import { targetPortOn } from '../../model/services';
import { withoutCredentials } from '../hosts/named-hosts';
import { PIP } from './transfers';

type NamedDestination = [name: string, destination: Destination];

export function destinationsOf({ config }: Model): NamedDestination[] {
  return Object.entries(config.destinations ?? {});
}

/** @param source A URL, a host or `PIP`. */
export function servingDestinations(source: string, model: Model): NamedDestination[] {
  const bare = withoutCredentials(source);
  // Hadoop has a scheme of its own for S3.
  const forms = [source, bare, bare.replace(/^s3a:/, 's3:'), bare.replace(/^[^:/]*:\/\//, '')];
  // The word for packages must not match a host such as `pipelines.example.com`.
  const serves = (start: string): boolean =>
    start === PIP ? source === PIP : forms.some((form) => form.startsWith(start));
  return destinationsOf(model).filter(([, destination]) => destination.serves?.some(serves));
}

/** Where the workspace holds the pods of a destination, they are the far end, so their own policies count too. */
export function connectionsTo(named: NamedDestination, from: Pods, model: Model): Connection[] {
  const ports = portsOf(named);
  const held = serversOf(named, from, model);
  const rest = ports.subtract(PortSet.union(held.map((connection) => connection.ports)));
  return [
    ...held.filter(({ to }) => to !== from),
    ...(rest.isEmpty ? [] : standInsFor(named).map((end) => ({ ...end, from, ports: rest }))),
  ];
}

/** An outside host that a question names. It is where a destination says, or else public unless its name is private. */
export function placeHost(id: string, host: string, model: Model): Address {
  const ranges = destinationsOf(model)
    .filter(([, { domains, serves }]) => serves?.includes(host) || domains?.some((domain) => holdsName(domain, host)))
    .flatMap(([, { addresses = [] }]) => cidrs(addresses));
  const named = domainAddress(id, host, ranges);
  return ranges.length > 0 || isPrivateName(host) ? named : { ...named, ranges: listPublicRanges() };
}

/** To the destinations that every job needs. */
export function standingFlows(from: PodGroup, model: Model): Flow[] {
  return listCommonDestinations(model)
    .filter(([, { serves }]) => !serves)
    .flatMap((named) => {
      const reason = `Every job uses the destination "${named[0]}".`;
      const need = { kind: 'download', severity: 'warning', reason, consequence: 'the job cannot use it' } as const;
      const common = { need, resource: from.resource, evidence: nameSpan(from.resource) };
      return connectionsTo(named, from, model).map((connection) => ({ ...connection, ...common }));
    });
}

/** A job that is in no file shows no download, so it may need any destination. */
export function demandsOnAllDestinations(from: Pods, model: Model): Demand[] {
  return listCommonDestinations(model).flatMap((named) => {
    const need = assumed('download', `Any such job may use the destination "${named[0]}".`);
    return connectionsTo(named, from, model).map((connection) => ({ ...connection, need }));
  });
}

/** The destinations in a namespace whose pods no file shows, each with the calls that a default deny there would drop. */
export function unseenDestinationsIn(namespace: string, model: Model): { pods: Listening; demands: Demand[] }[] {
  const placed = destinationsOf(model).filter(([, destination]) => destination.namespace === namespace);
  const resources = new Set(placed.length > 0 ? model.allPods().map(({ resource }) => resource) : []);
  const flows = [...resources].flatMap((resource) => model.flowsAt(resource));
  return placed.flatMap((named) => {
    const pods = { ...configuredPods(named[1], namespace, idOf(named)), listeners: [] };
    const demands = flows.filter(({ to }) => to.id === pods.id).map((flow) => ({ ...flow, to: pods }));
    return demands.length > 0 ? { pods, demands } : [];
  });
}

/** Leaves out those that serve nothing and that `flows` or `never` leads to, since those say whom they are for. */
function listCommonDestinations(model: Model): NamedDestination[] {
  const { flows, never } = model.config;
  const isSpokenFor = (name: string): boolean =>
    [flows, never].some((entries) =>
      entries?.some(({ from, to }) => [from.destination, to.destination].includes(name)),
    );
  return destinationsOf(model).filter(([name, { serves }]) => serves !== undefined || !isSpokenFor(name));
}

/** A destination that names only a namespace stands for the pods there that show one of its ports. */
function serversOf(named: NamedDestination, from: Pods, model: Model): Connection[] {
  const [, { namespace, labels = {} }] = named;
  if (namespace === undefined) return [];
  const candidates = isPodGroup(from)
    ? model.podsSelected({ resource: from.resource, scope: namespace, podSelector: selectorOf(labels, from.template) })
    : model.allPods();
  return candidates
    .filter((to) => to.namespace === namespace && !to.runsToCompletion)
    .filter((to) => matches(selectorOf(labels, to.template), to.labels) === 'yes')
    .flatMap((to) => {
      const ports = Object.keys(labels).length > 0 ? portsOf(named) : portsOf(named).intersect(shownPorts(to, model));
      return ports.isEmpty ? [] : { from, to, ports };
    });
}

function shownPorts(group: PodGroup, model: Model): PortSet {
  const served = model
    .servicesOf(group)
    .flatMap(({ ports }) => ports.flatMap((port) => targetPortOn(group, port) ?? []));
  return PortSet.ofEach([...served, ...(group.ports ?? []).map(({ port }) => port)]);
}

/** One for each of its domains, since a policy may admit one and not another. */
function standInsFor(named: NamedDestination): Pick<Connection, 'to' | 'host'>[] {
  const [id, destination] = [idOf(named), named[1]];
  if (destination.namespace !== undefined) return [{ to: configuredPods(destination, ANY, id) }];
  const [ranges, domains] = [cidrs(destination.addresses ?? []), destination.domains ?? []];
  if (domains.length === 0) return [{ to: address(id, ranges) }];
  return domains.map((host) => ({ to: domainAddress(id, host, ranges), host }));
}

function idOf([name]: NamedDestination): string {
  return `the destination "${name}"`;
}

function portsOf([, { ports = [443] }]: NamedDestination): PortSet {
  return PortSet.ofEach(ports);
}
