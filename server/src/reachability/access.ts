import { PortSet } from '../kubernetes/ports';
import type { Truth } from '../kubernetes/truth';

export type Verdict = 'allowed' | 'denied' | 'unknown';

/** The ports that are open for certain, and those that may be. The first lies within the second. */
export interface Access {
  readonly sure: PortSet;
  readonly possible: PortSet;
}

export const OPEN: Access = { sure: PortSet.ALL, possible: PortSet.ALL };
export const CLOSED: Access = { sure: PortSet.NONE, possible: PortSet.NONE };
export const UNDECIDED: Access = { sure: PortSet.NONE, possible: PortSet.ALL };

/** What at least one of two rules opens. */
export function either(a: Access, b: Access): Access {
  if (a === CLOSED || b === CLOSED) return a === CLOSED ? b : a;
  return { sure: a.sure.union(b.sure), possible: a.possible.union(b.possible) };
}

/** What passes two gates in a row. */
export function both(a: Access, b: Access): Access {
  if (a === OPEN || b === OPEN) return a === OPEN ? b : a;
  return { sure: a.sure.intersect(b.sure), possible: a.possible.intersect(b.possible) };
}

/** The access when one of two holds, and it is not known which. */
export function oneOf(a: Access, b: Access): Access {
  return { sure: a.sure.intersect(b.sure), possible: a.possible.union(b.possible) };
}

export function onCondition(condition: Truth, access: Access): Access {
  if (condition === 'yes') return access;
  return condition === 'no' ? CLOSED : { sure: PortSet.NONE, possible: access.possible };
}

export function subtractAccess(access: Access, excluded: Access): Access {
  return { sure: access.sure.subtract(excluded.possible), possible: access.possible.subtract(excluded.sure) };
}

/** The verdict on a set of ports, which is denied as soon as one of them is. */
export function judgePorts({ sure, possible }: Access, ports: PortSet): Verdict {
  if (sure.covers(ports)) return 'allowed';
  return possible.covers(ports) ? 'unknown' : 'denied';
}
