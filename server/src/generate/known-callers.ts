import type { Listening } from '../model/endpoints';
import type { Demand } from '../model/flows';
import { groupBy } from '../util/collections';
import { makeKeyOfEnd, type Scope } from './scope';

const demandsByDestination = new WeakMap<readonly Demand[], ReadonlyMap<string, readonly Demand[]>>();

/** The demands to some pods in any view, since a port that has a user in one environment needs no assumed ones. */
export function listDemandsTo(pods: Listening, { demands, sharedDemands = demands }: Scope): readonly Demand[] {
  const index = demandsByDestination.get(sharedDemands) ?? groupBy(sharedDemands, ({ to }) => makeKeyOfEnd(to));
  demandsByDestination.set(sharedDemands, index);
  return index.get(makeKeyOfEnd(pods))?.map((demand) => ({ ...demand, to: pods })) ?? [];
}
