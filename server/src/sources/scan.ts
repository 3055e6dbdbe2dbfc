import fs from 'node:fs';
import { posix } from 'node:path';
import { isManifestName } from '../analysis/files/root';
import { LIMITS } from '../manifests/limits';
import { compareText } from '../util/collections';
import { isWithin, listFoldersAbove, toWorkspacePath } from '../util/paths';
import { describeReadError, findKind, resolveRealPath } from './disk';
import { GitIgnores } from './git-ignores';

/** The folders in which test runners keep their input, which is often wrong on purpose and is never deployed. */

const CONVENTIONS = [
  // The convention of Go, and of the projects that borrow its name.
  /_?test_?data/,
  // Jest, Vitest and Gradle.
  /__(fixtures|snapshots|mocks|tests)__|test[-_]?fixtures/,
  // Kyverno's two test runners.
  /\.(chainsaw|kyverno)-tests?/,
  // Maven and sbt.
  /src\/test\/resources/,
  // An application may have one of these names, so they only count below a folder of tests.
  /(tests?|spec|e2e)\/([^/]+\/)*(fixtures?|goldens?|snapshots|test-data)/,
];

const TEST_DATA = new RegExp(`/(${CONVENTIONS.map(({ source }) => source).join('|')})/`, 'i');

export interface ScannedFile {
  readonly path: string;
  /** Why the file is not to be read. */
  readonly skipped?: string;
  /** The user gave the file's path, so it may be a pipe. */
  readonly isNamed?: boolean;
}

/** A file name that no pattern singles out, to test whether all the manifests of a folder are ignored. */
const ANY_MANIFEST = '\0.yaml';

/** Finds the YAML and JSON files of a folder, leaving out test data and what git ignores. */
export class Scanner {
  /** The folders of test data that the scan has passed over, if they hold YAML or JSON. */
  readonly testData: string[] = [];
  private readonly visited = new Set<string>();
  private count = 0;
  private takesIgnoredFiles = false;
  private gitIgnores: GitIgnores;

  constructor(
    private readonly top: string,
    private readonly isExcluded: (path: string) => boolean = () => false,
  ) {
    const inRepository = new GitIgnores(joinChildPath(findRepository(top) ?? top, ''));
    // Whoever names an ignored folder wants it read, be the pattern `out/` or `out/*`.
    this.gitIgnores = inRepository.ignores(joinChildPath(top, ANY_MANIFEST))
      ? new GitIgnores(joinChildPath(top, ''))
      : inRepository;
  }

  *scan(): Generator<ScannedFile> {
    for (const found of this.walk()) if (found) yield found;
  }

  /**
   * Scans a folder that the user names. If git ignores it as a whole, or every file in it, those files are included.
   */
  *scanNamed(): Generator<ScannedFile> {
    if (this.gitIgnores.ignores(joinChildPath(this.top, ANY_MANIFEST)) && !isRepositoryTop(this.top))
      this.gitIgnores = new GitIgnores(joinChildPath(this.top, ''), () => undefined);
    yield* this.scan();
    if (this.count === 0) yield* this.scanWithIgnored();
  }

  /** Scans again, with the files that git ignores but not such folders. The top of a repository yields nothing. */
  *scanWithIgnored(): Generator<ScannedFile> {
    if (isRepositoryTop(this.top)) return;
    this.takesIgnoredFiles = true;
    this.visited.clear();
    yield* this.scan();
  }

  /**
   * Walks a folder. It also yields for whatever it passes over, so that a caller can pause in a tree with no manifest.
   */
  *walk(folder = this.top): Generator<ScannedFile | undefined> {
    const real = resolveRealPath(folder);
    if (this.visited.has(real)) return;
    this.visited.add(real);
    let entries: fs.Dirent[];
    try {
      entries = fs.readdirSync(folder, { withFileTypes: true }).sort((a, b) => compareText(a.name, b.name));
    } catch (error) {
      yield { path: folder, skipped: describeReadError(error) };
      return;
    }
    for (const entry of entries) {
      if (this.count > LIMITS.files) return;
      const path = joinChildPath(folder, entry.name);
      const kind = this.findKindOfEntry(entry, path);
      if (kind === 'folder' && !this.ignores(`${path}/`)) {
        const startsTestData = isTestData(this.top, `${path}/`) && !isTestData(this.top, `${folder}/`);
        yield* startsTestData ? this.passOver(path) : this.walk(path);
      }
      yield kind === 'file' && isManifestName(path) && !this.ignores(path) ? this.countFound(path) : undefined;
    }
  }

  /** Whether a path leads through a link to something inside the top folder, which is found under its own name. */
  leadsInside(path: string): boolean {
    const [top, real] = [toWorkspacePath(resolveRealPath(this.top)), toWorkspacePath(resolveRealPath(path))];
    const unlinked = posix.join(top, posix.relative(this.top, path));
    return real !== path && real !== unlinked && isWithin(top, `${real}/`);
  }

  /** Whether a path is ignored or is test data. The path of a folder ends in a slash. */
  leavesOut(path: string): boolean {
    return this.ignores(path) || isTestData(this.top, path);
  }

  /** Notes a folder of test data if it holds a manifest, and looks no further than the first. */
  private *passOver(folder: string): Generator<undefined> {
    for (const found of this.walk(folder)) {
      if (found) return void this.testData.push(folder);
      yield;
    }
  }

  private ignores(path: string): boolean {
    if (!isWithin(this.top, path) || this.isExcluded(path)) return true;
    return (path.endsWith('/') || !this.takesIgnoredFiles) && this.gitIgnores.ignores(path);
  }

  private countFound(path: string): ScannedFile {
    this.count += 1;
    const isOver = this.count > LIMITS.files;
    return isOver ? { path, skipped: `it and all after it are past the limit of ${LIMITS.files} files` } : { path };
  }

  private findKindOfEntry(entry: fs.Dirent, path: string): 'file' | 'folder' | undefined {
    if (!entry.isSymbolicLink()) return entry.isDirectory() ? 'folder' : entry.isFile() ? 'file' : undefined;
    if (this.leadsInside(path)) return undefined;
    // Emacs locks a file with a link that leads nowhere. Any other such link is reported when it is read.
    return findKind(path) ?? (entry.name.startsWith('.#') ? undefined : 'file');
  }
}

/** As `posix.join` for a path that is already normal, and several times as fast. */
function joinChildPath(folder: string, name: string): string {
  return folder.endsWith('/') ? folder + name : `${folder}/${name}`;
}

/** The top of the git repository that holds a folder, which may be the folder itself. */
export function findRepository(folder: string): string | undefined {
  return [folder, ...listFoldersAbove(folder)].find(isRepositoryTop);
}

function isRepositoryTop(folder: string): boolean {
  return findKind(posix.join(folder, '.git')) !== undefined;
}

/** Whether a path lies in a folder of test data below `top`. A folder ends in a slash, and lies in itself. */
function isTestData(top: string, path: string): boolean {
  return TEST_DATA.test(path.slice(top.replace(/\/$/, '').length));
}
