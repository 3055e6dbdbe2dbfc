import type { Command } from 'commander';
import { distinctTargets, isNamed, targetsAmong, type Target } from '../analysis/targets';
import { generatePolicies, printPolicies } from '../generate/generate';
import { unique } from '../util/collections';
import { commandWithInput, repeated, withInput, type Input, type InputOptions } from './input';
import { warn } from './output';

interface GenerateOptions extends InputOptions {
  readonly for?: readonly string[];
  readonly egress?: boolean;
}

export function addGenerate(program: Command): void {
  commandWithInput(program, 'generate', 'print least-privilege policies for jobs and webhook servers')
    .option('--for <Kind/name>', 'only for this resource (repeatable)', repeated)
    .option('--egress', 'also limit where the pods may connect to')
    .action((paths: string[], options: GenerateOptions) =>
      withInput(paths, options, (input) => {
        const texts = distinctTargets(chosenTargets(input, options)).map(({ resource, environment }) =>
          printPolicies(generatePolicies(resource, environment.model, options).policies),
        );
        if (texts.length === 0) warn('found no job or webhook server to generate policies for');
        process.stdout.write(unique(texts).join('---\n'));
      }),
    );
}

function chosenTargets({ environments }: Input, options: GenerateOptions): Target[] {
  if (!options.for) return environments.flatMap((environment) => targetsAmong(environment.subjects(), environment));
  return options.for.flatMap((reference) => {
    const named = environments.flatMap((environment) =>
      environment
        .subjects()
        .filter(({ resource, prediction }) => prediction.pods?.length && isNamed(resource, reference))
        .map(({ resource }) => ({ environment, resource })),
    );
    if (named.length === 0) throw new Error(`no resource with pods is named ${reference}`);
    return named;
  });
}
