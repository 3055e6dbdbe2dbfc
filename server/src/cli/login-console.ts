import { createInterface } from 'node:readline';
import { isatty } from 'node:tty';
import type { LoginConsole, Password } from '../sources/cluster/login-console';
import { makeInert } from './output';

/** Lets a login use this process's terminal, if it has one. Everything goes to standard error. */
export function createLoginConsole(): LoginConsole {
  const isTerminal = isatty(0);
  return { isTerminal, show, askForPassword: isTerminal ? askForPassword : undefined };
}

function show(text: string): void {
  process.stderr.write(text.split(/\r?\n/).map(makeInert).join('\n'));
}

async function askForPassword(reason: string): Promise<Password | null> {
  show(`${reason}\n`);
  const username = await askForLine('Username: ', { isHidden: false });
  if (!username) return null;
  const password = await askForLine('Password: ', { isHidden: true });
  return password === undefined ? null : { username, password };
}

/** Undefined if the input is closed first. */
async function askForLine(prompt: string, { isHidden }: { isHidden: boolean }): Promise<string | undefined> {
  // As a terminal, readline takes the echo over, and with no output it has nowhere to write it.
  const lines = createInterface({ input: process.stdin, terminal: isHidden });
  show(prompt);
  try {
    for await (const line of lines) return line;
    return undefined;
  } finally {
    lines.close();
    if (isHidden) show('\n');
  }
}
