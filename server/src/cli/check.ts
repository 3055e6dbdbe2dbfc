import { InvalidArgumentError, Option, type Command } from 'commander';
import type { Finding } from '../analysis/findings';
import { provedFixes } from '../analysis/fixes/offers';
import type { Workspace } from '../analysis/workspace';
import { atLeast, rankOf, SEVERITIES, type Severity } from '../config/severity';
import type { FixTitles, Format } from './formats/format';
import { printGithubFindings } from './formats/github';
import { printJsonFindings } from './formats/json';
import { printSarifFindings } from './formats/sarif';
import { printTextFindings } from './formats/text';
import { commandWithInput, formatOption, withInput, type Input, type InputOptions } from './input';
import { EXIT } from './output';

const FORMATS = {
  text: printTextFindings,
  json: printJsonFindings,
  sarif: printSarifFindings,
  github: printGithubFindings,
} satisfies Record<string, Format>;

/** Each proof is a small analysis of its own, and nobody acts on more fixes than this from one listing. */
const USUAL_FIXES = 20;
/** A proof builds and analyses the edited file again, so large ones get fewer. In the unit of `Environment.workIn`. */
const USUAL_WORK = 5000;

interface CheckOptions extends InputOptions {
  readonly format: keyof typeof FORMATS;
  readonly failOn: Severity | 'never';
  readonly fixes?: number;
}

export function addCheck(program: Command): void {
  commandWithInput(program, 'check', 'print findings')
    .addOption(formatOption(Object.keys(FORMATS)))
    .addOption(
      new Option('--fail-on <severity>', 'exit with 1 on a finding of this severity or above')
        .choices([...SEVERITIES, 'never'])
        .default('error'),
    )
    .option(
      '--fixes <count>',
      `prove and show the fixes of so many findings, the worst first, or "all" (default: up to ${USUAL_FIXES})`,
      parseCount,
    )
    .action((paths: string[], options: CheckOptions) =>
      withInput(paths, options, (input) => {
        const { workspace } = input;
        const findings = workspace.findings().filter((finding) => holdsIn(finding, input));
        const { failOn } = options;
        if (failOn !== 'never' && findings.some(({ severity }) => atLeast(severity, failOn)))
          process.exitCode = EXIT.findings;
        FORMATS[options.format](findings, fixTitlesOf(findings, options.fixes, workspace));
      }),
    );
}

function parseCount(text: string): number {
  if (/^(\d+|all)$/.test(text)) return text === 'all' ? Infinity : Number(text);
  throw new InvalidArgumentError('Give a number, or "all".');
}

function fixTitlesOf(findings: readonly Finding[], count: number | undefined, workspace: Workspace): FixTitles {
  // A hint is an offer, and its fix is to generate policies, which `jobnet generate` shows better.
  const wanted = findings.filter(({ severity }) => severity !== 'hint' || count === Infinity);
  const worst = wanted.sort((a, b) => rankOf(b.severity) - rankOf(a.severity)).slice(0, count ?? USUAL_FIXES);
  const chosen = new Set(count === undefined ? affordable(worst, workspace) : worst);
  function* titlesOf(finding: Finding): Iterable<string> {
    for (const { title } of provedFixes(workspace, finding)) yield title;
  }
  return (finding) => (chosen.has(finding) ? titlesOf(finding) : undefined);
}

/** The first findings, up to the one whose proof uses up the usual work. */
function affordable(findings: readonly Finding[], workspace: Workspace): Finding[] {
  let spent = 0;
  return findings.filter(({ at: { file } }) => {
    if (spent >= USUAL_WORK) return false;
    spent += workspace.workOf(file.path);
    return true;
  });
}

export function holdsIn({ environments: names }: Finding, { environments }: Input): boolean {
  return names.length === 0 || environments.some(({ name }) => names.includes(name));
}
