/**
 * Writes the scripts that run a login program in a terminal, and leave its standard output in a file if it succeeds.
 * The terminal closes with the script, so after a failure each script waits until the reason has been read.
 */
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import spawn from 'cross-spawn';
import { groupBy } from '../../util/collections';
import { quoteForShell } from '../../util/words';

export interface Launch {
  readonly file: string;
  readonly args: readonly string[];
  /** What is added to the environment. */
  readonly variables: Readonly<Record<string, string>>;
}

export interface ShellCommand {
  readonly shellPath: string;
  readonly shellArgs: string[];
}

const FAILURE_PROMPT = 'The login failed. Press Enter to close. ';
const EXPORTABLE = /^[a-z_]\w*=/i;

/**
 * A script for Windows PowerShell 5.1. It starts the program through .NET, because PowerShell's own call loses quotes
 * and empty arguments, and decodes the output. Its input has NUL between the fields, which none of them can hold.
 */
const POWERSHELL_SCRIPT = `$ErrorActionPreference = 'Stop'
try {
  $fields = [IO.File]::ReadAllText([IO.Path]::Combine($PSScriptRoot, 'launch')).Split([char]0)
  $output, $file, $arguments, $settings = $fields
  $start = [Diagnostics.ProcessStartInfo]::new($file, $arguments)
  $start.UseShellExecute = $false
  $start.RedirectStandardOutput = $true
  # PowerShell hands its -ExecutionPolicy down in this variable, and that is meant for this script alone.
  $start.EnvironmentVariables.Remove('PSExecutionPolicyPreference')
  foreach ($setting in $settings) {
    $name, $value = $setting -split '=', 2
    $start.EnvironmentVariables[$name] = $value
  }
  $program = [Diagnostics.Process]::Start($start)
  $printed = [IO.MemoryStream]::new()
  $program.StandardOutput.BaseStream.CopyTo($printed)
  $program.WaitForExit()
  if ($program.ExitCode -eq 0) {
    [IO.File]::WriteAllBytes($output, $printed.ToArray())
    exit 0
  }
} catch {
  Write-Host $_
}
Write-Host -NoNewline "\`n${FAILURE_PROMPT}"
$null = [Console]::ReadLine()
`;

/** What cross-spawn would start. For a batch file that is `cmd.exe`, with arguments that are quoted already. */
const { _parse: resolveSpawn } = spawn as typeof spawn & {
  _parse: (
    file: string,
    args: readonly string[],
  ) => { command: string; args: string[]; options: { windowsVerbatimArguments?: boolean } };
};

export function preparePosixShell({ file, args, variables }: Launch, folder: string, output: string): ShellCommand {
  // Other users can see the arguments of `env`, so it only gets the names that a shell cannot export.
  const settings = groupBy(listSettings(variables), (setting) => (EXPORTABLE.test(setting) ? 'export' : 'env'));
  const [exported = [], unusual] = [settings.get('export'), settings.get('env')];
  const command = [...(unusual ? ['/usr/bin/env', '--', ...unusual] : []), file, ...args];
  const lines = [
    ...exported.map((setting) => `export ${quoteForShell(setting)}`),
    `${command.map(quoteForShell).join(' ')} > ${quoteForShell(output)} && exit`,
    `: > ${quoteForShell(output)}`,
    `printf '\\n${FAILURE_PROMPT}'`,
    'read -r _\n',
  ];
  const script = path.join(folder, 'login.sh');
  writeFileSync(script, lines.join('\n'));
  return { shellPath: '/bin/sh', shellArgs: [script] };
}

export function preparePowerShell({ file, args, variables }: Launch, folder: string, output: string): ShellCommand {
  const { command, args: words, options } = resolveSpawn(file, args);
  const commandLine = (options.windowsVerbatimArguments ? words : words.map(quoteForWindows)).join(' ');
  writeFileSync(path.join(folder, 'launch'), [output, command, commandLine, ...listSettings(variables)].join('\0'));
  const script = path.join(folder, 'login.ps1');
  writeFileSync(script, POWERSHELL_SCRIPT);
  return {
    shellPath: path.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32/WindowsPowerShell/v1.0/powershell.exe'),
    shellArgs: ['-NoProfile', '-ExecutionPolicy', 'Bypass', '-File', script],
  };
}

function listSettings(variables: Launch['variables']): string[] {
  return Object.entries(variables).map(([name, value]) => `${name}=${value}`);
}

/** Quotes an argument as Go does for kubectl. A backslash is special only before a quote, so only there is it doubled. */
function quoteForWindows(argument: string): string {
  const escaped = argument.replace(/(\\*)"/g, '$1$1\\"');
  return /^$|[ \t]/.test(argument) ? `"${escaped.replace(/\\+$/, '$&$&')}"` : escaped;
}
