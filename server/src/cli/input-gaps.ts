/** What the user named and JobNet got nothing from, which another input would otherwise cover up. */
import { glimpseContents, listVitalKinds } from '../analysis/files/contents';
import { isBuildFile } from '../analysis/files/root';
import type { Workspace } from '../analysis/workspace';
import type { Doubt } from '../manifests/doubt';
import { mayBeManifest } from '../manifests/read';
import { findKind, isRegularFile, readRegularFile } from '../sources/disk';
import { findUnreadDeployers } from '../sources/entry-points';
import { makeScanner } from '../sources/load';
import { isWithin, toWorkspacePath } from '../util/paths';
import { formatList } from '../util/words';
import { STANDARD_INPUT_NAME, type Input } from './input';
import { formatPath } from './output';

const CHECK_COMMAND = 'See whether the command that writes it has failed.';

export function findInputGaps({ workspace, paths, testData }: Input): Doubt[] {
  const piped = toWorkspacePath(STANDARD_INPUT_NAME);
  const isPipedEmpty = workspace.file(piped) !== undefined && !showsManifests(workspace, piped);
  return [
    ...(isPipedEmpty ? [{ cause: 'Standard input holds no Kubernetes object.', remedy: CHECK_COMMAND }] : []),
    ...paths
      .filter((path) => !isExcluded(workspace, path))
      .flatMap((path) =>
        findKind(path) === 'folder' ? doubtFolder(workspace, path, testData) : doubtFile(workspace, path),
      ),
    ...doubtLayers(workspace, paths),
  ];
}

/** The gap for a folder that unread entry points deploy. It is one layer of a cluster, and another may admit more. */
function doubtLayers(workspace: Workspace, paths: readonly string[]): Doubt[] {
  const folders = paths.filter((path) => findKind(path) === 'folder');
  const deployers = findUnreadDeployers(workspace, folders).map(formatPath);
  if (deployers.length === 0) return [];
  const cause = `What was read is judged without the rest of its cluster: entry points in ${formatList(deployers)} deploy it, and were not read.`;
  return [{ cause, remedy: 'Check the whole repository, and pick a cluster with --environment.' }];
}

function isExcluded(workspace: Workspace, path: string): boolean {
  const root = workspace.getRoot(path);
  return path !== root.folder && root.excludes(findKind(path) === 'folder' ? `${path}/` : path);
}

/** The gap for a named file with no object. A glob or a hook names any YAML, so a file on disk only counts if blank. */
function doubtFile(workspace: Workspace, path: string): Doubt[] {
  if (showsManifests(workspace, path)) return [];
  if (isRegularFile(path) && workspace.file(path)?.text.trim() !== '') return [];
  return [{ cause: `${formatPath(path)} holds no Kubernetes object.`, remedy: CHECK_COMMAND }];
}

function doubtFolder(workspace: Workspace, folder: string, testData: readonly string[]): Doubt[] {
  // The working folder is read when nothing is named, so it says nothing about what is meant.
  if (folder === toWorkspacePath('.')) return [];
  const { config } = workspace.getRoot(folder);
  const ignored = Array.from(makeScanner(workspace, folder).scanWithIgnored(), ({ path }) => path)
    .filter((path) => !workspace.file(path))
    .filter((path) => listVitalKinds(glimpseContents(readRegularFile(path) ?? '').kinds, config).length > 0);
  if (ignored.length > 0) {
    const cause = `What git ignores in ${formatPath(folder)} was not read: ${formatList(ignored.map(formatPath))}.`;
    return [{ cause, remedy: 'Name the files as well, or list them under "exclude" in .jobnet.yaml.' }];
  }
  if (testData.some((path) => isWithin(folder, path))) return [];
  if (workspace.listPaths().some((path) => isWithin(folder, path) && showsManifests(workspace, path))) return [];
  return [{ cause: `${formatPath(folder)} holds no Kubernetes object.`, remedy: 'Fill the folder, or leave it out.' }];
}

/** Whether a file shows manifests, or has a gap of its own because it cannot be read or built. */
function showsManifests(workspace: Workspace, path: string): boolean {
  const text = workspace.file(path)?.text ?? '';
  return mayBeManifest(text) || isBuildFile(path) || workspace.findUnreadableContents(path) !== undefined;
}
