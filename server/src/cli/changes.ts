import { posix } from 'node:path';
import { isFetchedPath } from '../rendering/remote';
import { resolveRealPath } from '../sources/disk';
import { loadOverlays } from '../sources/load';
import { writeTogether, type FileChange } from '../sources/write';
import { isWithin, toWorkspacePath } from '../util/paths';
import { STANDARD_INPUT_NAME, type Input } from './input';
import { formatPath, printWarning } from './output';
import { printPatch } from './patch';

/** Takes what a command changed in the workspace back to disk. */
export class Changes {
  private readonly originals = new Map<string, string>();
  private readonly refused = new Set<string>();
  private readonly bounds: readonly string[];

  constructor(private readonly input: Input) {
    this.bounds = [toWorkspacePath('.'), ...input.paths].map((path) => toWorkspacePath(resolveRealPath(path)));
  }

  /** Whether a file may be changed. Call it before the change, so that the text that was read is remembered. */
  admit(path: string): boolean {
    // A file that is yet to be made has no real path of its own.
    const real = toWorkspacePath(
      resolveRealPath(posix.join(resolveRealPath(posix.dirname(path)), posix.basename(path))),
    );
    const isInside = !isFetchedPath(real) && this.bounds.some((bound) => isWithin(bound, `${real}/`));
    if (!isInside && !this.refused.has(path))
      printWarning(`${formatPath(path)}: left alone, as it lies outside the workspace`);
    if (!isInside) this.refused.add(path);
    else if (!this.originals.has(path)) this.originals.set(path, this.input.workspace.file(path)?.text ?? '');
    return isInside;
  }

  printDiff(): void {
    for (const { path, before, after } of this.listChanged()) {
      printPatch(path, before, after);
    }
  }

  /** Writes all of the files, or none. */
  write(): void {
    const changed = this.listChanged();
    if (changed.some(({ path }) => path === toWorkspacePath(STANDARD_INPUT_NAME))) {
      throw new Error('standard input cannot be changed, so nothing was written. Use --dry-run to see the changes.');
    }
    const failure = writeTogether(changed);
    if (failure) throw new Error(`${formatPath(failure.path)}: ${failure.cause}, so nothing was written`);
  }

  private listChanged(): FileChange[] {
    return [...this.originals]
      .map(([path, before]) => ({ path, before, after: this.input.workspace.file(path)?.text ?? before }))
      .filter(({ before, after }) => before !== after);
  }
}

/** Loads the overlays and clusters that build on what was named, since a change to a base has to hold in them too. */
export function loadUnnamedOverlays({ workspace, paths }: Input): boolean {
  return loadOverlays(workspace, toWorkspacePath('.'), paths);
}
