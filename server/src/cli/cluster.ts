import { InvalidArgumentError, Option, type Command } from 'commander';
import { computeInterest } from '../analysis/cluster-interest';
import { LiveCluster } from '../analysis/live/cluster';
import type { Workspace } from '../analysis/workspace';
import type { Doubt } from '../manifests/doubt';
import type { ApiOptions } from '../sources/cluster/api';
import type { CredentialCache } from '../sources/cluster/login';
import { readCluster } from '../sources/cluster/read';
import { describeError } from '../util/words';
import { createLoginConsole } from './login-console';
import { printWarning } from './output';

const MOST_SECONDS = 3600;

/** Shared credentials, so that a command that both reads the cluster and asks for a dry run logs in once. */
const credentials: CredentialCache = new Map();

export interface ClusterOptions {
  readonly cluster?: boolean;
  readonly context?: string;
  readonly requestTimeout?: number;
}

export function addClusterOptions(command: Command): Command {
  return command
    .option('--cluster', 'add what the cluster of the current kubeconfig context holds, read-only')
    .addOption(new Option('--context <name>', 'as --cluster, with this context').implies({ cluster: true }))
    .option('--request-timeout <seconds>', 'the time limit on each call to the cluster (default: 30)', parseSeconds);
}

/**
 * Adds the live cluster to workspaces. If it cannot be read, the files still get their answer, and this returns the
 * gap.
 */
export async function joinCluster(workspaces: readonly Workspace[], options: ClusterOptions): Promise<Doubt[]> {
  if (!options.cluster) return [];
  try {
    const live = await connectToCluster(workspaces, options);
    live.snapshot.notes.forEach(printWarning);
    return [];
  } catch (error) {
    printWarning(`${describeError(error)}. Going on without the cluster.`);
    return [
      { cause: `The cluster was not read: ${describeError(error)}.`, remedy: 'Mend that, or leave out --cluster.' },
    ];
  }
}

export async function connectToCluster(
  workspaces: readonly Workspace[],
  options: ClusterOptions,
): Promise<LiveCluster> {
  const interest = computeInterest(workspaces.flatMap((workspace) => workspace.listEnvironments()));
  const live = new LiveCluster(await readCluster(interest, toApiOptions(options)));
  for (const workspace of workspaces) workspace.setCluster(live);
  return live;
}

export function toApiOptions({ context, requestTimeout }: ClusterOptions): ApiOptions {
  return { context, timeout: requestTimeout, credentials, loginConsole: createLoginConsole() };
}

function parseSeconds(text: string): number {
  const seconds = Number(text);
  if (seconds > 0 && seconds <= MOST_SECONDS) return seconds;
  throw new InvalidArgumentError(`Give a number of seconds, up to ${MOST_SECONDS}.`);
}
