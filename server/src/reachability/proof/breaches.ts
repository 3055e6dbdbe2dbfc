/** The ways in which a promise is broken, with one witness for each cause. */
import type { Direction, PolicyRule } from '../../policy/policy';
import { BY_DEFAULT, decideGates, listOpenings, type Opening } from './openings';
import { findWitness, listSides, ROLES, type Search, type SketchPair, type Witness } from './search';
import type { Sketch } from './sketch';

export interface Breach extends Witness, Opening {
  /** The direction of the rule, or the one in which no policy isolates the pods. */
  readonly direction: Direction;
}

/** What breaks a promise: a rule, or pods that no policy isolates. */
type BreachCause = PolicyRule | Sketch;

export class Breaches {
  private readonly found: Readonly<Record<Direction, Map<BreachCause, Breach>>> = {
    ingress: new Map(),
    egress: new Map(),
  };
  /** For each rule of a caller, the unisolated pods that it was found to reach. */
  private readonly targets = new Map<BreachCause, Sketch>();

  list(): Breach[] {
    const { ingress, egress } = this.found;
    // Where anybody gets in, the rules that let some callers out are not the cause.
    const exits = [...egress].filter(([cause]) => {
      const target = this.targets.get(cause);
      return !target || !ingress.get(target)?.isSure;
    });
    return [...ingress.values(), ...exits.map(([, breach]) => breach)];
  }

  isSettled({ rule }: Opening, anchor: Sketch, direction: Direction): boolean {
    return this.found[direction].get(rule ?? anchor)?.isSure === true;
  }

  isInDoubt({ rule }: Opening, anchor: Sketch, direction: Direction): boolean {
    return this.found[direction].get(rule ?? anchor)?.isSure === false;
  }

  /** Looks for a witness that passes the anchor's gate by one opening. */
  search(search: Search, pair: SketchPair, opening: Opening): void {
    const { direction } = search;
    const anchor = pair[ROLES[direction].own];
    const [, exits = []] = opening.rule || direction === 'egress' ? [] : listSides(search, pair);
    if (exits.length === 0) return this.record(findWitness(search, pair, [opening]), opening, anchor, direction);
    // With nothing to stop a call on arrival, the caller's own rule is what lets it through.
    for (const exit of listOpenings(decideGates(exits), search.ports)) {
      if (exit.rule && this.isSettled(exit, anchor, 'egress')) continue;
      const witness = findWitness(search, pair, [BY_DEFAULT, exit]);
      if (witness && exit.rule) this.targets.set(exit.rule, anchor);
      this.record(witness, exit, anchor, exit.rule ? 'egress' : 'ingress');
    }
  }

  private record(witness: Witness | undefined, opening: Opening, anchor: Sketch, direction: Direction): void {
    const [found, cause] = [this.found[direction], opening.rule ?? anchor];
    if (witness && (witness.isSure || !found.has(cause))) found.set(cause, { ...witness, ...opening, direction });
  }
}
