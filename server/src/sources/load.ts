import { posix } from 'node:path';
import { Workspace } from '../analysis/workspace';
import { CONFIG_FILE } from '../config/schema';
import { unique } from '../util/collections';
import { kindOf, loadFile, readRegularFile } from './disk';
import { Scanner, type Found } from './scan';

/** Reads files and folders into a new workspace. A folder with its own `.jobnet.yaml` is a root, as is `home`. */
export function loadWorkspace(paths: readonly string[], home: string): Workspace {
  const configured = paths.filter((path) => kindOf(posix.join(path, CONFIG_FILE)) === 'file');
  const [first = home, ...rest] = unique([...configured, home]);
  const workspace = new Workspace({ roots: [first, ...rest], readFile: readRegularFile });
  for (const root of [first, ...rest]) loadFile(workspace, posix.join(root, CONFIG_FILE));
  for (const path of paths) {
    const found = kindOf(path) === 'folder' ? scannerFor(workspace, path).scan() : [{ path }];
    for (const each of found) if (!workspace.file(each.path)) loadFound(workspace, each);
  }
  return workspace;
}

export function scannerFor(workspace: Workspace, folder: string): Scanner {
  return new Scanner(folder, (path) => workspace.rootOf(path).excludes(path));
}

export function loadFound(workspace: Workspace, { path, skipped }: Found): void {
  if (skipped === undefined) loadFile(workspace, path);
  else workspace.setUnreadable(path, skipped);
}
