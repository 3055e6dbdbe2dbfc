/** Watches the disk for an editor that does not. */
import fs from 'node:fs';
import { posix } from 'node:path';
import { watch, type FSWatcher } from 'chokidar';
import { isWithin, toWorkspacePath } from '../util/paths';
import { GitIgnores } from './git-ignores';

const POLL_INTERVAL_MS = 1000;

export interface TreeListener {
  /** @param isRenamed The file or folder came, went or was replaced. */
  onChange(path: string, isRenamed: boolean): void;
  onError(error: unknown): void;
}

/**
 * Watches the folders below `top`, except those that git ignores, for changes to their entries. Resolves once it does.
 */
export async function watchTree(top: string, listener: TreeListener): Promise<FSWatcher> {
  const gitIgnores = new GitIgnores(posix.join(top, '/'));
  const isWatched = (folder: string): boolean =>
    // Git often ignores the folder in which Helm keeps a chart's dependencies.
    isWithin(top, `${folder}/`) && (posix.basename(folder) === 'charts' || !gitIgnores.ignores(`${folder}/`));
  const watcher = watch(top, {
    // A watch on each file would use up the system's watches or file descriptors in a repository with a data set.
    ignored: (path, stats) => stats !== undefined && (stats.isFile() || !isWatched(toWorkspacePath(path))),
    ignorePermissionErrors: true,
    // Persistent watchers share their watches, so a new one would inherit those of folders that no longer exist.
    persistent: false,
  });
  // The raw events of a folder name its files too, and none is dropped for coming soon after another.
  watcher.on('raw', (event, name: string | null, details) => {
    const { watchedPath } = details as { watchedPath: string };
    listener.onChange(posix.join(toWorkspacePath(watchedPath), name ?? ''), event === 'rename');
  });
  watcher.on('error', (error) => listener.onError(error));
  await new Promise<void>((resolve) => watcher.once('ready', resolve));
  return watcher;
}

/** Calls the listener when a folder itself goes, comes or is replaced. Returns a function that ends the watch. */
export function watchExistence(folder: string, listener: () => void): () => void {
  let wasMissing = false;
  const compare = (now: fs.Stats, before: fs.Stats): void => {
    // A new folder may get the inode of the old one. After a gap, `before` is the folder as it last existed.
    if (wasMissing || now.ino !== before.ino || now.birthtimeMs !== before.birthtimeMs) listener();
    wasMissing = !now.isDirectory();
  };
  fs.watchFile(folder, { interval: POLL_INTERVAL_MS, persistent: false }, compare);
  return () => fs.unwatchFile(folder, compare);
}
