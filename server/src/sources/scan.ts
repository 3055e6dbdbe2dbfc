import fs from 'node:fs';
import { posix } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { isManifestName, isWithin } from '../analysis/files';
import { LIMITS } from '../manifests/limits';
import { compareText } from '../util/collections';
import { causeOf, kindOf, readText, realPath } from './disk';
import { workspacePath } from './paths';

const NEVER_ENTERED = new Set(['.git', 'node_modules']);

export interface Found {
  readonly path: string;
  /** Why it is not to be read. */
  readonly skipped?: string;
}

/** Finds the YAML and JSON files of a folder, leaving out what git ignores. */
export class Scanner {
  private readonly ignoreFiles = new Map<string, Ignore | undefined>();
  private readonly visited = new Set<string>();
  private count = 0;
  /** Where `.gitignore` files start to count. */
  private readonly ignoreTop: string;

  constructor(
    private readonly top: string,
    private readonly isExcluded: (path: string) => boolean = () => false,
  ) {
    const repository = repositoryOf(top);
    // Whoever names an ignored folder wants it read.
    this.ignoreTop = repository === undefined || this.isIgnored(repository, `${top}/`) ? top : repository;
  }

  *scan(): Generator<Found> {
    for (const found of this.steps()) if (found) yield found;
  }

  /** Also yields for whatever it passes over, so that a caller can pause in a large tree with no manifest. */
  *steps(folder = this.top): Generator<Found | undefined> {
    const real = realPath(folder);
    if (this.visited.has(real)) return;
    this.visited.add(real);
    let entries: fs.Dirent[];
    try {
      entries = fs.readdirSync(folder, { withFileTypes: true }).sort((a, b) => compareText(a.name, b.name));
    } catch (error) {
      yield { path: folder, skipped: causeOf(error) };
      return;
    }
    if (!entries.some(({ name }) => name === '.gitignore')) this.ignoreFiles.set(folder, undefined);
    for (const entry of entries) {
      if (this.count > LIMITS.files) return;
      const path = childOf(folder, entry.name);
      const kind = this.kindOfEntry(entry, path);
      if (kind === 'folder' && !this.leavesOut(`${path}/`)) yield* this.steps(path);
      yield kind === 'file' && isManifestName(path) && !this.leavesOut(path) ? this.counted(path) : undefined;
    }
  }

  /** What a link leads to inside the folder is found under its own name. */
  leadsInside(path: string): boolean {
    const [top, real] = [workspacePath(realPath(this.top)), workspacePath(realPath(path))];
    const unlinked = posix.join(top, posix.relative(this.top, path));
    return real !== path && real !== unlinked && isWithin(top, `${real}/`);
  }

  /** @param path A folder ends in a slash. */
  leavesOut(path: string): boolean {
    return !isWithin(this.top, path) || this.isExcluded(path) || this.isIgnored(this.ignoreTop, path);
  }

  private counted(path: string): Found {
    this.count += 1;
    const isOver = this.count > LIMITS.files;
    return isOver ? { path, skipped: `it and all after it are past the limit of ${LIMITS.files} files` } : { path };
  }

  private isIgnored(top: string, path: string): boolean {
    let folder = top;
    let isIgnored = false;
    const names = path.slice(top.length).split('/').filter(Boolean);
    for (const [at, name] of names.entries()) {
      if (NEVER_ENTERED.has(name)) return true;
      const result = this.ignoreFileOf(folder)?.test(names.slice(at).join('/') + (path.endsWith('/') ? '/' : ''));
      if (result?.ignored || result?.unignored) isIgnored = result.ignored;
      folder = childOf(folder, name);
    }
    return isIgnored;
  }

  private kindOfEntry(entry: fs.Dirent, path: string): 'file' | 'folder' | undefined {
    if (!entry.isSymbolicLink()) return entry.isDirectory() ? 'folder' : entry.isFile() ? 'file' : undefined;
    return this.leadsInside(path) ? undefined : kindOf(path);
  }

  private ignoreFileOf(folder: string): Ignore | undefined {
    if (!this.ignoreFiles.has(folder)) {
      const contents = readText(posix.join(folder, '.gitignore'));
      const rules =
        contents && 'text' in contents
          ? ignore({ allowRelativePaths: true, ignorecase: false }).add(contents.text)
          : undefined;
      this.ignoreFiles.set(folder, rules);
    }
    return this.ignoreFiles.get(folder);
  }
}

/** As `posix.join` for a path that is already normal, which is several times as fast. */
function childOf(folder: string, name: string): string {
  return folder.endsWith('/') ? folder + name : `${folder}/${name}`;
}

/** The top of the git repository that holds a folder, if that is further up. */
function repositoryOf(folder: string): string | undefined {
  const isTop = (each: string): boolean => kindOf(posix.join(each, '.git')) !== undefined;
  let current = folder;
  while (!isTop(current) && posix.dirname(current) !== current && current.includes('/'))
    current = posix.dirname(current);
  return current !== folder && isTop(current) ? current : undefined;
}
