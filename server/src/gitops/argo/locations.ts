/** Finds the folders that the sources of an Application name. */
import { posix } from 'node:path';
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import { BuildError, Unsupported } from '../../rendering/failure';
import type { Inputs } from '../../rendering/inputs';
import { isWithin } from '../../util/paths';
import { listCheckoutsAround } from '../checkouts';
import { locateSource } from '../repositories';
import { getFixedFolder } from './globs';

export interface SourceLocation {
  /** The top of the repository, which no path may leave. */
  readonly top: string;
  readonly folder: string;
}

/** @throws BuildError */
export function locateFolder(inputs: Inputs, source: Field): SourceLocation {
  const [url, chart] = [source.get('repoURL'), source.get('chart')];
  if (chart.text() || url.text()?.startsWith('oci://')) {
    const folder = locateChart(inputs, source);
    return { top: folder, folder };
  }
  const path = requireLiteral(source.get('path'));
  const top = locateRepository(inputs, url, source.get('targetRevision'), path);
  return { top, folder: joinWithin(top, top, path, source.get('path')) };
}

/**
 * The top folder of a repository.
 * @param path A folder that is expected in the repository.
 * @throws BuildError
 */
function locateRepository(inputs: Inputs, url: Field, revision: Field, path: string): string {
  const written = url.text();
  if (!written) throw new BuildError(url.span, 'the source has no "repoURL"');
  const version = (revision.text() ?? '').replace(/^HEAD$/, '');
  const top = locateSource(inputs, { url: isLiteral(written) ? written : undefined, version, at: url.span }, path);
  if (top === undefined) throw makeUnfilledError(url);
  return top;
}

/**
 * As `locateRepository`, for a pattern of files. With no git remote to compare and no folder in the pattern, a match in
 * the workspace shows that it is the repository.
 * @throws BuildError
 */
export function locateMatches(
  inputs: Inputs,
  url: Field,
  revision: Field,
  pattern: string,
  hasMatch: (top: string) => boolean,
): string {
  const [folder, { path }] = [getFixedFolder(pattern), url.span.file];
  const mayBeWorkspace = folder === '' && listCheckoutsAround(inputs, path).every(({ urls }) => urls.length === 0);
  const workspace = inputs.getWorkspaceFolder(path);
  return mayBeWorkspace && hasMatch(workspace) ? workspace : locateRepository(inputs, url, revision, folder);
}

/** @throws BuildError if the path leaves the repository, as Argo CD does. */
export function joinWithin(top: string, folder: string, path: string, field: Field): string {
  const joined = posix.join(path.startsWith('/') ? top : folder, path).replace(/(?<=.)\/$/, '');
  if (joined !== top && !isWithin(top, joined)) throw new BuildError(field.span, `"${path}" leaves the repository`);
  return joined;
}

/** @throws BuildError if a program has yet to fill in the text. */
export function requireLiteral(field: Field, text = field.text() ?? ''): string {
  if (!isLiteral(text)) throw makeUnfilledError(field);
  return text;
}

function makeUnfilledError(field: Field): BuildError {
  const name = typeof field.step === 'number' ? field.parent?.key : field.key;
  return new Unsupported(
    field.span,
    `"${name ?? ''}" has yet to be filled in`,
    'Check the manifests once they are filled in',
  );
}

/**
 * The folder of a fetched chart. A registry has no scheme beside `chart`, or has `oci://` and ends in the chart's name.
 */
function locateChart(inputs: Inputs, source: Field): string {
  const written = requireLiteral(source.get('repoURL')).replace(/\/+$/, '');
  const name = requireLiteral(source.get('chart')) || posix.basename(written);
  const endsInName = written.startsWith('oci://') && written.endsWith(`/${name}`);
  const base = endsInName ? written.slice(0, -name.length - 1) : written;
  const url = base.includes('://') ? base : `oci://${base}`;
  const version = requireLiteral(source.get('targetRevision'));
  const at = source.get(source.get('chart').text() ? 'chart' : 'repoURL').span;
  return inputs.requireFetched({ kind: 'chart', url, name, version }, at);
}
