import { posix } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { readRegularFile } from './disk';

const NEVER_ENTERED = new Set(['.git', 'node_modules']);
const OPTIONS = { allowRelativePaths: true, ignorecase: false };

interface IgnoreFile {
  /** The folder that the file's patterns are relative to, with a slash at the end. */
  readonly base: string;
  readonly patterns: Ignore;
}

/** What the `.gitignore` files in and below a folder leave out. A folder's path always ends in a slash here. */
export class GitIgnores {
  private readonly known = new Map<string, readonly IgnoreFile[] | 'ignored'>();

  constructor(
    private readonly top: string,
    private readonly readPatterns = readRegularFile,
  ) {}

  /** Whether git ignores a path within the top folder. */
  ignores(path: string): boolean {
    if (path.length <= this.top.length) return false;
    const files = this.getFilesFor(getParent(path));
    if (files === 'ignored' || NEVER_ENTERED.has(posix.basename(path))) return true;
    let isIgnored = false;
    for (const { base, patterns } of files) {
      const { ignored, unignored } = patterns.test(path.slice(base.length));
      if (ignored || unignored) isIgnored = ignored;
    }
    return isIgnored;
  }

  /** The ignore files that count in a folder, the nearest last. */
  private getFilesFor(folder: string): readonly IgnoreFile[] | 'ignored' {
    const files = this.known.get(folder) ?? this.read(folder);
    this.known.set(folder, files);
    return files;
  }

  private read(folder: string): readonly IgnoreFile[] | 'ignored' {
    const above = folder.length > this.top.length ? this.getFilesFor(getParent(folder)) : [];
    if (above === 'ignored' || this.ignores(folder)) return 'ignored';
    const text = this.readPatterns(`${folder}.gitignore`);
    const own = text === undefined ? [] : [{ base: folder, patterns: ignore(OPTIONS).add(text) }];
    return [...above.map((file) => admitPath(file, folder)), ...own];
  }
}

/**
 * Adds an exception for a folder that a nearer ignore file takes back, so that this file does not hide its contents.
 */
function admitPath(file: IgnoreFile, folder: string): IgnoreFile {
  const path = folder.slice(file.base.length);
  if (!file.patterns.test(path).ignored) return file;
  const exception = `!/${path.replace(/[\\*?[\]]/g, '\\$&')}`;
  return { ...file, patterns: ignore(OPTIONS).add(file.patterns).add(exception) };
}

function getParent(path: string): string {
  return path.slice(0, path.lastIndexOf('/', path.length - 2) + 1);
}
