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
  return { sure: a.sure.union(b.sure), possible: a.possible.union(b.possible) };
}

/** What passes two gates in a row. */
export function both(a: Access, b: Access): Access {
  return { sure: a.sure.intersect(b.sure), possible: a.possible.intersect(b.possible) };
}

/** One of the two holds, and it is not known which. */
export function oneOf(a: Access, b: Access): Access {
  return { sure: a.sure.intersect(b.sure), possible: a.possible.union(b.possible) };
}

export function provided(condition: Truth, access: Access): Access {
  if (condition === 'yes') return access;
  return condition === 'no' ? CLOSED : { sure: PortSet.NONE, possible: access.possible };
}

/** `outcome` on the ports that a rule matches, and `otherwise` on the rest. */
export function decided(matched: Access, outcome: Access, otherwise: Access): Access {
  const hedged = oneOf(outcome, otherwise);
  const doubtful = matched.possible.subtract(matched.sure);
  const pick = (bound: keyof Access): PortSet =>
    PortSet.union([
      outcome[bound].intersect(matched.sure),
      hedged[bound].intersect(doubtful),
      otherwise[bound].subtract(matched.possible),
    ]);
  return { sure: pick('sure'), possible: pick('possible') };
}

/** Denied as soon as one of the ports is. */
export function verdictOn({ sure, possible }: Access, ports: PortSet): Verdict {
  if (sure.covers(ports)) return 'allowed';
  return possible.covers(ports) ? 'unknown' : 'denied';
}
