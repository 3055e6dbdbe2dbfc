/** Answers the server when a login to a cluster needs the user. */
import { window, type CancellationToken } from 'vscode';
import type { Password, PasswordParams, ShellCommand } from '../../server/src/lsp/cluster-protocol';
import { withoutLinks } from './messages';

export function runInTerminal({ shellPath, shellArgs }: ShellCommand, token: CancellationToken): Promise<void> {
  const terminal = window.createTerminal({ name: 'JobNet Login', shellPath, shellArgs, isTransient: true });
  terminal.show();
  token.onCancellationRequested(() => terminal.dispose());
  return new Promise((resolve) => {
    const listener = window.onDidCloseTerminal((closed) => {
      if (closed !== terminal) return;
      listener.dispose();
      resolve();
    });
  });
}

export async function askForPassword({ reason }: PasswordParams, token: CancellationToken): Promise<Password | null> {
  // The box stays open while the user fetches a password from another window.
  const box = { title: 'JobNet Login', prompt: withoutLinks(reason), ignoreFocusOut: true };
  const username = await window.showInputBox({ ...box, placeHolder: 'Username' }, token);
  if (!username) return null;
  const password = await window.showInputBox({ ...box, placeHolder: 'Password', password: true }, token);
  return password === undefined ? null : { username, password };
}
