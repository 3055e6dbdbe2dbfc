import { Option, type Command } from 'commander';
import type { Finding } from '../analysis/findings';
import type { Workspace } from '../analysis/workspace';
import { atLeast, SEVERITIES, type Severity } from '../config/severity';
import { printGithubFindings } from './formats/github';
import { printJsonFindings } from './formats/json';
import { printSarifFindings } from './formats/sarif';
import { printTextFindings } from './formats/text';
import { commandWithInput, formatOption, withInput, type InputOptions } from './input';
import { EXIT } from './output';

const FORMATS = {
  text: printTextFindings,
  json: printJsonFindings,
  sarif: printSarifFindings,
  github: printGithubFindings,
} satisfies Record<string, (findings: readonly Finding[], workspace: Workspace) => void>;

interface CheckOptions extends InputOptions {
  readonly format: keyof typeof FORMATS;
  readonly failOn: Severity | 'never';
}

export function addCheck(program: Command): void {
  commandWithInput(program, 'check', 'print findings')
    .addOption(formatOption(Object.keys(FORMATS)))
    .addOption(
      new Option('--fail-on <severity>', 'exit with 1 on a finding of this severity or above')
        .choices([...SEVERITIES, 'never'])
        .default('error'),
    )
    .action((paths: string[], options: CheckOptions) =>
      withInput(paths, options, ({ workspace }) => {
        const findings = workspace.findings().filter((finding) => holdsIn(finding, options));
        const { failOn } = options;
        if (failOn !== 'never' && findings.some(({ severity }) => atLeast(severity, failOn)))
          process.exitCode = EXIT.findings;
        FORMATS[options.format](findings, workspace);
      }),
    );
}

export function holdsIn({ environments }: Finding, { environment }: InputOptions): boolean {
  return environment === undefined || environments.length === 0 || environments.includes(environment);
}
