/** What became of each remote, in the words of both front ends. */
import { describeRemote, type Remote } from '../../rendering/remote';
import type { Stamp } from './cache';

export type FetchOutcome =
  | { readonly status: 'fetched' | 'cached'; readonly remote: Remote; readonly stamp: Stamp }
  | { readonly status: 'failed'; readonly remote: Remote; readonly cause: string; readonly hasOlderCopy: boolean };

/** What to print after a remote's name. Empty if it was fetched and is pinned, since the name then says it all. */
export function describeResult(outcome: FetchOutcome): string {
  if (outcome.status === 'failed')
    return outcome.cause + (outcome.hasOlderCopy ? ' (the older copy stays in use)' : '');
  const { isPinned, label } = outcome.stamp;
  return isPinned ? '' : `not pinned${label && `, now ${label}`}`;
}

export function describeOutcome(outcome: FetchOutcome): string {
  const result = describeResult(outcome);
  return `${outcome.status.padEnd(8)}${describeRemote(outcome.remote)}${result && `: ${result}`}`;
}

export function summariseOutcomes(outcomes: readonly FetchOutcome[]): string {
  if (outcomes.length === 0) return 'The workspace uses no remote chart or base.';
  const count = (wanted: FetchOutcome['status']): number => outcomes.filter(({ status }) => status === wanted).length;
  return `${count('fetched')} fetched, ${count('cached')} already in the cache, ${count('failed')} failed.`;
}
