/** What every command shares: the paths that it reads, and the environments that it covers. */
import { Option, type Command } from 'commander';
import type { Environment } from '../analysis/environment';
import type { Workspace } from '../analysis/workspace';
import type { Doubt } from '../manifests/doubt';
import { findKind, loadFile, readText, STANDARD_INPUT } from '../sources/disk';
import type { LoadOptions } from '../sources/load';
import { toWorkspacePath } from '../util/paths';
import { formatList } from '../util/words';
import { addClusterOptions, joinCluster, type ClusterOptions } from './cluster';
import { EXIT, formatPath, printWarning } from './output';
import { analyseWorkspace, readFiles, renderWorkspace } from './stages';

export const STANDARD_INPUT_NAME = '-';
export const PATHS_ARGUMENT = ['[path...]', 'files or folders, or - for standard input (default: .)'] as const;

export interface InputOptions extends ClusterOptions {
  readonly environment?: string;
}

export interface Input {
  readonly workspace: Workspace;
  /** The files and folders that were named, as the workspace knows them. */
  readonly paths: readonly string[];
  /** The folders of test data among the paths, which were left out. */
  readonly testData: readonly string[];
  /** Why a cluster that was asked for is not in the workspace. */
  readonly clusterGaps: readonly Doubt[];
  /** The environments that the command covers. */
  readonly environments: readonly Environment[];
}

export function addCommandWithInput(program: Command, name: string, description: string): Command {
  const command = program
    .command(name)
    .description(description)
    .argument(...PATHS_ARGUMENT)
    .option('--environment <name>', 'cover only this environment');
  return addClusterOptions(command);
}

export function makeFormatOption(formats: readonly string[]): Option {
  return new Option('--format <format>', 'how to print the result').choices(formats).default('text');
}

export function collectOption(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** Reads the input and runs a command on it. If any of the analysis failed, the run fails too, whatever it printed. */
export async function withInput(
  names: readonly string[],
  options: InputOptions,
  run: (input: Input) => void | Promise<void>,
): Promise<void> {
  const { workspace, paths, testData } = readInput(names);
  await renderWorkspace(workspace);
  const clusterGaps = await joinCluster([workspace], options);
  analyseWorkspace(workspace);
  await run({
    workspace,
    paths,
    testData,
    clusterGaps,
    environments: chooseEnvironments(workspace, options),
  });
  for (const { path, message } of workspace.listFailures()) {
    printWarning(`${formatPath(path)}: internal error: ${message}`);
    process.exitCode = EXIT.failure;
  }
}

export function readInput(
  names: readonly string[],
  options: LoadOptions = {},
): Pick<Input, 'workspace' | 'paths' | 'testData'> {
  const onDisk = names.length > 0 ? names.filter((name) => !isStandardInput(name)) : ['.'];
  const missing = onDisk.find((name) => findKind(name) === undefined);
  if (missing !== undefined) throw new Error(`${missing}: no such file or folder`);
  const paths = onDisk.map((name) => toWorkspacePath(name));
  const testData = new Set<string>();
  const workspace = readFiles(paths, toWorkspacePath('.'), {
    ...options,
    onTestData: (folder) => testData.add(folder),
  });
  if (names.some(isStandardInput)) loadFile(workspace, toWorkspacePath(STANDARD_INPUT_NAME), readText(STANDARD_INPUT));
  return { workspace, paths, testData: [...testData] };
}

/**
 * Whether a name means standard input. `/dev/stdin` counts, as it cannot be opened when it is a socket, as in many CIs.
 */
function isStandardInput(name: string): boolean {
  return name === STANDARD_INPUT_NAME || name === '/dev/stdin';
}

export function chooseEnvironments(workspace: Workspace, { environment }: InputOptions): Environment[] {
  const all = workspace.listEnvironments();
  const chosen = all.filter(({ name }) => isCovered(name, environment));
  if (chosen.length > 0) return chosen;
  const names = all.map(({ name }) => name);
  throw makeUnknownEnvironmentError(environment, names);
}

export function isCovered(name: string, wanted: string | undefined): boolean {
  // Most environments are named by a folder, which a shell completes with a slash.
  return wanted === undefined || name === wanted || name === wanted.replace(/^\.\/(?=.)|(?<=.)\/$/g, '');
}

export function makeUnknownEnvironmentError(wanted: string | undefined, names: readonly string[]): Error {
  const choices = names.map((name) => `"${name}"`);
  return new Error(`no environment is named "${wanted ?? ''}". Choose ${formatList(choices, 'or', 20)}.`);
}
