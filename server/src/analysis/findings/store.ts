import { compareText } from '../../util/collections';
import type { Finding } from './finding';

/** The findings of the files whose findings changed, as they were and as they are. */
export interface FindingChanges {
  readonly before: readonly Finding[];
  readonly after: readonly Finding[];
}

/** The findings of each file, and what has changed among them. */
export class FindingStore {
  private readonly byPath = new Map<string, readonly Finding[]>();
  private readonly unreported = new Set<string>();
  /** For each running `track`, the findings that files had when it began. */
  private readonly baselines: Map<string, readonly Finding[]>[] = [];

  get(path: string): readonly Finding[] {
    return this.byPath.get(path) ?? [];
  }

  set(path: string, findings: readonly Finding[]): void {
    const previous = this.get(path);
    for (const baseline of this.baselines) if (!baseline.has(path)) baseline.set(path, previous);
    if (findings.length > 0) this.byPath.set(path, findings);
    else this.byPath.delete(path);
    if (findings.length + previous.length > 0) this.unreported.add(path);
  }

  listAll(): Finding[] {
    return [...this.byPath].sort(([a], [b]) => compareText(a, b)).flatMap(([, findings]) => findings);
  }

  /** The files that have findings. */
  listPaths(): string[] {
    return [...this.byPath.keys()];
  }

  takeChangedPaths(): string[] {
    const paths = [...this.unreported];
    this.unreported.clear();
    return paths;
  }

  /** Lets `work` ask what has changed since it began. Calls may be nested. */
  track<T>(work: (changes: () => FindingChanges) => T): T {
    const baseline = new Map<string, readonly Finding[]>();
    this.baselines.push(baseline);
    try {
      return work(() => ({
        before: [...baseline.values()].flat(),
        after: [...baseline.keys()].flatMap((path) => this.get(path)),
      }));
    } finally {
      this.baselines.pop();
    }
  }
}
