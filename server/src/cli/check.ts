import { InvalidArgumentError, Option, type Command } from 'commander';
import { isRecordable } from '../analysis/baseline/baseline';
import { measureCoverage } from '../analysis/coverage/coverage';
import type { CoverageGap } from '../analysis/coverage/gap-list';
import type { Finding, SuppressedFinding } from '../analysis/findings/finding';
import { proveFixes } from '../analysis/fixes/offers';
import type { Workspace } from '../analysis/workspace';
import { isAtLeast, rankSeverity, SEVERITIES, type Severity } from '../config/severity';
import type { Doubt } from '../manifests/doubt';
import { runToEnd } from '../util/steps';
import { formatList, pluralise } from '../util/words';
import { applyBaselines, writeBaseline } from './baseline';
import type { FixTitles, OutputFormat } from './formats/format';
import { printGithubResult } from './formats/github';
import { printJsonResult } from './formats/json';
import { printSarifResult } from './formats/sarif';
import { printTextResult } from './formats/text';
import { addCommandWithInput, makeFormatOption, withInput, type Input, type InputOptions } from './input';
import { findInputGaps } from './input-gaps';
import { EXIT, formatPath, printWarning } from './output';

const FORMATS = {
  text: printTextResult,
  json: printJsonResult,
  sarif: printSarifResult,
  github: printGithubResult,
} satisfies Record<string, OutputFormat>;

/** How many findings get their fixes listed by default. Each proof is a small analysis, and nobody acts on more. */
const USUAL_FIXES = 20;
/**
 * The default budget for proofs, in the unit of `Environment.countWorkIn`, so that large files get fewer fixes listed.
 */
const USUAL_WORK = 5000;

const NOTHING_READ: CoverageGap = {
  cause: 'No Kubernetes object was read.',
  remedy:
    'Name the files or folders that hold the manifests, as in "jobnet check deploy/", or pipe some into "jobnet check -".',
  flows: 0,
  lostKinds: [],
};

interface CheckOptions extends InputOptions {
  readonly format: keyof typeof FORMATS;
  readonly failOn: Severity | 'never';
  readonly fixes?: number;
  readonly strict?: boolean;
  readonly baseline?: string | false;
  readonly writeBaseline?: string;
  readonly suppressed: boolean;
}

export function addCheckCommand(program: Command): void {
  addCommandWithInput(program, 'check', 'print findings')
    .addOption(makeFormatOption(Object.keys(FORMATS)))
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
    .option('--strict', 'exit with 2 on any gap in what was checked')
    .option('--baseline <file>', 'report only the findings that this file does not record')
    .option('--no-baseline', 'also report the findings in the baseline that .jobnet.yaml names')
    .addOption(
      // One environment has only some of the findings, so the entries of the others would be lost.
      new Option('--write-baseline <file>', 'record all current findings in this file').conflicts([
        'baseline',
        'environment',
      ]),
    )
    .option('--no-suppressed', 'leave suppressed findings out of SARIF, for a reader that would show them as open')
    .action((paths: string[], options: CheckOptions) => withInput(paths, options, (input) => runCheck(input, options)));
}

function runCheck(input: Input, options: CheckOptions): void {
  const { format, failOn, fixes, strict = false } = options;
  const { workspace, environments } = input;
  const all = workspace.listFindings().filter((finding) => holdsIn(finding, input));
  const measured = runToEnd(measureCoverage(workspace, environments));
  const asGap = (doubt: Doubt): CoverageGap => ({ ...doubt, flows: 0, lostKinds: [] });
  const testData = input.testData.map(formatPath);
  const inputGaps = measured.objects > 0 ? findInputGaps(input).map(asGap) : [NOTHING_READ];
  const coverage = { ...measured, gaps: [...measured.gaps, ...inputGaps, ...input.clusterGaps.map(asGap)] };
  // A program whose only manifests are test data has nothing to deploy, which is no sign of a mistaken path.
  const failures = coverage.gaps.filter((gap) =>
    gap === NOTHING_READ ? testData.length === 0 : gap.lostKinds.length > 0,
  );
  const fatalGaps = new Set(strict ? coverage.gaps : failures);
  const isComplete = fatalGaps.size === 0 && workspace.listFailures().length === 0;
  const {
    reported: findings,
    accepted,
    stale,
  } = applyBaselines(input, all, chooseBaseline(input, all, isComplete, options));
  const suppressed = [
    ...workspace.listSuppressed().filter(({ finding }) => holdsIn(finding, input)),
    ...accepted.map((finding): SuppressedFinding => ({ finding, by: 'baseline' })),
  ];
  if (fatalGaps.size > 0) process.exitCode = EXIT.failure;
  else if (failOn !== 'never' && findings.some(({ severity }) => isAtLeast(severity, failOn)))
    process.exitCode = EXIT.findings;
  FORMATS[format]({
    input,
    findings,
    suppressed,
    listsSuppressed: options.suppressed,
    stale,
    fixTitles: makeFixTitles(findings, fixes, workspace),
    coverage,
    fatalGaps,
    testData,
  });
  for (const { cause, lostKinds, remedy } of failures) {
    const lost = lostKinds.length > 0 ? ` It holds ${formatList(lostKinds)}.` : '';
    printWarning(`the check is incomplete. ${cause}${lost} ${remedy}`);
  }
  if (fatalGaps.size > failures.length)
    printWarning(`--strict allows no gap, and the check has ${pluralise(fatalGaps.size, 'gap')}.`);
}

/**
 * The baseline to apply. With `--write-baseline` it first writes the file, so that the run shows what a later one will.
 */
function chooseBaseline(
  input: Input,
  findings: readonly Finding[],
  isComplete: boolean,
  options: CheckOptions,
): string | false | undefined {
  const { baseline, writeBaseline: name, failOn } = options;
  if (name === undefined) return baseline;
  if (!isComplete) {
    printWarning('no baseline was written, as it would lack the findings of what was not checked.');
    return false;
  }
  // A hint is an offer, which needs no accepting unless it fails the run.
  const wanted = findings.filter(({ severity }) => severity !== 'hint' || failOn === 'hint');
  writeBaseline(input, wanted.filter(isRecordable), name);
  if (!wanted.every(isRecordable))
    printWarning(
      'a baseline takes no file or setting that could not be read. Correct it, or list the file under "exclude".',
    );
  return name;
}

function parseCount(text: string): number {
  if (/^(\d+|all)$/.test(text)) return text === 'all' ? Infinity : Number(text);
  throw new InvalidArgumentError('Give a number, or "all".');
}

function makeFixTitles(findings: readonly Finding[], count: number | undefined, workspace: Workspace): FixTitles {
  // A hint is an offer, and its fix is to generate policies, which `jobnet generate` shows better.
  const wanted = findings.filter(({ severity }) => severity !== 'hint' || count === Infinity);
  const worst = wanted
    .sort((a, b) => rankSeverity(b.severity) - rankSeverity(a.severity))
    .slice(0, count ?? USUAL_FIXES);
  const chosen = new Set(count === undefined ? limitToAffordable(worst, workspace) : worst);
  function* titlesOf(finding: Finding): Iterable<string> {
    for (const { title } of proveFixes(workspace, finding)) yield title;
  }
  return (finding) => (chosen.has(finding) ? titlesOf(finding) : undefined);
}

/** The first findings, up to the one whose proof uses up the usual work. */
function limitToAffordable(findings: readonly Finding[], workspace: Workspace): Finding[] {
  let spent = 0;
  return findings.filter(({ at: { file } }) => {
    if (spent >= USUAL_WORK) return false;
    spent += workspace.countWork(file.path);
    return true;
  });
}

export function holdsIn({ environments: names }: Finding, { environments }: Input): boolean {
  return names.length === 0 || environments.some(({ name }) => names.includes(name));
}
