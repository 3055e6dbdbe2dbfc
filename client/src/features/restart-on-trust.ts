import { workspace } from 'vscode';
import type { Feature } from '../feature';

/** The server is told once, as it starts, whether it may run programs. VS Code itself restarts on losing trust. */
export const restartOnTrust: Feature = ({ client }) =>
  workspace.onDidGrantWorkspaceTrust(async () => {
    // A server that is still starting cannot be stopped.
    await client.start();
    await client.restart();
  });
