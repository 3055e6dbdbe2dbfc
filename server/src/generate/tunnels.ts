import { PortSet } from '../kubernetes/ports';
import { isPodGroup } from '../model/endpoints';
import type { Demand } from '../model/flows';
import { tunnelPortBetween } from '../model/mesh';

/** Clients that are only assumed are taken to be in the same mesh as the pods they call, and so to use its tunnel. */
export function withAssumedTunnel(demand: Demand): Demand {
  const { from, to, need, ports } = demand;
  const isAssumedClient = need.kind === 'client' && from.kind === 'pods' && !isPodGroup(from);
  const tunnel = isAssumedClient && isPodGroup(to) ? tunnelPortBetween(to, to) : undefined;
  return tunnel === undefined ? demand : { ...demand, ports: ports.union(PortSet.of(tunnel)) };
}
