import { hideUrlCredentials } from '../util/url-credentials';

/** Something outside the repository that a build needs. An empty version is not pinned. */
export type Remote = GitRemote | ChartRemote | FileRemote;

export interface GitRemote {
  readonly kind: 'git';
  readonly url: string;
  /** A branch, a tag, a commit, or a range of versions among the tags. */
  readonly version: string;
}

export interface ChartRemote {
  readonly kind: 'chart';
  /** The URL of a Helm repository, or an `oci://` URL without the chart's name. */
  readonly url: string;
  readonly name: string;
  /** A version or a range. In a registry, also a digest. */
  readonly version: string;
}

/** One file on a web server. Its folder in the cache holds it as `REMOTE_FILE`. */
export interface FileRemote {
  readonly kind: 'file';
  readonly url: string;
  readonly version: '';
}

export const REMOTE_FILE = 'manifests.yaml';

/** The remedy for whatever cannot be fetched. */
export const KEEP_A_COPY = 'Keep a copy of it in the repository';

/** The name of each cache entry is this prefix and a hash, so a path shows by itself that it was fetched. */
export const ENTRY_PREFIX = 'remote-';
export const ENTRY_HASH_LENGTH = 24;
const FETCHED_FOLDER = new RegExp(`^.*?/${ENTRY_PREFIX}[0-9a-f]{${ENTRY_HASH_LENGTH}}/[^/]+`);

const HOST = String.raw`(?:\w[\w.-]*|\[[\da-f:]+\])`;
/** A URL with a scheme. Neither the user nor the host may start like a flag, since git hands them to ssh. */
const URL_FORM = new RegExp(String.raw`^(\w+)://(?:(?!-|%2d)[^\s/?#\\]+@)?${HOST}(?::\d+)?(?:[/?][!-~]*)?$`, 'i');
/** An address such as `git@example.com:team/repository`. */
const SCP_FORM = new RegExp(String.raw`^\w[\w.-]*@${HOST}:[\w/~][!-~]*$`, 'i');
const SCHEMES = { git: ['https', 'http', 'ssh', 'git'], chart: ['https', 'http', 'oci'], file: ['https', 'http'] };
const CHART_NAME = /^\w[\w.+-]*(\/\w[\w.+-]*)*$/;
const GIT_REF = /^(?!.*\.\.)\w[\w./+@#-]*$/;
const VERSION_RANGE = /^[\w*^~<>=!][\w*^~<>=!|,.+ -]*$/;
/** A tag that is no version, such as `latest`. */
const OTHER_TAG = /^(?!v?\d|x$)\w[\w.-]*$/i;
const UNFILLED = /\$[{(]|\{\{|‹/;

export function makeRemoteKey(remote: Remote): string {
  return JSON.stringify([remote.kind, remote.url, remote.kind === 'chart' ? remote.name : '', remote.version]);
}

/** Names a remote without its credentials, as in `chart redis 1.2.3 from https://charts.example.com`. */
export function describeRemote(remote: Remote): string {
  const url = hideUrlCredentials(withoutLogin(remote.url));
  const version = remote.version === '' ? '' : ` ${remote.version}`;
  return remote.kind === 'chart' ? `chart ${remote.name}${version} from ${url}` : url + (version && ` at${version}`);
}

export function withoutLogin(url: string): string {
  return url.replace(/(?<=^\w+:\/\/)[^/?#]*@/, '');
}

/** Why something is never fetched, as a clause. Whatever passes can be handed to `git` and `helm` as plain data. */
export function findRefusalToFetch(remote: Remote): string | undefined {
  const { kind, url, version } = remote;
  const name = kind === 'chart' ? remote.name : '';
  if (UNFILLED.test(url + name + version)) return 'part of its name is filled in later';
  const scheme = URL_FORM.exec(url)?.[1]?.toLowerCase() ?? (kind === 'git' && SCP_FORM.test(url) ? 'ssh' : '');
  if (!SCHEMES[kind].includes(scheme)) return `its address is not a URL with ${SCHEMES[kind].join(' or ')}`;
  if (kind === 'chart' && !CHART_NAME.test(name)) return 'its name is not that of a chart';
  if (scheme === 'oci' && OTHER_TAG.test(version)) return 'Helm cannot pull a tag that is no version';
  const isExact = kind === 'git' ? GIT_REF.test(version) : isDigest(version);
  const isRange = VERSION_RANGE.test(version) && !version.includes('..');
  return version === '' || isExact || isRange ? undefined : 'its version is not valid';
}

export function isDigest(version: string): boolean {
  return /^sha256:[0-9a-f]{64}$/.test(version);
}

/** The top of the checkout or chart in the cache that holds a path. Undefined for any file of the user's. */
export function findFetchedFolder(path: string): string | undefined {
  return path.includes(ENTRY_PREFIX) ? FETCHED_FOLDER.exec(path)?.[0] : undefined;
}

export function isFetchedPath(path: string): boolean {
  return findFetchedFolder(path) !== undefined;
}
