import { posix } from 'node:path';
import { glimpseContents } from '../analysis/files/contents';
import { isBuildFile } from '../analysis/files/root';
import type { Disk } from '../analysis/files/store';
import { LOOSE_ENVIRONMENT } from '../analysis/findings/finding';
import { Workspace } from '../analysis/workspace';
import { CONFIG_FILE, isConfigFile } from '../config/schema';
import { ENTRY_POINT_SIGN } from '../gitops';
import { mayBeManifest } from '../manifests/read';
import { CHART_FILE } from '../rendering/helm/release';
import { isKustomization } from '../rendering/kustomize/kustomization';
import { findFetchedFolder } from '../rendering/remote';
import { unique } from '../util/collections';
import { isWithin } from '../util/paths';
import { runToEnd, type Steps } from '../util/steps';
import { findKind, listNames, loadFile, readRegularFile, readText } from './disk';
import { findFetched } from './fetch/cache';
import { findRepository, Scanner, type ScannedFile } from './scan';

/**
 * A text with more characters than this is only kept if there is a use for it, since a few dozen would fill the memory.
 */
const LARGE_TEXT = 1_000_000;

export const DISK: Disk = {
  readFile: readRegularFile,
  listFolder: (folder) => (findKind(folder) === 'folder' ? listManifests(folder) : []),
  listNames,
  findFetched,
};

/** The manifests below a folder, including test data, which a controller that deploys the folder deploys too. */
function listManifests(folder: string): string[] {
  const scanner = new Scanner(folder);
  const paths = Array.from(scanner.scan(), ({ path }) => path);
  return [...paths, ...scanner.testData.flatMap(listManifests)];
}

export interface LoadOptions {
  /** Replaces parts of `DISK`. */
  readonly disk?: Partial<Disk>;
  /** Is called for each folder of test data that was left out. */
  readonly onTestData?: (folder: string) => void;
  /** Is called with the number of files that have been read. */
  readonly onFile?: (count: number) => void;
}

/** Reads files and folders into a new workspace. A folder with its own `.jobnet.yaml` is a root, as is `home`. */
export function loadWorkspace(
  paths: readonly string[],
  home: string,
  { disk, onTestData, onFile }: LoadOptions = {},
): Workspace {
  const configured = paths.filter((path) => findKind(posix.join(path, CONFIG_FILE)) === 'file');
  const [first = home, ...rest] = unique([...configured, home]);
  const workspace = new Workspace({ roots: [first, ...rest], disk: { ...DISK, ...disk } });
  let count = 0;
  for (const root of [first, ...rest]) loadFile(workspace, posix.join(root, CONFIG_FILE));
  for (const path of paths) {
    const scanner = findKind(path) === 'folder' ? makeScanner(workspace, path) : undefined;
    const found = scanner?.scanNamed() ?? [{ path, isNamed: true }];
    for (const each of found) {
      if (!workspace.file(each.path)) runToEnd(loadScannedFile(workspace, each));
      onFile?.(++count);
    }
    for (const folder of scanner?.testData ?? []) if (!paths.includes(folder)) onTestData?.(folder);
  }
  return workspace;
}

/**
 * Adds the kustomizations and entry points that build on the files of a workspace, and returns whether there are any.
 * Kustomizations are looked for below `home`, and entry points in its whole repository.
 */
export function loadOverlays(workspace: Workspace, home: string, named: readonly string[]): boolean {
  const top = findRepository(home) ?? home;
  if (named.includes(top)) return false;
  const given = workspace.listPaths();
  const known = new Set(workspace.listEnvironments());
  const unread = Array.from(makeScanner(workspace, top).scan(), ({ path }) => path).filter(
    (path) => !workspace.file(path),
  );
  const entryPoints = unread.filter((path) => ENTRY_POINT_SIGN.test(readRegularFile(path) ?? ''));
  const kustomizations = unread.filter(
    (path) => isKustomization(path) && (entryPoints.length > 0 || isWithin(home, path)),
  );
  const others = unique([...entryPoints, ...kustomizations]);
  for (const path of others) loadFile(workspace, path);
  // The environments that a loose manifest joins do not build on it.
  const users = given
    .map((path) => workspace.listEnvironmentsOf(path))
    .filter(([first]) => first?.name !== LOOSE_ENVIRONMENT);
  const overlays = unique(users.flat()).filter((each) => !known.has(each));
  const inputs = overlays.flatMap((environment) => workspace.listInputs(environment));
  const kept = new Set(inputs.flatMap(({ read }) => [...read.keys()]));
  for (const path of others) if (!kept.has(path)) workspace.removeFile(path);
  return overlays.length > 0;
}

export function makeScanner(workspace: Workspace, folder: string): Scanner {
  // Some CI services only keep a cache that lies in the workspace, and its files are still not the user's.
  const top = findFetchedFolder(folder);
  return new Scanner(folder, (path) => findFetchedFolder(path) !== top || workspace.getRoot(path).excludes(path));
}

export function* loadScannedFile(workspace: Workspace, { path, skipped, isNamed }: ScannedFile): Steps {
  loadFile(workspace, path, skipped === undefined ? readText(path, { isNamed }) : { unreadable: skipped });
  const text = workspace.file(path)?.text ?? '';
  // Helm reads a chart's templates, and as they are seldom YAML, trying to is slow.
  if (path.includes('/templates/') && workspace.file(path.replace(/\/templates\/.*/, `/${CHART_FILE}`))) return;
  yield* workspace.parse(path);
  // The file may have been edited during the parse.
  if (text.length <= LARGE_TEXT || workspace.file(path)?.text !== text) return;
  const cause = workspace.describePastLimit(path);
  if (cause !== undefined) workspace.setUnreadable(path, cause, glimpseContents(text));
  // ML repositories hold data sets in JSON. A build that needs such a file still finds it.
  else if (!mayBeManifest(text) && !isBuildFile(path) && !isConfigFile(path)) workspace.removeFile(path);
}
