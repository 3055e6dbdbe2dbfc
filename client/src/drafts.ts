import path from 'node:path';
import { commands, Position, ViewColumn, window, workspace, WorkspaceEdit, type TextDocument, type Uri } from 'vscode';

/**
 * Shows text beside the active editor as an unsaved document, which Save writes to `file`.
 * If a file or another draft has that name, the draft gets a numbered one.
 */
export async function showDraft(file: Uri, text: string): Promise<TextDocument> {
  const draft = await findOrCreateDraft(file, text);
  await showBeside(draft);
  return draft;
}

/** A document that is visible already stays where it is. */
export async function showBeside(document: TextDocument): Promise<void> {
  const visible = window.visibleTextEditors.find((editor) => editor.document === document);
  await window.showTextDocument(document, { viewColumn: visible?.viewColumn ?? ViewColumn.Beside, preview: false });
}

export async function discardDraft(draft: TextDocument): Promise<void> {
  if (draft.isClosed) return;
  await showBeside(draft);
  await commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
}

async function findOrCreateDraft(file: Uri, text: string): Promise<TextDocument> {
  for (let number = 1; ; number++) {
    const candidate = numbered(file, number);
    if (await exists(candidate)) continue;

    const uri = candidate.with({ scheme: 'untitled' });
    const open = workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
    if (!open) return createDraft(uri, text);
    if (open.getText() === text) return open;
  }
}

async function createDraft(uri: Uri, text: string): Promise<TextDocument> {
  const draft = await workspace.openTextDocument(uri);
  const edit = new WorkspaceEdit();
  edit.insert(uri, new Position(0, 0), text);
  if (!(await workspace.applyEdit(edit))) throw new Error(`The editor refused to fill ${uri.fsPath}.`);
  return draft;
}

function numbered(file: Uri, number: number): Uri {
  if (number === 1) return file;
  const { dir, name, ext } = path.posix.parse(file.path);
  return file.with({ path: path.posix.join(dir, `${name}-${number}${ext}`) });
}

export function exists(file: Uri): Thenable<boolean> {
  return workspace.fs.stat(file).then(
    () => true,
    () => false,
  );
}
