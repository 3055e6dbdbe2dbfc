import { InvalidArgumentError, type Command } from 'commander';
import type { Finding } from '../analysis/findings';
import { fixAll } from '../analysis/fix-all';
import { RULE_IDS } from '../config/rule-ids';
import { atLeast } from '../config/severity';
import { closestTypo, plural } from '../util/words';
import { holdsIn } from './check';
import { commandWithInput, repeated, withInput, type Input, type InputOptions } from './input';
import { describePlace, printLines } from './output';
import { Changes } from './changes';

interface FixOptions extends InputOptions {
  readonly rule?: readonly string[];
  readonly dryRun?: boolean;
}

export function addFix(program: Command): void {
  commandWithInput(program, 'fix', 'apply the preferred fix of each error and warning')
    .option('--rule <id>', 'fix the findings of this rule instead, at any severity (repeatable)', parseRule)
    .option('--dry-run', 'print the changes as a diff, and write nothing')
    .action((paths: string[], options: FixOptions) => withInput(paths, options, (input) => fix(input, options)));
}

function parseRule(id: string, earlier?: readonly string[]): string[] {
  if (RULE_IDS.some((known) => known === id)) return repeated(id, earlier);
  const meant = closestTypo(id, RULE_IDS);
  throw new InvalidArgumentError(`There is no such rule.${meant === undefined ? '' : ` Did you mean ${meant}?`}`);
}

function fix(input: Input, options: FixOptions): void {
  const { workspace } = input;
  const isWanted = (finding: Finding): boolean =>
    holdsIn(finding, input) && (options.rule?.includes(finding.rule) ?? atLeast(finding.severity, 'warning'));
  const changes = new Changes(input);
  const applied = fixAll(workspace, isWanted, (path) => changes.admit(path));
  if (options.dryRun) changes.printDiff();
  else changes.write();
  const left = workspace.findings().filter(isWanted);
  printLines([
    ...applied.map(({ finding, title }) => `${describePlace(finding.at)}: ${title} [${finding.rule}]`),
    ...left.map(({ at, rule }) => `${describePlace(at)}: not fixed, as no edit could be proved or written [${rule}]`),
    `${options.dryRun ? 'Would apply' : 'Applied'} ${plural(applied.length, 'fix', 'fixes')}.`,
  ]);
}
