/** Pulls and unpacks a chart. The user's logins apply, and Helm's own cache is left as it is. */
import fs from 'node:fs';
import { devNull } from 'node:os';
import path from 'node:path';
import { CHART_FILE } from '../../rendering/helm/release';
import { isDigest, type ChartRemote } from '../../rendering/remote';
import { startHash } from '../../util/digest';
import { isRegularFile, readRegularFile } from '../disk';
import type { Download } from './cache';
import { ProgramFailure, runProgram, type DownloadContext } from './program';

type Helm = (args: readonly string[], env?: NodeJS.ProcessEnv) => Promise<string>;

const UNPACKED = 'unpacked';
const PULL = ['pull', '--untar', `--untardir=${UNPACKED}`];
const EXACT_VERSION = /^=?v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/;
const LOOPBACK_REGISTRY = /^oci:\/\/(localhost|127(\.\d+){3}|\[::1\])[:/]/i;

export async function downloadChart(remote: ChartRemote, context: DownloadContext): Promise<Download> {
  const inherited = Object.entries(process.env).filter(([name]) => !/^HELM_(KUBE|DEBUG)/.test(name));
  const cache = path.join(context.scratch, 'helm');
  const settings = {
    ...Object.fromEntries(inherited),
    KUBECONFIG: devNull,
    HELM_NO_PLUGINS: '1',
    HELM_CACHE_HOME: cache,
    HELM_REPOSITORY_CACHE: cache,
    HELM_CONTENT_CACHE: cache,
  };
  const helm: Helm = (args, env) => runProgram('helm', args, { ...settings, ...env }, context);
  await (/^oci:/i.test(remote.url) ? pullFromRegistry(helm, remote) : pullFromRepository(helm, remote, context));

  const unpacked = path.join(context.scratch, UNPACKED);
  // An archive names its own folder, and Helm leaves an empty one beside it.
  const folder = fs
    .readdirSync(unpacked, { withFileTypes: true })
    .flatMap((entry) => (entry.isDirectory() ? path.join(unpacked, entry.name) : []))
    .find((each) => isRegularFile(path.join(each, CHART_FILE)));
  if (folder === undefined) throw new Error('the archive holds no chart');
  const description = readRegularFile(path.join(folder, CHART_FILE)) ?? '';
  const label = /^version: *["']?([\w.+-]+)/m.exec(description)?.[1] ?? remote.version;
  return {
    folder,
    revision: hashFiles(folder),
    label,
    isPinned: EXACT_VERSION.test(remote.version) || isDigest(remote.version),
  };
}

/** A hash of a chart's files, since a chart can be published again under the same version. */
function hashFiles(folder: string): string {
  const hash = startHash();
  for (const name of fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort()) {
    const file = path.join(folder, name);
    if (fs.lstatSync(file).isFile()) hash.update(`\0${name}\0`).update(fs.readFileSync(file));
  }
  return hash.digest('hex');
}

async function pullFromRegistry(helm: Helm, { url, name, version }: ChartRemote): Promise<void> {
  const chart = `${url.replace(/\/+$/, '')}/${name}`;
  const args = isDigest(version) ? ['--', `${chart}@${version}`] : [`--version=${version}`, '--', chart];
  try {
    await helm([...PULL, ...args]);
  } catch (error) {
    // As with Docker, only a registry on this machine may do without TLS.
    if (!LOOPBACK_REGISTRY.test(chart) || !failedWith(error, /HTTP response to HTTPS client/)) throw error;
    await helm([...PULL, '--plain-http', ...args]);
  }
}

async function pullFromRepository(
  helm: Helm,
  { url, name, version }: ChartRemote,
  context: DownloadContext,
): Promise<void> {
  try {
    // Helm would look through the index of every repository that the user has added, and fail on a missing one.
    const noRepositories = { HELM_REPOSITORY_CONFIG: path.join(context.scratch, 'repositories.yaml') };
    await helm([...PULL, `--repo=${url}`, `--version=${version}`, '--', name], noRepositories);
  } catch (error) {
    // Helm only uses the login of "helm repo add" when the repository is called by the name that it got there.
    const alias = failedWith(error, /\b40[13]\b/) ? await findAlias(helm, url) : undefined;
    if (alias === undefined) throw error;
    await helm(['repo', 'update', '--', alias]);
    await helm([...PULL, `--version=${version}`, '--', `${alias}/${name}`]);
  }
}

async function findAlias(helm: Helm, url: string): Promise<string | undefined> {
  // Helm 3 fails when there is no repository.
  const listing = await helm(['repo', 'list', '--output=json']).catch(() => '[]');
  const added = JSON.parse(listing) as { name: string; url: string }[];
  return added.find((each) => each.url.replace(/\/+$/, '') === url.replace(/\/+$/, ''))?.name;
}

function failedWith(error: unknown, reason: RegExp): boolean {
  return error instanceof ProgramFailure && reason.test(error.message);
}
