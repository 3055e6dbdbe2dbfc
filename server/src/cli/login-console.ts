import { createInterface } from 'node:readline';
import { isatty } from 'node:tty';
import type { LoginConsole, Password } from '../sources/cluster/login-console';
import { makeInert } from './output';

/** Lets a login use this process's terminal, if it has one. Everything goes to standard error. */
export function createLoginConsole(): LoginConsole {
  const isTerminal = isatty(0);
  return { isTerminal, show, askForPassword: isTerminal && isatty(2) ? askForPassword : undefined };
}

function show(text: string): void {
  process.stderr.write(text.split(/\r?\n/).map(makeInert).join('\n'));
}

async function askForPassword(reason: string, signal: AbortSignal): Promise<Password | null> {
  show(`${reason}\n`);
  const username = await askForLine('Username: ', { isHidden: false, signal });
  if (!username) return null;
  const password = await askForLine('Password: ', { isHidden: true, signal });
  return password === undefined ? null : { username, password };
}

/** Undefined if the input is closed first. */
async function askForLine(
  prompt: string,
  { isHidden, signal }: { isHidden: boolean; signal: AbortSignal },
): Promise<string | undefined> {
  // As a terminal, readline takes the echo over, and with no output it has nowhere to write it.
  const lines = createInterface({ input: process.stdin, terminal: isHidden, signal });
  // It then also takes over Ctrl+C, which must end the command, and Ctrl+Z, after which it stops reading.
  lines.on('SIGINT', interrupt).on('SIGCONT', () => {
    // The echo is only off again after this listener, so the prompt waits for that.
    process.nextTick(show, prompt);
    lines.resume();
  });
  show(prompt);
  try {
    for await (const line of lines) return line;
    return undefined;
  } finally {
    lines.close();
    if (isHidden) show('\n');
  }
}

function interrupt(): void {
  process.stdin.setRawMode(false);
  process.kill(process.pid, 'SIGINT');
}
