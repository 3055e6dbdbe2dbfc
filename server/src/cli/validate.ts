import type { Command } from 'commander';
import { dropRepeatedTargets, listTargetsAmong } from '../analysis/targets';
import {
  describeValidation,
  listGeneratedPolicies,
  listWrittenPolicies,
  summariseValidation,
  type Validation,
} from '../features/cluster/validation';
import { dryRunPolicies } from '../sources/cluster/dry-run';
import { connectToCluster, toApiOptions } from './cluster';
import {
  addCommandWithInput,
  chooseEnvironments,
  makeFormatOption,
  withInput,
  type Input,
  type InputOptions,
} from './input';
import { EXIT, printJson, printLines, printWarning, toPrintedPlace } from './output';

interface ValidateOptions extends InputOptions {
  readonly format: 'text' | 'json';
  readonly generated?: boolean;
}

export function addValidateCommand(program: Command): void {
  addCommandWithInput(program, 'validate', 'ask the API server, in a dry run, whether it accepts the policies')
    .option('--generated', 'also those that JobNet would generate for each job and webhook server')
    .addOption(makeFormatOption(['text', 'json']))
    .action((paths: string[], options: ValidateOptions) =>
      withInput(paths, { ...options, cluster: false }, async (input) => {
        const validation = await runValidate(input, options);
        printValidation(validation, options);
        if (validation.rejected > 0) process.exitCode = EXIT.findings;
        else if (validation.accepted === 0 && validation.unchecked > 0) process.exitCode = EXIT.failure;
      }),
    );
}

async function runValidate({ workspace }: Input, options: ValidateOptions): Promise<Validation> {
  // Only generation has a use for what the cluster holds.
  if (options.generated) (await connectToCluster([workspace], options)).snapshot.notes.forEach(printWarning);
  const environments = chooseEnvironments(workspace, options);
  const targets = options.generated ? environments.flatMap((each) => listTargetsAmong(each.listSubjects(), each)) : [];
  const submissions = [
    ...listWrittenPolicies(environments),
    ...dropRepeatedTargets(targets).flatMap(listGeneratedPolicies),
  ];
  return summariseValidation(await dryRunPolicies(submissions, toApiOptions(options)));
}

function printValidation(validation: Validation, { format }: ValidateOptions): void {
  const remarks = validation.remarks.map(({ at, ...remark }) => ({ ...remark, ...toPrintedPlace(at) }));
  if (format === 'json') return printJson({ ...validation, remarks });
  printLines([
    ...remarks.map(({ file, line, column, severity, message }) => `${file}:${line}:${column}: ${severity}: ${message}`),
    describeValidation(validation),
  ]);
}
