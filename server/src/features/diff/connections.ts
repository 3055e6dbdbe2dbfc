/** The connections that differ between two models. */
import { canMeet } from '../../analysis/connections';
import type { PortSet } from '../../kubernetes/ports';
import type { Endpoint } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { CLOSED, oneOf, type Access } from '../../reachability/access';
import { evaluateConnection } from '../../reachability/evaluate';
import type { ComparedEnd, ComparedModels } from './ends';

export const EFFECTS = ['opened', 'closed'] as const;
export type Effect = (typeof EFFECTS)[number];

export interface ChangedPorts {
  readonly ports: PortSet;
  /** Ports that changed only if something unknown turns out one way. */
  readonly maybe: PortSet;
}

export interface ChangedPair extends ChangedPorts {
  readonly effect: Effect;
  readonly from: ComparedEnd;
  readonly to: ComparedEnd;
}

/** The pairs whose verdict changed. Only pairs with a changed end are tried, so the work grows with the change. */
export function findChangedPairs(ends: readonly ComparedEnd[], models: ComparedModels): ChangedPair[] {
  const changed = ends.filter(({ isChanged }) => isChanged);
  // No rule knows a caller by its domain.
  const callers = ends.filter(({ host }) => host === undefined);
  return callers.flatMap((from) =>
    (from.isChanged ? ends : changed)
      .filter((to) => (from.isSubject || to.isSubject) && (from !== to || from.isReplicated))
      .flatMap((to) => comparePair(from, to, models)),
  );
}

export function comparePair(from: ComparedEnd, to: ComparedEnd, { before, after }: ComparedModels): ChangedPair[] {
  const was = evaluateAccessAmong(from.before, to.before, before, to.host);
  const is = evaluateAccessAmong(from.after, to.after, after, to.host);
  return EFFECTS.flatMap((effect) => {
    const { ports, maybe } = effect === 'opened' ? computeGainedPorts(was, is) : computeGainedPorts(is, was);
    return ports.isEmpty && maybe.isEmpty ? [] : [{ effect, from, to, ports, maybe }];
  });
}

/** A key that is equal for pairs that change in the same way. */
export function makeChangeKey({ effect, ports, maybe }: ChangedPair): string {
  return JSON.stringify([effect, ports, maybe]);
}

/** The access between two ends that may have alternatives: closed if one is absent, unknown where they disagree. */
function evaluateAccessAmong(
  sources: readonly Endpoint[],
  destinations: readonly Endpoint[],
  model: Model,
  host?: string,
): Access {
  const accesses = sources.flatMap((from) =>
    destinations.filter((to) => canMeet(from, to, model)).map((to) => evaluateConnection(model, from, to, host)),
  );
  return accesses.length > 0 ? accesses.reduce(oneOf) : CLOSED;
}

function computeGainedPorts(was: Access, is: Access): ChangedPorts {
  const ports = is.sure.subtract(was.possible);
  return { ports, maybe: is.sure.subtract(was.sure).union(is.possible.subtract(was.possible)).subtract(ports) };
}
