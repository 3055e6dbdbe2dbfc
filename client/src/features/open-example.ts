import { commands, Uri, ViewColumn, window, workspace, type ExtensionContext } from 'vscode';
import type { ClientFeature } from '../feature';
import { exists } from '../files';
import { registerCommand } from '../messages';

/** Opens the example workspace or, if that is open, the file of it that the walkthrough passes. */
export const openExample: ClientFeature = ({ extension }) =>
  registerCommand('jobnet.openExample', 'JobNet could not open the example', async (argument) => {
    const [root] = workspace.workspaceFolders ?? [];
    const file = root && Uri.joinPath(root.uri, typeof argument === 'string' ? argument : 'ray/analytics-policy.yaml');
    if (file && (await exists(file))) await window.showTextDocument(file, { viewColumn: ViewColumn.Beside });
    else await commands.executeCommand('vscode.openFolder', await copyExample(extension), { forceNewWindow: !!root });
  });

/** The user's copy of the example. It is made once, so that their edits are kept. */
async function copyExample({ extensionUri, globalStorageUri }: ExtensionContext): Promise<Uri> {
  const copy = Uri.joinPath(Uri.file(globalStorageUri.fsPath), 'jobnet-example');
  if (!(await exists(copy))) await workspace.fs.copy(Uri.joinPath(extensionUri, 'docs/example'), copy);
  return copy;
}
