/** The entry points of a repository that lie outside the part of it that was read. */
import type { Workspace } from '../analysis/workspace';
import { ENTRY_POINT_SIGN } from '../gitops';
import { getPathInSource } from '../gitops/repositories';
import { unique } from '../util/collections';
import { isWithin } from '../util/paths';
import { findKind, readRegularFile } from './disk';
import { makeScanner } from './load';
import { findRepository } from './scan';

/** The value of a `path`, up to the folder in which a pattern or a template begins. */
const DEPLOYED_PATH = /\bpath: +["']?((?:[\w.-]*\/)*(?:[\w.-]+(?=["',}\s]|$))?)/g;

/** The unread files whose entry points seem to deploy some folders. It goes by their text, as building them is slow. */
export function findUnreadDeployers(workspace: Workspace, folders: readonly string[]): string[] {
  const tops = unique(folders.flatMap((folder) => findRepository(folder) ?? [])).filter(
    (top) => !folders.includes(top),
  );
  const overlaps = (path: string): boolean =>
    folders.some((folder) => isWithin(folder, `${path}/`) || isWithin(path, folder)) && findKind(path) === 'folder';
  const deploysAny = (top: string, text = ''): boolean =>
    ENTRY_POINT_SIGN.test(text) &&
    Array.from(text.matchAll(DEPLOYED_PATH), ([, path = '']) => getPathInSource(top, path)).some(
      (path) => path !== top && overlaps(path),
    );
  return tops.flatMap((top) =>
    Array.from(makeScanner(workspace, top).scan(), ({ path }) => path).filter(
      (path) => !workspace.file(path) && deploysAny(top, readRegularFile(path)),
    ),
  );
}
