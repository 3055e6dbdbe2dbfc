import { posix } from 'node:path';
import { CHART_FILE } from '../rendering/helm/release';
import { describeRemote, findFetchedFolder, type Remote } from '../rendering/remote';
import { renderCharts } from '../sources/charts';
import { findFetched, readStamp, watchCache } from '../sources/fetch/cache';
import { fetchRemotes } from '../sources/fetch/fetch';
import { describeResult, summariseOutcomes } from '../sources/fetch/outcome';
import { toUri } from './convert';
import { FETCH_PROGRESS_NOTIFICATION, FETCH_REQUEST, type FetchProgress, type FetchResult } from './protocol';
import type { Feature } from './session';
import { onTrustedRequest } from './trust';

/** Downloads when the client asks for it, and notices what `jobnet fetch` has downloaded in a terminal. */
export const registerFetching: Feature = (session) => {
  const { background, connection } = session;
  /** For each folder of the cache, the revision that the workspace was last told of. */
  const revisions = new Map<string, string | undefined>();

  const readCacheAgain = async (): Promise<void> => {
    await background.waitForAnalysis();
    const { workspace } = session;
    const changed = new Set<string | undefined>();
    for (const remote of workspace.listRemotes()) {
      const [folder, revision] = [findFetched(remote), readStamp(remote)?.revision];
      if (folder === undefined || revisions.get(folder) === revision) continue;
      revisions.set(folder, revision);
      changed.add(folder);
    }
    const charts = workspace.listReleases().filter(({ chart }) => changed.has(findFetchedFolder(chart)));
    for (const path of [...changed, ...charts.map(({ chart }) => posix.join(chart, CHART_FILE))])
      if (path !== undefined) session.onChangedOnDisk(toUri(path));
    workspace.refreshRemotes();
    background.onChanged();
  };

  const findRemotes = async (): Promise<Remote[]> => {
    await readCacheAgain();
    await background.waitForAnalysis();
    // A chart can deploy entry points, which name further remotes.
    await renderCharts(session.workspace);
    background.onChanged();
    await background.waitForAnalysis();
    return session.workspace.listRemotes();
  };

  const refusal = 'nothing is downloaded for a workspace that is not trusted';
  onTrustedRequest(session, FETCH_REQUEST, refusal, async (_, signal): Promise<FetchResult> => {
    const onProgress = (done: number, total: number): void =>
      void connection.sendNotification(FETCH_PROGRESS_NOTIFICATION, { done, total } satisfies FetchProgress);
    const outcomes = await fetchRemotes({ findRemotes, signal, onProgress });
    return {
      summary: summariseOutcomes(outcomes),
      remotes: outcomes.map((outcome) => ({
        status: outcome.status,
        name: describeRemote(outcome.remote),
        detail: describeResult(outcome),
      })),
    };
  });
  watchCache(() => void readCacheAgain().catch((error: unknown) => session.logFailure(error)));
  return {};
};
