import { constants } from 'node:os';
import type { Command } from 'commander';
import type { Remote } from '../rendering/remote';
import { findFetched, getCacheFolder, getEntryFolder } from '../sources/fetch/cache';
import { fetchRemotes } from '../sources/fetch/fetch';
import { describeOutcome, summariseOutcomes } from '../sources/fetch/outcome';
import { PATHS_ARGUMENT, readInput } from './input';
import { EXIT, printLines, printWarning } from './output';
import { clearProgress, PROGRESS_INTERVAL_MS, showProgress } from './progress';
import { renderWorkspace } from './stages';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** A shell adds this to the number of the signal that ended a program. */
const SIGNAL_STATUS = 128;

export function addFetchCommand(program: Command): void {
  program
    .command('fetch')
    .description('download remote charts and bases into the cache, for the other commands to read')
    .argument(...PATHS_ARGUMENT)
    .action(fetchWorkspace);
}

async function fetchWorkspace(names: readonly string[]): Promise<void> {
  // An entry stays hidden until it is brought up to date, so that what its older revision needed is not fetched.
  const current = new Set<string>();
  const disk = {
    findFetched: (remote: Remote) => (current.has(getEntryFolder(remote)) ? findFetched(remote) : undefined),
  };
  const { workspace } = readInput(names, { disk });
  const signal = abortOnStopSignals();
  let count = { done: 0, total: 0 };
  const timer = setInterval(() => {
    if (count.done < count.total) showProgress('Fetching', count.done, count.total);
  }, PROGRESS_INTERVAL_MS);
  try {
    const outcomes = await fetchRemotes({
      signal,
      findRemotes: async () => {
        workspace.refreshRemotes();
        await renderWorkspace(workspace);
        return workspace.listRemotes();
      },
      onProgress: (done, total) => (count = { done, total }),
      onOutcome: (outcome) => {
        current.add(getEntryFolder(outcome.remote));
        clearProgress();
        printLines([describeOutcome(outcome)]);
      },
    });
    clearProgress();
    printLines([summariseOutcomes(outcomes) + (outcomes.length > 0 ? ` The cache is ${getCacheFolder()}` : '')]);
    if (outcomes.some(({ status }) => status === 'failed')) process.exitCode = EXIT.findings;
  } catch (error) {
    clearProgress();
    if (!signal.aborted) throw error;
    printWarning('interrupted. What was fetched in full stays in the cache.');
  } finally {
    clearInterval(timer);
  }
}

/**
 * A signal that aborts on Ctrl+C and the like, so that downloads can clear up. A second one ends the process at once.
 */
function abortOnStopSignals(): AbortSignal {
  const controller = new AbortController();
  for (const name of STOP_SIGNALS) {
    process.once(name, () => {
      process.exitCode = SIGNAL_STATUS + constants.signals[name];
      controller.abort();
    });
  }
  return controller.signal;
}
