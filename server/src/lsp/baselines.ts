import { findBaselinePath, type Baseline } from '../analysis/baseline/baseline';
import type { Finding } from '../analysis/findings/finding';
import { readBaseline } from '../sources/baseline';
import { isWithin } from '../util/paths';
import type { Session } from './session';

/** The baselines that the settings name, as they are on disk. */
export class Baselines {
  /** The baselines by path. Undefined for one that cannot be used, and so hides nothing. */
  private readonly known = new Map<string, Baseline | undefined>();
  private hasChanged = false;

  constructor(private readonly session: Session) {
    session.onDiskChange((changed) => {
      for (const path of this.known.keys()) {
        if (!isWithin(changed, `${path}/`)) continue;
        this.known.delete(path);
        this.hasChanged = true;
      }
    });
  }

  /** The findings of a file that its baseline does not accept. */
  sift(path: string, findings: readonly Finding[]): readonly Finding[] {
    const { workspace } = this.session;
    const baselinePath = findings.length > 0 ? findBaselinePath(workspace.getRoot(path)) : undefined;
    const accepted =
      baselinePath === undefined ? undefined : this.open(baselinePath)?.compare(findings, workspace).accepted;
    return accepted ? findings.filter((finding) => !accepted.has(finding)) : findings;
  }

  /** The files to publish again, if a baseline has changed since the last call. */
  takeChangedPaths(): string[] {
    const paths = this.hasChanged ? this.session.workspace.listFindings().map(({ at }) => at.file.path) : [];
    this.hasChanged = false;
    return paths;
  }

  private open(path: string): Baseline | undefined {
    if (this.known.has(path)) return this.known.get(path);
    const read = readBaseline(path);
    // Only log it: a pop-up would appear for each letter while the name is being typed.
    if (typeof read === 'string') this.session.connection.console.warn(`The baseline ${path} ${read}`);
    this.known.set(path, typeof read === 'string' ? undefined : read);
    return this.known.get(path);
  }
}
