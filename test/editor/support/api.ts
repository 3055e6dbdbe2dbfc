// Helpers for the tests that run inside the editor. They share one workspace folder, which `loadWorkspace` refills.
import assert from 'node:assert/strict';
import { readdirSync, rmSync } from 'node:fs';
import * as vscode from 'vscode';
import { readFiles, writeFiles, type Files } from './files';
import { eventually } from './patience.mjs';

const folder = vscode.workspace.workspaceFolders![0].uri;

export const example = readFiles(process.env.JOBNET_TEST_EXAMPLE!);

export function uriOf(file: string) {
  return vscode.Uri.joinPath(folder, file);
}

/** Discards every editor and file, and writes these files. JobNet may not have read them yet when this returns. */
export async function loadWorkspace(files: Files) {
  await discardEditors();
  // The editor keeps a document that a test opened, with its old text, unless it deletes the file itself.
  const deletion = new vscode.WorkspaceEdit();
  for (const file of Object.keys(readFiles(folder.fsPath))) deletion.deleteFile(uriOf(file));
  await vscode.workspace.applyEdit(deletion);
  for (const entry of readdirSync(folder.fsPath)) rmSync(uriOf(entry).fsPath, { recursive: true });
  await eventually(() => assert.deepEqual(filesWithDiagnostics(), []));
  writeFiles(folder.fsPath, files);
}

/** The editor starts to watch the disk some time after the server asks it to, and changes before that are lost. */
export async function waitForFileWatcher() {
  const probe = 'watcher-probe.yaml';
  await eventually(() => assert.notDeepEqual(filesWithDiagnostics(), [], 'JobNet reports nothing in the example.'));
  await eventually(async () => {
    if (diagnostics(probe).length > 0) return;
    writeFiles(folder.fsPath, {
      [probe]: example['ray/notebook-policy.yaml'].replace('name: notebook', 'name: probe'),
    });
    assert.fail('JobNet does not notice a new file.');
  });
}

export function diagnostics(file: string) {
  return vscode.languages.getDiagnostics(uriOf(file)).filter(({ source }) => source === 'jobnet');
}

export function ruleOf({ code }: vscode.Diagnostic) {
  return typeof code === 'object' ? code.value : code;
}

/** Waits until the errors and warnings of a file are exactly those of these rules. */
export function expectProblems(file: string, rules: string[]) {
  return eventually(() => {
    const problems = diagnostics(file).filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning);
    assert.deepEqual(problems.map(ruleOf).sort(), rules.toSorted(), `The problems of ${file} differ.`);
  });
}

/** Waits for a rule's diagnostic, of any severity, and returns it. */
export function findDiagnostic(file: string, rule: string): Promise<vscode.Diagnostic> {
  return eventually(
    () => diagnostics(file).find((found) => ruleOf(found) === rule) ?? assert.fail(`${file} has no ${rule}.`),
  );
}

/** Waits until a code action whose title starts as given is offered at the first occurrence of some text. */
export async function findCodeAction(file: string, text: string, title: string): Promise<vscode.CodeAction> {
  const { document } = await showAt(file, text);
  return eventually(async () => {
    const resolveAll = 100;
    const actions = await vscode.commands.executeCommand<vscode.CodeAction[]>(
      'vscode.executeCodeActionProvider',
      document.uri,
      rangeOf(document, text),
      undefined,
      resolveAll,
    );
    const titles = actions.map((offered) => offered.title).join('; ');
    return actions.find((offered) => offered.title.startsWith(title)) ?? assert.fail(`No "${title}" in: ${titles}`);
  });
}

/** Applies the code action that `findCodeAction` finds. Nothing is saved. */
export async function applyCodeAction(file: string, text: string, title: string) {
  const { edit, command } = await findCodeAction(file, text, title);
  if (edit) assert.ok(await vscode.workspace.applyEdit(edit));
  if (command) await vscode.commands.executeCommand(command.command, ...(command.arguments ?? []));
}

/** Opens a file with the cursor at the first occurrence of some text. */
export async function showAt(file: string, text: string) {
  const document = await vscode.workspace.openTextDocument(uriOf(file));
  const { start } = rangeOf(document, text);
  return vscode.window.showTextDocument(document, { selection: new vscode.Range(start, start) });
}

/** Replaces the first occurrence of some text in the editor, without saving. */
export async function replaceText(file: string, text: string, replacement: string) {
  const { document } = await vscode.window.showTextDocument(uriOf(file));
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, rangeOf(document, text), replacement);
  assert.ok(await vscode.workspace.applyEdit(edit));
}

/** A file's text as the editor has it, saved or not. */
export async function textOf(file: string) {
  return (await vscode.workspace.openTextDocument(uriOf(file))).getText();
}

export async function discardEditors() {
  await eventually(async () => {
    for (const document of vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty)) {
      await vscode.window.showTextDocument(document);
      await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
    }
    assert.ok(!vscode.workspace.textDocuments.some(({ isDirty }) => isDirty), 'An editor still has unsaved changes.');
  });
  await vscode.commands.executeCommand('workbench.action.closeAllEditors');
}

function filesWithDiagnostics() {
  return vscode.languages
    .getDiagnostics()
    .filter(([, found]) => found.some(({ source }) => source === 'jobnet'))
    .map(([uri]) => uri.path);
}

function rangeOf(document: vscode.TextDocument, text: string) {
  const offset = document.getText().indexOf(text);
  assert.notEqual(offset, -1, `${document.fileName} does not contain "${text}".`);
  return new vscode.Range(document.positionAt(offset), document.positionAt(offset + text.length));
}
