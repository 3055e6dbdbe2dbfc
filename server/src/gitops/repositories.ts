/**
 * Decides whether a source is this repository. No manifest says so, so it goes by git's remotes, or by which paths
 * exist.
 */
import { posix } from 'node:path';
import type { Span } from '../manifests/source-file';
import type { Inputs } from '../rendering/inputs';
import { unique } from '../util/collections';
import { isWithin, listFoldersAbove } from '../util/paths';
import { listCheckoutsAround, type Checkout } from './checkouts';

/** A git repository, as an entry point names it. */
export interface GitSource {
  /** The repository's URL. Undefined if the object that would give it is in no file. */
  readonly url: string | undefined;
  /** A branch, a tag or a commit. Empty for the default branch. */
  readonly version: string;
  /** The text that names the repository. */
  readonly at: Span;
  /** The controller was set up from this repository, so it is likely to be the workspace's, whatever its URL. */
  readonly isBootstrap?: boolean;
}

/** Without git, the top of the repository is looked for up to this many levels above the workspace folder. */
const MOST_LEVELS_UP = 4;
/** A version that is spelt like a tag or a commit. */
const PINNED = /^([\da-f]{7,64}$|refs\/tags\/|(.*[-/])?v?\d+\.\d+)/;

/**
 * The top folder of a source: in the working tree, or in the cache. Undefined if it is not here, and has no URL.
 * The working tree stands for every version of its repository that has the path, since it is what can still be changed.
 * @param path A folder that the entry point expects in it.
 * @throws BuildError if it is remote, and has not been fetched.
 */
export function locateSource(inputs: Inputs, source: GitSource, path: string): string | undefined {
  const { url, version, at } = source;
  const here = findInWorkingTree(inputs, source, path);
  return here ?? (url === undefined ? undefined : inputs.requireFetched({ kind: 'git', url, version }, at));
}

/** Joins a path to a source's top as the controllers do: neither `..` nor a leading slash leaves the source. */
export function getPathInSource(top: string, path: string): string {
  return posix.join(top, posix.join('/', path)).replace(/(?<=.)\/$/, '');
}

function findInWorkingTree(inputs: Inputs, source: GitSource, path: string): string | undefined {
  const { url, version, at, isBootstrap } = source;
  const checkouts = listCheckoutsAround(inputs, at.file.path);
  const hasPath = (top: string): boolean => inputs.listFilesBelow(getPathInSource(top, path)).length > 0;
  const named = (spell: (url: string) => string): Checkout[] =>
    url === undefined ? [] : checkouts.filter(({ urls }) => urls.some((own) => spell(own) === spell(url)));

  const [same] = named(normaliseAddress);
  // Every repository and every branch has a top folder, so that path proves nothing.
  const isTop = getPathInSource('/', path) === '/';
  if (same && !same.isSubmodule && isMainLine(version, same)) return same.top;
  if (same) {
    const isOtherBranch = !same.isSubmodule && !isBootstrap && !PINNED.test(version);
    return hasPath(same.top) && !(isTop && isOtherBranch) ? same.top : undefined;
  }
  // A fork or a mirror keeps the name of the repository, but so do many that are just called "charts".
  const fork = named(getName).find(({ top }) => hasPath(top));
  if (fork) return fork.top;

  const own = checkouts.find(({ isSubmodule }) => !isSubmodule);
  const tops = unique([...(own ? [own.top] : []), ...listFoldersNear(inputs, at.file.path, own)]);
  if (isTop) return isBootstrap ? tops[0] : undefined;
  const isHolder = (top: string): boolean => isWithin(getPathInSource(top, path), at.file.path);
  const hasRemotes = Boolean(own?.urls.length);
  if (!isBootstrap && url !== undefined && own && hasRemotes) return isHolder(own.top) ? own.top : undefined;
  // A folder around the entry point may have a name as common as "base", so try the likeliest top first.
  const likeliest = isBootstrap ? undefined : tops.slice(0, 1).find(hasPath);
  const isSurelyHere = isBootstrap && url !== undefined && !hasRemotes;
  return likeliest ?? tops.find(isHolder) ?? tops.find(hasPath) ?? (isSurelyHere ? tops[0] : undefined);
}

/** Whether a version is the default or checked-out branch. Only there does a folder that is missing prove a fault. */
function isMainLine(version: string, { branches }: Checkout): boolean {
  return ['', 'main', 'master', ...branches].includes(version.replace(/^refs\/heads\//, ''));
}

/** The workspace folder, those between it and a file, and those above it. */
function listFoldersNear(inputs: Inputs, path: string, checkout: Checkout | undefined): string[] {
  const served = inputs.getWorkspaceFolder(path);
  // A command may name a folder outside the one that it runs in.
  const workspace = isWithin(served, path) ? served : posix.dirname(path);
  const inner = listFoldersAbove(path).filter((folder) => isWithin(workspace, folder));
  // Folders such as /tmp and /home are no repository, and a path such as ./etc must not be found from there.
  const outer = listFoldersAbove(workspace).filter((folder) => folder.lastIndexOf('/') > 0);
  const above = checkout ? outer.filter((folder) => isWithin(checkout.top, folder)) : outer.slice(0, MOST_LEVELS_UP);
  return [workspace, ...inner.reverse(), ...above];
}

/** Reduces a URL to `host/owner/name`, which is the same over SSH and HTTPS. */
function normaliseAddress(url: string): string {
  return url
    .toLowerCase()
    .replace(/^([\w+]+:\/\/)?([^/]*@)?([^/:]*)(:\d+(?=\/))?[:/]*/, '$3/')
    .replace(/(\.git)?\/*$/, '');
}

function getName(url: string): string {
  return posix.basename(normaliseAddress(url));
}
