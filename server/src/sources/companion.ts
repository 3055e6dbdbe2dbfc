import type { ChildProcessByStdio } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import spawn from 'cross-spawn';

/**
 * Starts a program that answers on its standard streams until the signal aborts.
 * @param onLost Hears why the program did not start, or ended by itself.
 */
export function startCompanion(
  [program, ...args]: readonly [string, ...string[]],
  signal: AbortSignal,
  onLost: (cause: string) => void,
): { readonly stdin: Writable; readonly stdout: Readable } {
  // On Windows npm installs a program as a batch file, which Node's own spawn cannot start.
  const child = spawn(program, args, { signal, stdio: ['pipe', 'pipe', 'inherit'] }) as ChildProcessByStdio<
    Writable,
    Readable,
    null
  >;
  child.on('error', ({ message }) => signal.aborted || onLost(message));
  child.on(
    'exit',
    (status, ending) => signal.aborted || onLost(`${program} ended with ${ending ?? `status ${status ?? 0}`}`),
  );
  return child;
}
