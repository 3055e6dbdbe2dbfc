import { workspace } from 'vscode';
import { State } from 'vscode-languageclient/node';
import type { Feature } from '../feature';

/** `client.restart()` gives up after two seconds, which would leave a busy server stopped for good. */
const STOP_LIMIT_MS = 60_000;

/** The server is told once, as it starts, whether it may run programs. VS Code itself restarts on losing trust. */
export const restartOnTrust: Feature = ({ client }) =>
  workspace.onDidGrantWorkspaceTrust(async () => {
    if (client.state === State.Stopped) return;
    // A server that is still starting cannot be stopped.
    await client.start();
    await client.stop(STOP_LIMIT_MS);
    await client.start();
  });
