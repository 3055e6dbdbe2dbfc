/** Reads a revision straight from git's objects, so that no checkout, index, hook or filter is involved. */
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, posix } from 'node:path';
import { isManifestName } from '../analysis/files/root';
import { LIMITS } from '../manifests/limits';
import { withoutLogin } from '../rendering/remote';
import { isWithin, toWorkspacePath } from '../util/paths';
import { resolveRealPath } from './disk';

const MOST_OUTPUT_BYTES = 2 ** 30;
const LINK_MODE = '120000';
/** A chart or a kustomization, which may read any file below it. */
const BUILD_FILE = /^(Chart\.yaml|kustomization\.ya?ml|Kustomization)$/;
const SETTINGS_FILE = /^\.(gitignore|gitmodules|sourceignore)$/;

/** A temporary copy of the manifests of one revision. */
export interface RevisionCopy {
  /** The folder of the copy that stands for the top of the repository. */
  readonly top: string;
  /** The folder of the copy that stands for the one in which the revision was asked for. */
  readonly home: string;
  readonly remove: () => void;
}

interface Blob {
  readonly isLink: boolean;
  readonly id: string;
  readonly size: number;
  readonly path: string;
}

/** Copies a revision to a temporary folder. Undefined unless `folder` is in a repository that has the revision. */
export function copyRevision(revision: string, folder: string): RevisionCopy | undefined {
  if (revision.startsWith('-')) return undefined;
  const named = runGit(folder, ['rev-parse', '--verify', '--quiet', '--end-of-options', revision]);
  const id = named.stdout.toString().trim();
  if (named.status !== 0 || !/^[0-9a-f]+$/.test(id)) return undefined;
  const prefix = readGitOutput(folder, ['rev-parse', '--show-prefix'])
    .toString()
    .replace(/\/?\n$/, '');
  const blobs = listBlobs(id, folder);
  const top = toWorkspacePath(resolveRealPath(fs.mkdtempSync(posix.join(toWorkspacePath(tmpdir()), 'jobnet-'))));
  const remove = (): void => fs.rmSync(top, { recursive: true, force: true });
  try {
    const home = posix.join(top, prefix);
    fs.mkdirSync(home, { recursive: true });
    writeRemotes(top, folder);
    writeBlobs(blobs, top, folder);
    return { top, home, remove };
  } catch (error) {
    remove();
    throw error;
  }
}

function listBlobs(id: string, folder: string): Blob[] {
  const lines = readGitOutput(folder, ['ls-tree', '-r', '-z', '--long', '--full-tree', id]).toString().split('\0');
  const blobs = lines.flatMap((line): Blob[] => {
    const [, mode, blob, size, path] = /^(\d+) blob (\w+) +(\d+)\t(.*)$/s.exec(line) ?? [];
    if (blob === undefined || path === undefined || path.split(/[/\\]/).includes('..')) return [];
    return [{ isLink: mode === LINK_MODE, id: blob, size: Number(size), path }];
  });
  const builds = new Set(
    blobs.filter(({ path }) => BUILD_FILE.test(posix.basename(path))).map(({ path }) => posix.dirname(path)),
  );
  const isInBuild = (path: string): boolean =>
    path !== '.' && (builds.has(posix.dirname(path)) || isInBuild(posix.dirname(path)));
  return blobs.filter(
    ({ path, isLink }) => isLink || isManifestName(path) || SETTINGS_FILE.test(posix.basename(path)) || isInBuild(path),
  );
}

/** Writes git's remotes into the copy, since they tell which sources of an entry point are this repository. */
function writeRemotes(top: string, folder: string): void {
  const urls = runGit(folder, ['config', '--get-regexp', '^remote[.].*[.]url$'])
    .stdout.toString()
    .match(/(?<= )\S+$/gm);
  fs.mkdirSync(posix.join(top, '.git'), { recursive: true });
  const sections = (urls ?? []).map((url, at) => `[remote "${at}"]\n\turl = ${withoutLogin(url)}\n`);
  fs.writeFileSync(posix.join(top, '.git/config'), sections.join(''));
}

function writeBlobs(blobs: readonly Blob[], top: string, folder: string): void {
  const isTooLarge = ({ size }: Blob): boolean => size > LIMITS.fileBytes;
  const ids = blobs.filter((blob) => !isTooLarge(blob)).map(({ id }) => `${id}\n`);
  const batch = readGitOutput(folder, ['cat-file', '--batch'], ids.join(''));
  const links = new Map<string, string>();
  let offset = 0;
  for (const blob of blobs) {
    const path = posix.join(top, blob.path);
    fs.mkdirSync(posix.dirname(path), { recursive: true });
    if (isTooLarge(blob)) {
      // An empty file of that size is enough to make the reader report it as skipped.
      fs.writeFileSync(path, '');
      fs.truncateSync(path, LIMITS.fileBytes + 1);
      continue;
    }
    const start = batch.indexOf('\n', offset) + 1;
    const contents = batch.subarray(start, start + blob.size);
    offset = start + blob.size + 1;
    if (blob.isLink) links.set(path, contents.toString());
    else fs.writeFileSync(path, contents);
  }
  writeLinks(links, top);
}

/** Writes the links, except those that leave the revision. Call it last, so that nothing is written through one. */
function writeLinks(links: ReadonlyMap<string, string>, top: string): void {
  // Windows lets few users make links, and git does not make them there either.
  if (process.platform === 'win32') return;
  for (const [path, target] of links) fs.symlinkSync(target, path);
  const leaving = [...links.keys()].filter((path) => !isWithin(top, `${resolveRealPath(path)}/`));
  for (const path of leaving) fs.unlinkSync(path);
}

function readGitOutput(folder: string, args: readonly string[], input?: string): Buffer {
  const { status, stdout, stderr } = runGit(folder, args, input);
  if (status !== 0) throw new Error(`git says: ${stderr.toString().trim()}`);
  return stdout;
}

function runGit(
  folder: string,
  args: readonly string[],
  input = '',
): { status: number | null; stdout: Buffer; stderr: Buffer } {
  const result = spawnSync('git', ['-C', folder, ...args], {
    // Windows looks for a program in the working directory first, so that must not be the workspace.
    cwd: dirname(process.execPath),
    input,
    maxBuffer: MOST_OUTPUT_BYTES,
    windowsHide: true,
  });
  if (!result.error) return result;
  const isMissing = 'code' in result.error && result.error.code === 'ENOENT';
  throw new Error(
    isMissing ? 'git is not on PATH, so only folders can be compared' : `git failed: ${result.error.message}`,
  );
}
