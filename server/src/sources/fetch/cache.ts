/**
 * The cache of what was fetched. An entry is built in a scratch folder and renamed into place, so it is whole or
 * absent.
 */
import fs from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { ENTRY_HASH_LENGTH, ENTRY_PREFIX, makeRemoteKey, withoutLogin, type Remote } from '../../rendering/remote';
import { sha256 } from '../../util/digest';
import { toWorkspacePath } from '../../util/paths';
import { hideUrlCredentials } from '../../util/url-credentials';
import { findKind, readRegularFile } from '../disk';
import { confineLinks } from './links';

/** Says which revision an entry of the cache holds. */
export interface Stamp {
  /** The commit, or else a hash of the contents. */
  readonly revision: string;
  /** The revision as a person would name it: a short commit, or the version of a chart. Empty for a file. */
  readonly label: string;
  /** Downloading again would give the same revision. */
  readonly isPinned: boolean;
}

export interface Download extends Stamp {
  /** The folder with the result, within the scratch folder. */
  readonly folder: string;
}

const STAMP_FILE = '.stamp.json';
const SCRATCH_PREFIX = '.partial-';
/** No download takes this long, so an older scratch folder was left by a process that was killed. */
const ABANDONED_MS = 24 * 60 * 60 * 1000;
const WATCH_INTERVAL_MS = 2000;

export function getCacheFolder(): string {
  const { JOBNET_CACHE, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  if (JOBNET_CACHE) return toWorkspacePath(JOBNET_CACHE);
  const usual = path.join(homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache');
  const chosen = process.platform === 'win32' ? LOCALAPPDATA : XDG_CACHE_HOME;
  return toWorkspacePath(path.join(chosen && path.isAbsolute(chosen) ? chosen : usual, 'jobnet'));
}

export function findFetched(remote: Remote): string | undefined {
  const folder = getContentsFolder(remote);
  return findKind(folder) === 'folder' ? folder : undefined;
}

/** The stamp of a remote's entry. Undefined if it has not been fetched. */
export function readStamp(remote: Remote): Stamp | undefined {
  if (findFetched(remote) === undefined) return undefined;
  try {
    const stamp = JSON.parse(readRegularFile(path.join(getEntryFolder(remote), STAMP_FILE)) ?? '') as Partial<Stamp>;
    return { revision: String(stamp.revision), label: String(stamp.label), isPinned: stamp.isPinned === true };
  } catch {
    return undefined;
  }
}

/** Calls the listener when an entry may have come, gone or changed, even if the cache does not exist yet. */
export function watchCache(listener: () => void): void {
  fs.watchFile(getCacheFolder(), { interval: WATCH_INTERVAL_MS, persistent: false }, (now, before) => {
    if (now.mtimeMs !== before.mtimeMs) listener();
  });
}

/** Makes the cache if need be, and removes what killed processes have left in it. */
export function prepareCache(): void {
  const cache = getCacheFolder();
  // Only the user may read the cache, so that a private repository stays private on a shared machine.
  fs.mkdirSync(cache, { recursive: true, mode: 0o700 });
  for (const name of fs.readdirSync(cache).filter((each) => each.startsWith(SCRATCH_PREFIX))) {
    const changed = fs.statSync(path.join(cache, name), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (Date.now() - changed > ABANDONED_MS) fs.rmSync(path.join(cache, name), { recursive: true, force: true });
  }
}

/** Lets `download` work in a scratch folder, and makes the result the entry. An entry of the same revision stays. */
export async function storeRemote(remote: Remote, download: (scratch: string) => Promise<Download>): Promise<Stamp> {
  const scratch = fs.mkdtempSync(path.join(getCacheFolder(), SCRATCH_PREFIX));
  try {
    const { folder, ...stamp } = await download(scratch);
    const { revision } = stamp;
    if (readStamp(remote)?.revision === revision) return stamp;
    await confineLinks(folder);
    const [entry, fresh] = [getEntryFolder(remote), path.join(scratch, 'entry')];
    fs.mkdirSync(fresh);
    fs.renameSync(folder, path.join(fresh, getName(remote)));
    fs.writeFileSync(path.join(fresh, STAMP_FILE), JSON.stringify(stamp));
    try {
      if (fs.existsSync(entry)) fs.renameSync(entry, path.join(scratch, 'replaced'));
      fs.renameSync(fresh, entry);
    } catch (error) {
      // Another process may have stored the same thing at this moment.
      if (readStamp(remote)?.revision !== revision) throw error;
    }
    return stamp;
  } finally {
    await fs.promises.rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** The folder of a remote's entry, which is the same for all spellings of the remote, whoever logs in. */
export function getEntryFolder(remote: Remote): string {
  const key = makeRemoteKey({ ...remote, url: getPlainUrl(remote) });
  const hash = sha256(key).slice(0, ENTRY_HASH_LENGTH);
  return path.posix.join(getCacheFolder(), ENTRY_PREFIX + hash);
}

function getContentsFolder(remote: Remote): string {
  return path.posix.join(getEntryFolder(remote), getName(remote));
}

/** The name of the folder within an entry, which tells a reader of a path what it belongs to. */
function getName(remote: Remote): string {
  const written =
    remote.kind === 'chart' ? remote.name : hideUrlCredentials(getPlainUrl(remote)).replace(/[?#].*/s, '');
  return /(\w[\w-]{0,63})[^/:]*$/.exec(written)?.[1] ?? remote.kind;
}

function getPlainUrl({ kind, url }: Remote): string {
  return kind === 'file' ? withoutLogin(url) : withoutLogin(url).replace(kind === 'git' ? /(\.git)?\/*$/ : /\/*$/, '');
}
