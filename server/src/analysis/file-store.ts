import { readManifests, type Manifests } from '../manifests/read';
import type { SourceFile } from '../manifests/source-file';
import { isWithin, readFileState, type FileState, type Root } from './files';

/** The text of a regular file on disk. */
export type ReadFile = (path: string) => string | undefined;

/** The files that were handed to a workspace, and those beyond them that a kustomization or chart refers to. */
export class FileStore {
  readonly own = new Map<string, FileState>();
  /** Undefined for a path that was looked up in vain. */
  private readonly referenced = new Map<string, FileState | undefined>();
  private readonly excluded = new WeakMap<SourceFile, Manifests>();

  constructor(
    private readonly readFile: ReadFile,
    private readonly rootOf: (path: string) => Root,
  ) {}

  /** Only what is in memory already. */
  get(path: string): FileState | undefined {
    return this.own.get(path) ?? this.referenced.get(path);
  }

  /** Goes to the disk if need be. */
  find(path: string): SourceFile | undefined {
    if (!this.own.has(path) && !this.referenced.has(path)) {
      const text = this.readFile(path);
      this.referenced.set(path, text === undefined ? undefined : readFileState({ path, text }, this.rootOf(path)));
    }
    const state = this.get(path);
    return state?.unreadable === undefined ? state?.file : undefined;
  }

  /** The file as it is on disk, which an editor's buffer may differ from. */
  saved(path: string): SourceFile | undefined {
    const [file, text] = [this.find(path), this.readFile(path)];
    return text === undefined || text === file?.text ? file : { path, text };
  }

  /** A build needs the objects even of a file that is excluded from the findings. */
  manifests(file: SourceFile): Manifests {
    const [root, state] = [this.rootOf(file.path), this.get(file.path)];
    if (state && !root.excludes(file.path)) return state.manifests;
    const manifests = this.excluded.get(file) ?? readManifests(file, { defaultNamespace: 'default' });
    this.excluded.set(file, manifests);
    return manifests;
  }

  /** Drops what was read by reference from a file or folder, or from anywhere, and returns the paths. */
  forget(path?: string): string[] {
    const paths = [...this.referenced.keys()].filter(
      (each) => path === undefined || each === path || isWithin(path, each),
    );
    for (const each of paths) this.referenced.delete(each);
    return paths;
  }
}
