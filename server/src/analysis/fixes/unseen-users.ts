/** Finds what builds on an edited file, and could not be compared. */
import type { Splice } from '../../manifests/source-file';
import { unique } from '../../util/collections';
import { listed } from '../../util/words';
import { LOOSE_ENVIRONMENT } from '../findings/finding';
import type { Workspace } from '../workspace';

/** A clause for the title of a fix, for each such file. */
export function findUnseenUsers(workspace: Workspace, splices: readonly Splice[]): string[] {
  return unique(splices.map(({ file }) => file.path)).flatMap((path) => {
    const name = workspace.rootOf(path).relative(path);
    if (workspace.isReferenced(path)) return `edits ${name}, whose other users were not read`;
    const unbuilt = failedUsers(workspace, path);
    return unbuilt.length > 0 ? `edits ${name}, whose effect on ${listed(unbuilt)} could not be checked` : [];
  });
}

function failedUsers(workspace: Workspace, path: string): string[] {
  const environments = workspace.environmentsOf(path);
  if (environments.some(({ name }) => name === LOOSE_ENVIRONMENT)) return [];
  return environments
    .filter((environment) =>
      workspace.omissionsIn([environment]).some(({ kind }) => kind === 'failed' || kind === 'pending'),
    )
    .map(({ name }) => name);
}
