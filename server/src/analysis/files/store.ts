import type { Manifests } from '../../manifests/read';
import type { SourceFile } from '../../manifests/source-file';
import type { Remote } from '../../rendering/remote';
import { compareText, unique } from '../../util/collections';
import { isWithin, listFoldersAbove } from '../../util/paths';
import { Deferred } from '../../util/steps';
import { isManifestName, type Root } from './root';
import {
  createFileState,
  isReadAlike,
  mayHoldLastGood,
  readCatchingFaults,
  withLastGood,
  type FileState,
  type OnFailure,
  type Unreadable,
} from './state';

/** The text of a regular file on disk. */
export type ReadFile = (path: string) => string | undefined;

export interface Disk {
  readonly readFile: ReadFile;
  /** The paths of the YAML and JSON files at any depth that git does not ignore. */
  readonly listFolder: (folder: string) => readonly string[];
  /** The names of the files and folders in a folder, in order. */
  readonly listNames: (folder: string) => readonly string[];
  /** The folder in the cache that holds something remote. */
  readonly findFetched: (remote: Remote) => string | undefined;
}

export const NO_DISK: Disk = {
  readFile: () => undefined,
  listFolder: () => [],
  listNames: () => [],
  findFetched: () => undefined,
};

/** The files that were handed to a workspace, and those beyond them that a kustomization or chart refers to. */
export class FileStore {
  readonly own = new Map<string, FileState>();
  /** The files that builds have asked for, by path. The value is undefined if there is no such file. */
  private readonly referenced = new Map<string, FileState | undefined>();
  /** The workspace's files by folder, indexed when a build first lists a folder. */
  private ownByFolder: ReadonlyMap<string, readonly string[]> | undefined;
  private readonly listings = new Map<string, readonly string[]>();
  private readonly names = new Map<string, readonly string[]>();
  private readonly excluded = new WeakMap<SourceFile, Deferred<Manifests>>();

  constructor(
    readonly disk: Disk,
    private readonly getRoot: (path: string) => Root,
    private readonly onFailure: OnFailure,
  ) {}

  set(path: string, state: FileState | undefined): void {
    if (!state || !this.own.has(path)) this.ownByFolder = undefined;
    if (state) this.own.set(path, state);
    else this.own.delete(path);
  }

  /** The state of a file, if it is in memory already. */
  get(path: string): FileState | undefined {
    return this.own.get(path) ?? this.referenced.get(path);
  }

  /** The files of the workspace, and those that were read by reference. */
  listStates(): FileState[] {
    const referenced = [...this.referenced].flatMap(([path, state]) => (state && !this.own.has(path) ? state : []));
    return [...this.own.values(), ...referenced];
  }

  getState(file: SourceFile, unreadable?: Unreadable): FileState {
    return createFileState(file, this.getRoot(file.path), this.onFailure, unreadable);
  }

  /** The state that a text gives a file, which is the one in memory if nothing would change. */
  createStateWith(path: string, text: string, isTyped: boolean): FileState {
    const previous = this.get(path);
    const isSame = previous?.file.text === text && previous.unreadable === undefined;
    if (isSame && (isTyped || !mayHoldLastGood(previous))) return previous;
    const state = this.getState(isSame ? previous.file : { path, text });
    return isTyped && previous ? withLastGood(state, previous) : state;
  }

  /** Finds a file in memory, or else on disk. */
  find(path: string): SourceFile | undefined {
    if (!this.own.has(path) && !this.referenced.has(path)) {
      const text = this.disk.readFile(path);
      this.referenced.set(path, text === undefined ? undefined : this.getState({ path, text }));
    }
    const state = this.get(path);
    return state?.unreadable === undefined ? state?.file : undefined;
  }

  /** The manifests at any depth of a folder, in memory or on disk. */
  listFilesBelow(folder: string): string[] {
    const onDisk = this.listings.get(folder) ?? this.disk.listFolder(folder);
    this.listings.set(folder, onDisk);
    const inMemory =
      (this.ownByFolder ??= indexByFolder([...this.own.keys()].filter(isManifestName))).get(folder) ?? [];
    return unique([...inMemory, ...onDisk]).sort(compareText);
  }

  listNamesIn(folder: string): readonly string[] {
    const names = this.names.get(folder) ?? this.disk.listNames(folder);
    this.names.set(folder, names);
    return names;
  }

  /** Drops the listings that a change on disk can alter. Returns whether there were any. */
  forgetListings(path: string): boolean {
    const folders = [...this.listings.keys(), ...this.names.keys()].filter(
      (each) => isWithin(each, `${path}/`) || isWithin(path, each),
    );
    for (const folder of folders) for (const known of [this.listings, this.names]) known.delete(folder);
    return folders.length > 0;
  }

  /** The file as it is on disk, which an editor's buffer may differ from. */
  findSaved(path: string): SourceFile | undefined {
    const [file, text] = [this.find(path), this.disk.readFile(path)];
    return text === undefined || text === file?.text ? file : { path, text };
  }

  /** The objects of a file, even of one that is excluded from the findings, since a build still needs them. */
  readManifests(file: SourceFile): Deferred<Manifests> {
    const [root, state] = [this.getRoot(file.path), this.get(file.path)];
    if (state && !root.excludes(file.path)) return state.manifests;
    const manifests =
      this.excluded.get(file) ??
      new Deferred(readCatchingFaults(file, { defaultNamespace: 'default' }, this.onFailure));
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

  /** Drops what was read under settings that no longer hold. */
  reconfigure(rootBefore: (path: string) => Root): void {
    for (const [path, { file, unreadable }] of this.own) {
      if (!isReadAlike(path, rootBefore(path), this.getRoot(path))) this.own.set(path, this.getState(file, unreadable));
    }
  }
}

/** Lists each path under every folder above it. */
function indexByFolder(paths: readonly string[]): Map<string, string[]> {
  const index = new Map<string, string[]>();
  for (const path of paths)
    for (const folder of listFoldersAbove(path)) {
      const own = index.get(folder) ?? [];
      index.set(folder, own);
      own.push(path);
    }
  return index;
}
