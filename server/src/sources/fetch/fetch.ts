/**
 * Fetches remotes. This is the only code that downloads, and it runs only for `jobnet fetch` and its editor command.
 */
import { unescape } from 'node:querystring';
import pMap from 'p-map';
import { findRefusalToFetch, type Remote } from '../../rendering/remote';
import { uniqueBy } from '../../util/collections';
import { HIDDEN, hideUrlCredentials } from '../../util/url-credentials';
import { describeReadError } from '../disk';
import { getCacheFolder, getEntryFolder, prepareCache, readStamp, storeRemote, type Download } from './cache';
import { downloadChart } from './chart';
import { downloadFile } from './file';
import { downloadRepository } from './git';
import type { FetchOutcome } from './outcome';
import type { DownloadContext } from './program';

export interface FetchOptions {
  /** What the builds need with the cache as it is now. It is asked again after each round of downloads. */
  readonly findRemotes: () => Promise<readonly Remote[]>;
  readonly signal: AbortSignal;
  readonly onOutcome?: (outcome: FetchOutcome) => void;
  readonly onProgress?: (done: number, total: number) => void;
  /** The time limit for each download. */
  readonly timeoutMs?: number;
}

const TIMEOUT_MS = 5 * 60_000;
/** Bounds the rounds, since a server can make up a new base for every base that it hands out. */
const MOST_ROUNDS = 10;
const MOST_DOWNLOADS_AT_ONCE = 6;
const MOST_CAUSE_LENGTH = 400;

/** Fetches all remotes, and goes on after a failure. Rejects only when the cache cannot be made, or on an abort. */
export async function fetchRemotes(options: FetchOptions): Promise<FetchOutcome[]> {
  const { findRemotes, signal, onOutcome, onProgress } = options;
  const [seen, outcomes] = [new Set<string>(), new Array<FetchOutcome>()];
  for (let round = 1; ; round += 1) {
    const remotes = uniqueBy(await findRemotes(), getEntryFolder).filter((remote) => !seen.has(getEntryFolder(remote)));
    signal.throwIfAborted();
    if (remotes.length === 0) return outcomes;
    if (round === 1) openCache();
    for (const remote of remotes) seen.add(getEntryFolder(remote));
    onProgress?.(outcomes.length, seen.size);
    const tooDeep = round > MOST_ROUNDS ? `it lies behind ${MOST_ROUNDS} other remotes, which is the limit` : undefined;
    const fetchAndReport = async (remote: Remote): Promise<void> => {
      const refusal = tooDeep ?? findRefusalToFetch(remote);
      const outcome = refusal === undefined ? await fetchRemote(remote, options) : toFailure(remote, refusal);
      if (signal.aborted) return;
      outcomes.push(outcome);
      onOutcome?.(outcome);
      onProgress?.(outcomes.length, seen.size);
    };
    await pMap(remotes, fetchAndReport, { concurrency: MOST_DOWNLOADS_AT_ONCE });
    signal.throwIfAborted();
    if (tooDeep !== undefined) return outcomes;
  }
}

function openCache(): void {
  try {
    prepareCache();
  } catch (error) {
    const message = `the cache in ${getCacheFolder()} cannot be used: ${describeReadError(error)}. Set JOBNET_CACHE to another folder`;
    throw new Error(message, { cause: error });
  }
}

async function fetchRemote(remote: Remote, { signal, timeoutMs = TIMEOUT_MS }: FetchOptions): Promise<FetchOutcome> {
  const before = readStamp(remote);
  if (before?.isPinned) return { status: 'cached', remote, stamp: before };
  const timeout = AbortSignal.timeout(timeoutMs);
  try {
    const stamp = await storeRemote(remote, (scratch) =>
      downloadRemote(remote, { scratch, signal: AbortSignal.any([signal, timeout]) }),
    );
    return { status: stamp.revision === before?.revision ? 'cached' : 'fetched', remote, stamp };
  } catch (error) {
    return toFailure(
      remote,
      timeout.aborted ? `it took more than ${timeoutMs / 1000} seconds` : describeReadError(error),
    );
  }
}

function downloadRemote(remote: Remote, context: DownloadContext): Promise<Download> {
  switch (remote.kind) {
    case 'git':
      return downloadRepository(remote, context);
    case 'chart':
      return downloadChart(remote, context);
    case 'file':
      return downloadFile(remote, context);
  }
}

/** A failure whose message hides the URL's credentials, which a program may repeat where no pattern would find them. */
function toFailure(remote: Remote, message: string): FetchOutcome {
  const credentials: string[] = [];
  hideUrlCredentials(remote.url, (credential) => {
    const password = credential.replace(/^[^:]*:(?=.)/, '');
    credentials.push(credential, password, unescape(password));
    return HIDDEN;
  });
  const hidden = credentials.reduce((text, each) => text.replaceAll(each, HIDDEN), hideUrlCredentials(message));
  const cause = hidden.slice(0, MOST_CAUSE_LENGTH).replace(/\.?\s*$/, '');
  return { status: 'failed', remote, cause, hasOlderCopy: readStamp(remote) !== undefined };
}
