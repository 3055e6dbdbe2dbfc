import type { Resource } from '../../manifests/resource';
import type { SourceFile, Span } from '../../manifests/source-file';
import type { Renderings } from '../../rendering/helm/renderings';
import type { BuildFiles } from '../../rendering/inputs';
import { pickRoot, type Root } from '../files/root';
import { listStandInsFor } from '../files/stand-ins';
import type { FileStore } from '../files/store';

/** What the grouping knows of the workspace. `file` also finds files that lie outside it. */
export interface GroupedFiles extends BuildFiles {
  /** The files of the workspace itself. */
  paths(): string[];
  has(path: string): boolean;
  /** What a file may hold, if it was not read. */
  standInsFor(path: string, isBuildInput: boolean): Resource[];
  roots(): readonly [Root, ...Root[]];
  getRoot(path: string): Root;
}

export function describeFiles(store: FileStore, renderings: Renderings, roots: GroupedFiles['roots']): GroupedFiles {
  const rootOf = (path: string): Root => pickRoot(roots(), path);
  return {
    file: (path) => store.find(path),
    manifests: (file) => store.readManifests(file),
    listFilesBelow: (folder) => store.listFilesBelow(folder),
    listNamesIn: (folder) => store.listNamesIn(folder),
    rendering: (release) => renderings.get(release),
    listSimilarRenderings: (release) => renderings.findSimilar(release),
    fetched: (remote) => store.disk.findFetched(remote),
    getWorkspaceFolder: (path) => rootOf(path).folder,
    paths: () => [...store.own.keys()],
    has: (path) => store.own.has(path),
    standInsFor: (path, isBuildInput) => {
      const state = store.get(path);
      return state ? listStandInsFor(state, rootOf(path), isBuildInput) : [];
    },
    roots,
    getRoot: rootOf,
  };
}

/** Where to say something about a file as a whole. */
export function locateFirstLine(file: SourceFile, pattern = /^[^\s#].*/m): Span {
  const { index = 0, 0: line = '' } = pattern.exec(file.text) ?? {};
  return { file, start: index, end: index + line.length };
}

export function getDefaultNamespaceFor(path: string, files: GroupedFiles): string {
  return files.getRoot(path).config.defaultNamespace ?? 'default';
}
