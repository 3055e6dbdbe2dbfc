import { workspace } from 'vscode';
import { State } from 'vscode-languageclient/node';
import type { ClientFeature } from '../feature';

/**
 * How long a server gets to stop. `client.restart()` gives up after two seconds, and would leave a busy one stopped.
 */
const STOP_LIMIT_MS = 60_000;

/**
 * Restarts the server on gaining trust, which it is only told as it starts. VS Code itself restarts on losing trust.
 */
export const restartOnTrust: ClientFeature = ({ client }) =>
  workspace.onDidGrantWorkspaceTrust(async () => {
    if (client.state === State.Stopped) return;
    // A server that is still starting cannot be stopped.
    await client.start();
    await client.stop(STOP_LIMIT_MS);
    await client.start();
  });
