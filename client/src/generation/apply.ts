/** Makes a generated change in the editor and on disk: all of it, or none. */
import { Range, workspace, WorkspaceEdit, type TextDocument, type Uri } from 'vscode';
import type { LanguageClient } from 'vscode-languageclient/node';
import type { GenerateResult } from '../../../server/src/lsp/protocol';
import { exists } from '../files';

interface ChangedFile {
  readonly uri: Uri;
  /** The file's text before the change. Undefined for a new file. */
  readonly before?: string;
}

/**
 * Opens the files of a change, since the server hears at once of an open document's text and late of changes on disk.
 */
export async function openChangedFiles(result: GenerateResult, client: LanguageClient): Promise<void> {
  await Promise.all(listFiles(result, client).map(({ uri }) => findDocument(uri)));
}

/** Applies a change and saves its files, with any unsaved edits: the policies were made from those. */
export async function applyAndSave(result: GenerateResult, client: LanguageClient): Promise<void> {
  const files = listFiles(result, client);
  const edit = await client.protocol2CodeConverter.asWorkspaceEdit(result.edit);
  const documents = await Promise.all(files.map(({ uri }) => findDocument(uri)));
  const outdated = files.find(({ before }, at) => documents[at]?.getText() !== before);
  if (outdated) throw new Error(`${workspace.asRelativePath(outdated.uri)} has just changed. Try again.`);
  const isEdited = await workspace.applyEdit(edit);
  try {
    if (!isEdited) throw new Error('The editor refused the edit, so nothing was changed.');
    for (const { uri } of files) await saveDocument(await workspace.openTextDocument(uri));
  } catch (error) {
    for (const file of files) await revertFile(file, isEdited);
    throw error;
  }
}

async function saveDocument(document: TextDocument): Promise<void> {
  const { uri, isUntitled } = document;
  if (isUntitled) return;
  // Auto-save may have saved the document first.
  if (!(await document.save()) && document.isDirty) {
    throw new Error(`${workspace.asRelativePath(uri)} cannot be saved, so the whole change was taken back.`);
  }
  // The editor does not save an unchanged document, even when its file was deleted.
  if (!(await exists(uri))) await workspace.fs.writeFile(uri, Buffer.from(document.getText()));
}

async function revertFile({ uri, before }: ChangedFile, isEdited: boolean): Promise<void> {
  const document = await findDocument(uri);
  if (!document || document.getText() === before) return;
  const edit = new WorkspaceEdit();
  if (before === undefined) {
    // A refused edit leaves a new file empty, so one with text is another program's.
    if (!isEdited && document.getText() !== '') return;
    edit.deleteFile(uri);
    await workspace.applyEdit(edit);
  } else if (isEdited) {
    const wasSaved = !document.isDirty;
    edit.replace(uri, new Range(0, 0, document.lineCount, 0), before);
    if ((await workspace.applyEdit(edit)) && wasSaved) await document.save();
  }
}

/** The document of a file, which may still be open after the file was deleted. Undefined if there is neither. */
async function findDocument(uri: Uri): Promise<TextDocument | undefined> {
  if (await exists(uri)) return workspace.openTextDocument(uri);
  return workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
}

function listFiles({ files }: GenerateResult, client: LanguageClient): ChangedFile[] {
  return files.map((file) => ({ ...file, uri: client.protocol2CodeConverter.asUri(file.uri) }));
}
