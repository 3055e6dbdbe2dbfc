import { InvalidArgumentError, type Command } from 'commander';
import type { Finding } from '../analysis/findings/finding';
import { fixAll, type UnfixedFinding } from '../analysis/fixes/fix-all';
import { isRuleId, RULE_IDS } from '../config/rule-ids';
import { isAtLeast } from '../config/severity';
import { findClosestTypo, pluralise } from '../util/words';
import { Changes, loadUnnamedOverlays } from './changes';
import { holdsIn } from './check';
import { addCommandWithInput, collectOption, withInput, type Input, type InputOptions } from './input';
import { describePlace, printLines } from './output';
import { withProgress } from './progress';
import { renderWorkspace } from './stages';

interface FixOptions extends InputOptions {
  readonly rule?: readonly string[];
  readonly unsafe?: boolean;
  readonly dryRun?: boolean;
}

export function addFixCommand(program: Command): void {
  addCommandWithInput(program, 'fix', 'apply the safe fix of each error and warning')
    .option('--unsafe', 'also apply fixes that close a connection, open more than is needed or narrow a webhook')
    .option(
      '--rule <id>',
      'fix the findings of this rule instead, at any severity and unsafely if need be (repeatable)',
      parseRule,
    )
    .option('--dry-run', 'print the changes as a diff, and write nothing')
    .action((paths: string[], options: FixOptions) => withInput(paths, options, (input) => runFix(input, options)));
}

function parseRule(id: string, earlier?: readonly string[]): string[] {
  if (isRuleId(id)) return collectOption(id, earlier);
  const meant = findClosestTypo(id, RULE_IDS);
  throw new InvalidArgumentError(`There is no such rule.${meant === undefined ? '' : ` Did you mean ${meant}?`}`);
}

async function runFix(input: Input, options: FixOptions): Promise<void> {
  const { workspace } = input;
  const named = new Set([...workspace.listPaths(), ...workspace.listFindings().map(({ at }) => at.file.path)]);
  const known = new Set(workspace.listEnvironments());
  if (loadUnnamedOverlays(input)) await renderWorkspace(workspace);
  const overlays = workspace.listEnvironments().filter((each) => !known.has(each));
  const covered = { ...input, environments: [...input.environments, ...overlays] };
  const isWanted = (finding: Finding): boolean =>
    holdsIn(finding, covered) &&
    (overlays.length === 0 || named.has(finding.at.file.path)) &&
    (options.rule?.includes(finding.rule) ?? isAtLeast(finding.severity, 'warning'));
  const changes = new Changes(input);
  const allowsUnsafe = options.unsafe === true || options.rule !== undefined;
  const { applied, left } = withProgress('Proving fixes', (onProgress) =>
    fixAll(workspace, { isWanted, allowsUnsafe, canEdit: (path) => changes.admit(path), onProgress }),
  );
  if (options.dryRun) changes.printDiff();
  else changes.write();
  const isWithheld = ({ fix: best }: UnfixedFinding): boolean => !allowsUnsafe && best?.safety === 'unsafe';
  const withheld = left.filter(isWithheld).length;
  printLines([
    ...applied.map(({ finding, title }) => describeOutcome(finding, title)),
    ...left.map((each) => describeOutcome(each.finding, describeObstacle(each, isWithheld(each)))),
    `${options.dryRun ? 'Would apply' : 'Applied'} ${pluralise(applied.length, 'fix', 'fixes')}.`,
    ...(withheld > 0
      ? [`Left ${pluralise(withheld, 'unsafe fix', 'unsafe fixes')}. Review with --unsafe --dry-run.`]
      : []),
  ]);
}

function describeOutcome({ at, rule }: Finding, outcome: string): string {
  return `${describePlace(at)}: ${outcome} [${rule}]`;
}

function describeObstacle({ fix: best }: UnfixedFinding, isWithheld: boolean): string {
  if (best && isWithheld) return `not applied: ${best.title}`;
  if (best?.safety === 'last-resort') return `only offered in the editor: ${best.title}`;
  return 'not fixed, as no edit could be proved or written';
}
