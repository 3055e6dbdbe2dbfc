import { spawn } from 'node:child_process';

/** What each download works with. */
export interface DownloadContext {
  /** An empty folder, which is removed afterwards. */
  readonly scratch: string;
  readonly signal: AbortSignal;
}

/** A program that ran, and failed. The message is the line of its output that says why. */
export class ProgramFailure extends Error {}

const MOST_OUTPUT = 16 * 2 ** 20;
const HAS_PROCESS_GROUPS = process.platform !== 'win32';

/** Runs a program and returns its output. It gets no shell and no terminal, so nothing can wait for an answer. */
export async function runProgram(
  program: 'git' | 'helm',
  args: readonly string[],
  env: NodeJS.ProcessEnv,
  { scratch, signal }: DownloadContext,
): Promise<string> {
  signal.throwIfAborted();
  const child = spawn(program, args, {
    cwd: scratch,
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: HAS_PROCESS_GROUPS,
    windowsHide: true,
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text: string) => {
      if (output[name].length < MOST_OUTPUT) output[name] += text;
    });
  }
  const stop = (): void => {
    killWithHelpers(child.pid);
    // A helper that outlives the program would keep its pipes open.
    child.stdout.destroy();
    child.stderr.destroy();
  };
  signal.addEventListener('abort', stop);
  process.once('exit', stop);
  try {
    const status = await new Promise<number | null>((resolve, reject) => {
      child.on('close', resolve).on('error', (error: NodeJS.ErrnoException) => {
        reject(error.code === 'ENOENT' ? new Error(`${program} is not on PATH`) : error);
      });
    });
    signal.throwIfAborted();
    if (status !== 0) throw new ProgramFailure(findReason(output.stderr) ?? `${program} failed`);
    return output.stdout;
  } finally {
    signal.removeEventListener('abort', stop);
    process.off('exit', stop);
  }
}

function killWithHelpers(pid: number | undefined): void {
  try {
    if (pid !== undefined) process.kill(HAS_PROCESS_GROUPS ? -pid : pid, 'SIGKILL');
  } catch {
    // The process has ended already.
  }
}

/** The line of a program's errors that says why it failed. When `ssh` fails, its own line says more than git's. */
function findReason(stderr: string): string | undefined {
  const lines = stderr.split(/[\r\n]+/).filter((line) => line.trim() !== '' && !/^(warning|hint):/i.test(line));
  const reason = lines.find((line) => /^(fatal|error): (?!Could not read from remote)/i.test(line)) ?? lines[0];
  return reason?.replace(/^(fatal|error): /i, '');
}
