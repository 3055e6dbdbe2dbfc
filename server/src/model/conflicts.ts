/** Finds the needs that a promise forbids. */
import type { Ban } from '../config/intent';
import { parseCidrs } from '../kubernetes/cidr';
import type { Span } from '../manifests/source-file';
import { isOnInternet } from './domains';
import type { Endpoint } from './endpoints';
import { computeBannedPorts, describeEnd, matchEnd, resolveEnds, type ResolvedEnd } from './ends';
import type { Connection } from './flows';
import type { Model } from './model';

/** The two ends of the public addresses. Only a promise that takes in both is sure to take in the internet. */
const PUBLIC_EDGES = parseCidrs(['1.0.0.0/8', '223.0.0.0/8']);

/** The promises that no policy could keep while it admits a connection. */
export function findConflicts(connection: Connection, { config, objects }: Pick<Model, 'config' | 'objects'>): Ban[] {
  const { from, to, ports, host } = connection;
  const isNeighbourly = from.kind === 'pods' && to.kind === 'pods' && from.namespace === to.namespace;
  const takesIn = (end: ResolvedEnd, endpoint: Endpoint, name?: string): boolean =>
    matchEnd(
      end,
      endpoint.kind === 'address' && isOnInternet(endpoint) ? { ...endpoint, ranges: PUBLIC_EDGES } : endpoint,
      objects,
      name,
    ) === 'yes';
  return (config.never ?? []).filter((ban) => {
    if ((ban.acrossNamespaces && isNeighbourly) || !computeBannedPorts(ban).overlaps(ports)) return false;
    const ends = resolveEnds(ban, config);
    return takesIn(ends.from, from) && takesIn(ends.to, to, host);
  });
}

/** Names a promise in a sentence, as in `the promise "Tenants stay apart"`. */
export function describeBan({ reason, from, to }: Ban): string {
  const text = reason?.trim().replace(/\s+/g, ' ').replace(/\.$/, '');
  return text ? `the promise "${text}"` : `the promise to keep ${describeEnd(from)} from ${describeEnd(to)}`;
}

export function locateBan({ field }: Ban): Span {
  return field.get('from').keySpan;
}
