import { Command, CommanderError } from 'commander';
import { version } from '../../../package.json';
import { describeError } from '../util/words';
import { addCheckCommand } from './check';
import { addCompareCommand } from './compare';
import { addDiffCommand } from './diff';
import { addEnvironmentsCommand } from './environments';
import { addFetchCommand } from './fetch';
import { addFixCommand } from './fix';
import { addGenerateCommand } from './generate';
import { addLspCommand } from './lsp';
import { EXIT, printWarning } from './output';
import { addPodsCommand } from './pods';
import { clearProgress } from './progress';
import { addReachCommand } from './reach';
import { limitHeapGrowth, turnOffInlining } from './runtime';
import { addValidateCommand } from './validate';

turnOffInlining();
limitHeapGrowth('command');

const program = new Command('jobnet')
  .description('Check, fix and generate the network policies of Kubernetes batch and ML jobs.')
  .version(version)
  .showSuggestionAfterError()
  .exitOverride();

const COMMANDS = [
  addCheckCommand,
  addFixCommand,
  addGenerateCommand,
  addPodsCommand,
  addEnvironmentsCommand,
  addReachCommand,
  addDiffCommand,
  addFetchCommand,
  addCompareCommand,
  addValidateCommand,
  addLspCommand,
];
for (const add of COMMANDS) add(program);

// A reader such as `head` may close the pipe early, which is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  process.exit(error.code === 'EPIPE' ? undefined : EXIT.failure),
);

// Once nothing is left to do, the system frees the heap faster than Node would.
process.once('beforeExit', () => process.exit());

program.parseAsync().catch((error: unknown) => {
  clearProgress();
  if (!(error instanceof CommanderError)) printWarning(describeError(error));
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : EXIT.failure;
});
