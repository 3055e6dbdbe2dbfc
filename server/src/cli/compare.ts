import { Option, type Command } from 'commander';
import {
  compareWithCluster,
  formatClusterText,
  hasDifferences,
  toClusterJson,
  type ClusterReport,
} from '../features/cluster/compare';
import { connectToCluster } from './cluster';
import { addCommandWithInput, chooseEnvironments, makeFormatOption, withInput, type InputOptions } from './input';
import { describePlace, EXIT, printJson, printLines } from './output';

const FAILS = {
  breaks: ({ sections }) => sections.some(({ broken }) => broken.length > 0),
  change: hasDifferences,
} satisfies Record<string, (report: ClusterReport) => boolean>;

interface CompareFlags extends InputOptions {
  readonly format: 'text' | 'json';
  readonly failOn?: keyof typeof FAILS;
}

export function addCompareCommand(program: Command): void {
  addCommandWithInput(
    program,
    'compare',
    'print what applying the workspace would change in a cluster, and what has drifted',
  )
    .addOption(makeFormatOption(['text', 'json']))
    .addOption(
      new Option('--fail-on <what>', 'exit with 1 if it breaks a flow, or on any difference').choices(
        Object.keys(FAILS),
      ),
    )
    .action((paths: string[], options: CompareFlags) =>
      // There is nothing to go on with offline, so the cluster is read here, where a failure ends the run.
      withInput(paths, { ...options, cluster: false }, async ({ workspace }) => {
        const live = await connectToCluster([workspace], options);
        const report = compareWithCluster(chooseEnvironments(workspace, options), live, describePlace);
        if (options.format === 'json') printJson(toClusterJson(report));
        else printLines(formatClusterText(report));
        if (options.failOn && FAILS[options.failOn](report)) process.exitCode = EXIT.findings;
      }),
    );
}
