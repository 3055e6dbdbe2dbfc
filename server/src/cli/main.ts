import { Command, CommanderError } from 'commander';
import { version } from '../../../package.json';
import { describeError } from '../util/words';
import { addCheck } from './check';
import { addCompare } from './compare';
import { addDiff } from './diff';
import { addEnvironments } from './environments';
import { addFetch } from './fetch';
import { addFix } from './fix';
import { addGenerate } from './generate';
import { addLsp } from './lsp';
import { EXIT, printWarning } from './output';
import { addPods } from './pods';
import { clearProgress } from './progress';
import { addReach } from './reach';
import { turnOffInlining } from './runtime';
import { addValidate } from './validate';

turnOffInlining();

const program = new Command('jobnet')
  .description('Check, fix and generate the network policies of Kubernetes batch and ML jobs.')
  .version(version)
  .showSuggestionAfterError()
  .exitOverride();

const COMMANDS = [
  addCheck,
  addFix,
  addGenerate,
  addPods,
  addEnvironments,
  addReach,
  addDiff,
  addFetch,
  addCompare,
  addValidate,
  addLsp,
];
for (const add of COMMANDS) add(program);

// A reader such as `head` may close the pipe early, which is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  process.exit(error.code === 'EPIPE' ? undefined : EXIT.failure),
);

program.parseAsync().catch((error: unknown) => {
  clearProgress();
  if (!(error instanceof CommanderError)) printWarning(describeError(error));
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : EXIT.failure;
});
