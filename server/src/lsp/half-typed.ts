import { isManifestName } from '../analysis/files/root';
import type { Workspace } from '../analysis/workspace';
import { unfinishedPlaces } from '../manifests/unfinished';
import type { Session } from './session';

/**
 * Returns a function that names the file being typed in, while it has more loose ends than when it was opened or saved.
 * What such a text seems to mean for other files is an accident, and would be gone a few keys later.
 */
export function watchHalfTyped(session: Session): () => string | undefined {
  const accepted = new Map<string, number>();
  session.onDiskChange((path) => {
    if (isManifestName(path)) accepted.delete(session.typingIn ?? path);
  });
  return () => {
    const { typingIn: path, workspace } = session;
    if (path === undefined || !session.open.has(path)) {
      accepted.clear();
      return undefined;
    }
    const count = looseEnds(workspace, path);
    if (count > (accepted.get(path) ?? count)) return path;
    accepted.set(path, count);
    return undefined;
  };
}

function looseEnds(workspace: Workspace, path: string): number {
  const file = workspace.file(path);
  const faults = workspace.findingsIn(path).filter(({ rule }) => rule === 'yaml-syntax' || rule === 'invalid-manifest');
  return faults.length + (file ? unfinishedPlaces(file) : 0);
}
