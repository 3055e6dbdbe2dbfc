/** Runs a login program in an editor's terminal. Its output cannot be piped from there, so it goes through a file. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { quoteForShell } from '../../util/words';

const EXPORTABLE = /^[a-z_]\w*=/i;

export interface Launch {
  readonly file: string;
  readonly args: readonly string[];
  /** What is added to the environment. */
  readonly variables: Readonly<Record<string, string>>;
}

/** Runs a script of `/bin/sh` in a new terminal, and waits until that has closed. The signal closes it. */
export type OpenTerminal = (script: string, signal: AbortSignal) => Promise<void>;

/** Gives what the program printed on standard output, or nothing if it failed. */
export async function captureInTerminal(launch: Launch, open: OpenTerminal, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  // Only its owner can enter this folder.
  const folder = mkdtempSync(path.join(tmpdir(), 'jobnet-login-'));
  const [script, output] = [path.join(folder, 'login.sh'), path.join(folder, 'output')];
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  process.once('exit', remove);
  try {
    writeFileSync(output, '');
    writeFileSync(script, printScript(launch, output));
    await open(script, signal);
    signal.throwIfAborted();
    return readFileSync(output, 'utf8');
  } finally {
    process.off('exit', remove);
    remove();
  }
}

/** The terminal closes with the script, so after a failure the script waits until the reason has been read. */
function printScript({ file, args, variables }: Launch, output: string): string {
  const settings = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  // Other users can see the arguments of `env`, so it only gets the names that a shell cannot export.
  const unusual = settings.filter((setting) => !EXPORTABLE.test(setting));
  const command = [...(unusual.length > 0 ? ['/usr/bin/env', '--', ...unusual] : []), file, ...args];
  return [
    ...settings.filter((setting) => EXPORTABLE.test(setting)).map((setting) => `export ${quoteForShell(setting)}`),
    `${command.map(quoteForShell).join(' ')} > ${quoteForShell(output)} && exit`,
    `: > ${quoteForShell(output)}`,
    `printf '\\nThe login failed. Press Enter to close. '`,
    'read -r _\n',
  ].join('\n');
}
