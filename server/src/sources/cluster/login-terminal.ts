/** Runs a login program in an editor's terminal. Its output cannot be piped from there, so it goes through a file. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { preparePosixShell, preparePowerShell, type Launch, type ShellCommand } from './login-shells';

/** Runs a shell in a new terminal, and waits until that has closed. The signal closes it. */
export type OpenTerminal = (shell: ShellCommand, signal: AbortSignal) => Promise<void>;

/** Gives what the program printed on standard output, or nothing if it failed. */
export async function captureInTerminal(launch: Launch, open: OpenTerminal, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  // Only its owner can enter this folder.
  const folder = mkdtempSync(path.join(tmpdir(), 'jobnet-login-'));
  const output = path.join(folder, 'output');
  const prepareShell = process.platform === 'win32' ? preparePowerShell : preparePosixShell;
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  process.once('exit', remove);
  try {
    writeFileSync(output, '');
    await open(prepareShell(launch, folder, output), signal);
    signal.throwIfAborted();
    return readFileSync(output, 'utf8');
  } finally {
    process.off('exit', remove);
    remove();
  }
}
