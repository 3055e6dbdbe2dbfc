import { commands, Uri, ViewColumn, window, workspace, type ExtensionContext } from 'vscode';
import type { Feature } from '../feature';
import { exists } from '../files';
import { registerCommand } from '../messages';

/** The walkthrough passes a file of the example, which is shown if the example is the open workspace. */
export const openExample: Feature = ({ extension }) =>
  registerCommand('jobnet.openExample', 'JobNet could not open the example', async (argument) => {
    const [root] = workspace.workspaceFolders ?? [];
    const file = root && Uri.joinPath(root.uri, typeof argument === 'string' ? argument : 'ray/analytics-policy.yaml');
    if (file && (await exists(file))) await window.showTextDocument(file, { viewColumn: ViewColumn.Beside });
    else await commands.executeCommand('vscode.openFolder', await copyOfExample(extension), { forceNewWindow: !!root });
  });

/** The copy is made once, so that the user's edits to it are kept. */
async function copyOfExample({ extensionUri, globalStorageUri }: ExtensionContext): Promise<Uri> {
  const copy = Uri.joinPath(Uri.file(globalStorageUri.fsPath), 'jobnet-example');
  if (!(await exists(copy))) await workspace.fs.copy(Uri.joinPath(extensionUri, 'docs/example'), copy);
  return copy;
}
