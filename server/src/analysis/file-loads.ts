import { LIMITS } from '../manifests/limits';

interface Load {
  readonly groups: number;
  /** The pairs of pod groups within one resource, each of which can have flows. */
  readonly pairs: number;
}

const NONE: Load = { groups: 0, pairs: 0 };

/**
 * Why a file is skipped, as a clause. It names both limits, since the order of the analysis decides which is met first.
 */
export function describeOverload(): string {
  return `it has more than ${LIMITS.filePodGroups} pod groups, or more than ${LIMITS.filePodPairs} pairs of them within jobs`;
}

/** Counts the pod groups of each file, because a short file can stand for more of them than memory holds. */
export class FileLoads {
  private readonly loads = new Map<string, Load>();

  /** @param onCrossing Is called for each file that goes past a limit, or comes back within them. */
  constructor(private readonly onCrossing: (path: string) => void) {}

  /** Records that one resource of a file now has another number of pod groups. */
  change(path: string, before: number, after: number): void {
    if (before === after) return;
    const wasOverloaded = this.isOverloaded(path);
    const load = this.changeLoad(path, before, after);
    if (load.groups > 0) this.loads.set(path, load);
    else this.loads.delete(path);
    if (this.isOverloaded(path) !== wasOverloaded) this.onCrossing(path);
  }

  /** Whether a file is past a limit, not counting the `without` pod groups of one resource. */
  isOverloaded(path: string, without = 0): boolean {
    const { groups, pairs } = this.changeLoad(path, without, 0);
    return groups > LIMITS.filePodGroups || pairs > LIMITS.filePodPairs;
  }

  countPairsIn(path: string): number {
    return this.loads.get(path)?.pairs ?? 0;
  }

  private changeLoad(path: string, before: number, after: number): Load {
    const { groups, pairs } = this.loads.get(path) ?? NONE;
    return { groups: groups - before + after, pairs: pairs - before ** 2 + after ** 2 };
  }
}
