import { InvalidArgumentError, Option, type Command } from 'commander';
import type { Finding } from '../analysis/findings';
import { provedFixes } from '../analysis/proof';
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

interface CheckOptions extends InputOptions {
  readonly format: keyof typeof FORMATS;
  readonly failOn: Severity | 'never';
  readonly fixes: number;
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
      'prove and show the fixes of so many findings, the worst first, or "all"',
      parseCount,
      USUAL_FIXES,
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

function fixTitlesOf(findings: readonly Finding[], count: number, workspace: Workspace): FixTitles {
  // A hint is an offer, and its fix is to generate policies, which `jobnet generate` shows better.
  const wanted = findings.filter(({ severity }) => severity !== 'hint' || count === Infinity);
  const chosen = new Set(wanted.sort((a, b) => rankOf(b.severity) - rankOf(a.severity)).slice(0, count));
  function* titlesOf(finding: Finding): Iterable<string> {
    for (const { title } of provedFixes(workspace, finding)) yield title;
  }
  return (finding) => (chosen.has(finding) ? titlesOf(finding) : undefined);
}

export function holdsIn({ environments: names }: Finding, { environments }: Input): boolean {
  return names.length === 0 || environments.some(({ name }) => names.includes(name));
}
