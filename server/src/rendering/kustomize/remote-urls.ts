/** Reads the URL of a remote base as Kustomize does (`api/internal/git/repospec.go`). */
import type { FileRemote, GitRemote } from '../remote';

export interface RemoteReference {
  readonly remote: GitRemote | FileRemote;
  /** The path within the repository. */
  readonly path: string;
}

/** The hosts that need no scheme. Kustomize 5 only allows that for GitHub; earlier versions allowed all three. */
const BARE_HOST = /^(?:www\.)?(github\.com|gitlab\.com|bitbucket\.org)[:/]/i;
const ADDRESS = /^([\w+]+:\/\/[^/]*\/|[\w.-]+@[^:/]+[:/])(.*)$/s;
/** Ways to split an address into a repository and a path. The first that matches counts. */
const SPLITS = [/^(.*?_git\/[^/]*)(.*)$/s, /^(.*?)\/\/(.*)$/s, /^(.*?\.git)(\/.*|)$/s, /^([^/]+\/[^/]+)(.*)$/s];
const GIT_PARAMETERS = ['ref', 'version', 'timeout', 'submodules'];

export function isWebUrl(written: string): boolean {
  return /^https?:\/\//i.test(written);
}

/** Reads a URL that may name a file or a folder of a repository. Undefined if it names neither. */
export function readRemoteReference(written: string): RemoteReference | undefined {
  const [location = '', ...query] = written.replace(/^git::/i, '').split('?');
  const parameters = new URLSearchParams(query.join('?').replaceAll('+', '%2B'));
  const [, host = '', rest = ''] = ADDRESS.exec(spellOutHost(location)) ?? [];
  const [, repository, path = ''] = SPLITS.map((split) => split.exec(rest)).find(Boolean) ?? [];
  if (isWebUrl(written) && (!repository || looksLikeFile(host, rest, parameters))) return getFileAt(written);
  if (!repository) return undefined;
  const version = [parameters.get('ref'), parameters.get('version')].find(Boolean) ?? '';
  return { remote: { kind: 'git', url: host + repository, version }, path: path.replace(/^\/+/, '') };
}

export function getFileAt(url: string): RemoteReference {
  return { remote: { kind: 'file', url, version: '' }, path: '' };
}

/** Guesses from its spelling whether a URL names a file. Kustomize asks the server, but a build has no network. */
function looksLikeFile(host: string, path: string, parameters: URLSearchParams): boolean {
  if (host.endsWith('.githubusercontent.com/')) return true;
  if (/\/\/|\.git(\/|$)|_git\//.test(path)) return false;
  if (/\.(ya?ml|json)$|\/releases\/(latest\/)?download\/|\/raw(\/|$)/i.test(path)) return true;
  const names = [...parameters.keys()];
  return names.length > 0 && !names.some((name) => GIT_PARAMETERS.includes(name));
}

/**
 * Rewrites a host in the form that git expects. Kustomize takes a colon or a slash after it, with or without a scheme.
 */
function spellOutHost(location: string): string {
  return location
    .replace(BARE_HOST, (_, name: string) => `https://${name.toLowerCase()}/`)
    .replace(/^(\w+:\/\/(?:[\w-]+@)?github\.com):(?!\d+\/)/i, '$1/')
    .replace(/^([\w.-]+@[^:/]+)\//, '$1:');
}
