/** The git generator: one set of parameters for each folder, or for each object in some files. */
import { posix } from 'node:path';
import type { Field } from '../../../manifests/field';
import type { Json, MapNode } from '../../../manifests/nodes';
import type { Inputs } from '../../../rendering/inputs';
import { listDocuments, listRoots } from '../../../rendering/kustomize/documents';
import { makeEmptyMap, mergeMaps } from '../../../rendering/tree';
import { compareText, unique } from '../../../util/collections';
import { compileGlob, getFixedFolder } from '../globs';
import { normalizeName } from '../go-template/functions';
import { joinWithin, locateMatches, requireLiteral } from '../locations';
import { restoreExpressions } from './expressions';
import { deriveParameters, toParameters } from './parameters';
import type { Templating } from './templating';

const FILES_PER_STEP = 10;

/** @throws BuildError */
export function generateFromGit(git: Field, inputs: Inputs, templating: Templating): MapNode[] {
  const isOfFolders = git.get('directories').items().length > 0;
  const patterns = git.get(isOfFolders ? 'directories' : 'files').items();
  const isExclusion = (pattern: Field): boolean => pattern.get('exclude').boolean() === true;
  const exclusions = patterns.filter(isExclusion).map((each) => compilePattern(each.get('path'), isOfFolders));
  const tops = new Map<string, string>();
  for (const pattern of patterns.filter((each) => !isExclusion(each)).map((each) => each.get('path'))) {
    const [text, isMatch] = [requireLiteral(pattern), compilePattern(pattern, isOfFolders)];
    const findMatches = (top: string): string[] => {
      const files = inputs
        .listFilesBelow(joinWithin(top, top, getFixedFolder(text), pattern))
        .map((path) => path.slice(top.length + 1));
      templating.spend(files.length / FILES_PER_STEP);
      return (isOfFolders ? listFolders(files) : files).filter(isMatch);
    };
    const top = locateMatches(
      inputs,
      git.get('repoURL'),
      git.get('revision'),
      text,
      (each) => findMatches(each).length > 0,
    );
    for (const path of findMatches(top)) if (!exclusions.some((excludes) => excludes(path))) tops.set(path, top);
  }
  return [...tops]
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([path, top]) => {
      if (isOfFolders) return [describePath(git, path, undefined, templating)];
      const place = describePath(git, posix.dirname(path), posix.basename(path), templating);
      return readParameters(inputs, posix.join(top, path), templating).map((own) => mergeMaps(own, place));
    });
}

/** Compiles a pattern. Folders are matched as by Go's `path.Match`, and files as by `git ls-files`. */
function compilePattern(pattern: Field, isOfFolders: boolean): (path: string) => boolean {
  const text = requireLiteral(pattern);
  return compileGlob(isOfFolders ? text.replace(/\*+/g, '*') : posix.normalize(text), { crossesFolders: !isOfFolders });
}

/** The folders that hold some files, except hidden ones, which Argo CD passes over. */
function listFolders(files: readonly string[]): string[] {
  const folders = unique(files.map((path) => posix.dirname(path))).flatMap((folder) =>
    folder.split('/').map((_, at, segments) => segments.slice(0, at + 1).join('/')),
  );
  return unique(folders).filter((folder) => !/(^|\/)\./.test(folder));
}

function readParameters(inputs: Inputs, path: string, templating: Templating): MapNode[] {
  const file = inputs.peek(path);
  if (!file) return [];
  const documents = listDocuments(file).slice(0, 1);
  const root = listRoots(documents).length > 0 ? documents[0]?.root : undefined;
  if (!root) return [makeEmptyMap({ file, start: 0, end: 0 })];
  return (root.kind === 'list' ? root.items : [root]).map((each) => toParameters(restoreExpressions(each), templating));
}

function describePath(git: Field, folder: string, filename: string | undefined, templating: Templating): MapNode {
  const [basename, segments] = [posix.basename(folder), folder.split('/')];
  const names = {
    basename,
    basenameNormalized: normalizeName(basename),
    ...(filename !== undefined && { filename, filenameNormalized: normalizeName(filename) }),
  };
  const values: Record<string, Json> = templating.isGo
    ? { path: { path: folder, segments, ...names } }
    : {
        path: folder,
        ...Object.fromEntries(Object.entries(names).map(([key, name]) => [`path.${key}`, name])),
        ...Object.fromEntries(segments.map((segment, at) => [`path[${at}]`, segment])),
      };
  const prefix = git.get('pathParamPrefix').text();
  return deriveParameters(prefix ? { [prefix]: values } : values, git.span, templating);
}
