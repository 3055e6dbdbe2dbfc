import type { Resource } from '../../manifests/resource';
import type { SourceFile, Span } from '../../manifests/source-file';
import type { Renderings } from '../../rendering/helm/renderings';
import type { BuildFiles } from '../../rendering/inputs';
import { rootAmong, type Root } from '../files/root';
import { standInsFor } from '../files/stand-ins';
import type { FileStore } from '../files/store';

/** What the grouping knows of the workspace. `file` also finds what lies outside it. */
export interface GroupedFiles extends BuildFiles {
  /** The files of the workspace itself. */
  paths(): string[];
  has(path: string): boolean;
  /** What a file may hold, if it was not read. */
  standInsFor(path: string, isBuildInput: boolean): Resource[];
  roots(): readonly [Root, ...Root[]];
  rootOf(path: string): Root;
}

export function describeFiles(store: FileStore, renderings: Renderings, roots: GroupedFiles['roots']): GroupedFiles {
  const rootOf = (path: string): Root => rootAmong(roots(), path);
  return {
    file: (path) => store.find(path),
    manifests: (file) => store.manifests(file),
    filesBelow: (folder) => store.filesBelow(folder),
    namesIn: (folder) => store.namesIn(folder),
    rendering: (release) => renderings.get(release),
    similarRenderings: (release) => renderings.findSimilar(release),
    fetched: (remote) => store.disk.findFetched(remote),
    workspaceFolder: (path) => rootOf(path).folder,
    paths: () => [...store.own.keys()],
    has: (path) => store.own.has(path),
    standInsFor: (path, isBuildInput) => {
      const state = store.get(path);
      return state ? standInsFor(state, rootOf(path), isBuildInput) : [];
    },
    roots,
    rootOf,
  };
}

/** Where to say something about a file as a whole. */
export function firstLine(file: SourceFile, pattern = /^[^\s#].*/m): Span {
  const { index = 0, 0: line = '' } = pattern.exec(file.text) ?? {};
  return { file, start: index, end: index + line.length };
}

export function defaultNamespaceFor(path: string, files: GroupedFiles): string {
  return files.rootOf(path).config.defaultNamespace ?? 'default';
}
