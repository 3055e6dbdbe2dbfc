/** The hosts that the manifests give to pods whose egress is limited, and that no generated rule admits. */
import { measureOverlap, parseAddress, parseCidrs } from '../../kubernetes/cidr';
import type { Span } from '../../manifests/source-file';
import { holdsName, isPrivateName } from '../../model/domains';
import { isPodGroup, type Address, type Endpoint, type PodGroup } from '../../model/endpoints';
import type { Demand } from '../../model/flows';
import type { Model } from '../../model/model';
import { INTERNET } from '../../model/platform';
import { findServiceNamed, findUsualPort, predictCallsToService } from '../../traffic/calls/service-calls';
import { listServingDestinations } from '../../traffic/downloads/destinations';
import { isRedirected } from '../../traffic/downloads/downloads';
import { findKnownHosts } from '../../traffic/downloads/known-hosts';
import { isStorageScheme } from '../../traffic/downloads/transfers';
import { listNamedHosts, type NamedHost } from '../../traffic/hosts/named-hosts';
import { compareText, groupBy, unique } from '../../util/collections';
import type { Needs } from '../demands/needs';

const API_SERVER_NAME = /^kubernetes(\.default(\.svc(\..*)?)?)?$/;

/** Pods that name a host, with the demands that get rules. */
interface Caller {
  readonly group: PodGroup;
  readonly demands: readonly Demand[];
  /** What the policies select in place of an end. */
  readonly selected: (end: Endpoint) => Endpoint;
}

interface Mention {
  readonly host: string;
  readonly at: Span;
  readonly isOpen: boolean;
}

/** The named hosts that no rule admits, as `host:port` or as `s3://bucket`. */
export function listClosedHosts(needs: readonly Needs[]): string[] {
  // A field of the job, such as the address of Redis, counts for all its pods, though only some may need the host.
  const alike = groupBy(needs.flatMap(listMentionsIn), ({ host, at }) =>
    JSON.stringify([host, at.file.path, at.start]),
  );
  const closed = [...alike.values()].filter((same) => !same.some(({ isOpen }) => isOpen));
  return unique(closed.map(([{ host }]) => host)).sort(compareText);
}

function listMentionsIn({ scope, restricted: subjects, demands, model }: Needs): Mention[] {
  const restricted = new Set<Endpoint>(subjects);
  const selected = (end: Endpoint): Endpoint => scope.standIns?.get(end) ?? end;
  const bySource = groupBy(demands, ({ from }) => from);
  return [...scope.subjects, ...(scope.standIns?.keys() ?? [])]
    .filter(isPodGroup)
    .filter((group) => restricted.has(selected(group)))
    .flatMap((group) => {
      const caller = { group, demands: bySource.get(selected(group)) ?? [], selected };
      return listNamedHosts(group, model.objects)
        .map((named) => resolveAlias(named, group, model))
        .map((named) => ({
          host: describeHost(named),
          at: named.field.span,
          isOpen: isAdmitted(named, caller, model),
        }));
    });
}

/** Follows a Service of type ExternalName, which only gives another host a name in the cluster. */
function resolveAlias(named: NamedHost, group: PodGroup, model: Model): NamedHost {
  const host = findServiceNamed(named.host, group, model)?.resource.root.get('spec', 'externalName').text();
  return host === undefined ? named : { ...named, host };
}

function isAdmitted(named: NamedHost, { group, demands, selected }: Caller, model: Model): boolean {
  const { host, scheme, location } = named;
  if (listServingDestinations(location, model).length > 0) return true;
  if (isStorageScheme(scheme)) {
    const store = findKnownHosts(location)?.host;
    const isForStore = (demand: Demand): boolean =>
      demand.to === INTERNET || (store !== undefined && demand.host === store);
    return isRedirected(group, location, model) || demands.some(isForStore);
  }
  if (API_SERVER_NAME.test(host)) return demands.some(({ need }) => need.kind === 'api-server');
  const service = findServiceNamed(host, group, model);
  if (service && model.listBackends(service).length > 0) {
    return predictCallsToService(named, group, model).every(
      (call) =>
        (isPodGroup(call.to) && call.to.resource === group.resource) ||
        demands.some(({ to, ports }) => to === selected(call.to) && ports.overlaps(call.ports)),
    );
  }
  const port = named.port ?? findUsualPort(scheme);
  return demands.some(({ to, ports }) => {
    if (to.id.endsWith(` at ${host}`)) return true;
    return to.kind === 'address' && port !== undefined && ports.has(port) && holdsHost(to, host);
  });
}

function holdsHost(destination: Address, host: string): boolean {
  const single = parseAddress(host);
  if (destination.domain !== undefined && !single) return holdsName(destination.domain, host);
  if (!single) return destination === INTERNET && !isPrivateName(host);
  return destination.admittedAs.some(({ ipBlock, domain }) =>
    parseCidrs(ipBlock && domain === undefined ? [ipBlock.cidr] : []).some(
      (cidr) => measureOverlap({ cidr, except: parseCidrs(ipBlock?.except ?? []) }, single) === 'all',
    ),
  );
}

function describeHost({ host, scheme, port = findUsualPort(scheme) }: NamedHost): string {
  if (isStorageScheme(scheme)) return `${scheme ?? ''}://${host}`;
  if (port === undefined) return host;
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}
