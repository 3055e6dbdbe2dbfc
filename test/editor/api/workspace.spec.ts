import assert from 'node:assert/strict';
import { appendFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import * as vscode from 'vscode';
import {
  diagnostics,
  discardEditors,
  example,
  expectProblems,
  findDiagnostic,
  loadWorkspace,
  replaceText,
  uriOf,
} from '../support/api';
import { eventually } from '../support/patience.mjs';

const POLICY = 'policy.yaml';
const NOTEBOOK = 'clients/notebook.yaml';
const BLOCKED = ['client-port-blocked'];

describe('following the workspace', () => {
  beforeEach(async () => {
    await loadWorkspace({
      'cluster.yaml': example['ray/analytics.yaml'],
      [POLICY]: example['ray/analytics-policy.yaml'],
      [NOTEBOOK]: example['ray/notebook.yaml'],
    });
    await expectProblems(POLICY, BLOCKED);
  });

  it('reports on files that are not open, and links the other files involved', async () => {
    const { severity, message, relatedInformation = [] } = await findDiagnostic(POLICY, 'client-port-blocked');
    assert.equal(severity, vscode.DiagnosticSeverity.Error);
    assert.match(message, /10001/);
    assert.ok(relatedInformation.some(({ location }) => location.uri.path === uriOf(NOTEBOOK).path));
  });

  it('updates one file for an unsaved edit in another, and again when the edit is discarded', async () => {
    await replaceText(NOTEBOOK, 'ray://analytics-head-svc:10001', 'local');
    await expectProblems(POLICY, []);
    await discardEditors();
    await expectProblems(POLICY, BLOCKED);
  });

  it('follows unsaved edits in a manifest that has another language', async () => {
    await vscode.languages.setTextDocumentLanguage(await vscode.workspace.openTextDocument(uriOf(NOTEBOOK)), 'jsonc');
    await replaceText(NOTEBOOK, 'ray://analytics-head-svc:10001', 'local');
    await expectProblems(POLICY, []);
  });

  it('follows a change that another program makes', async () => {
    writeFileSync(uriOf(NOTEBOOK).fsPath, example['ray/notebook.yaml'].replace(/ray:\/\/.*/, 'local'));
    await expectProblems(POLICY, []);
  });

  it('follows a change while a log is written without a pause', async () => {
    // The editor gathers faster writes into bursts, which have pauses between them.
    const logging = setInterval(() => appendFileSync(uriOf('training.log').fsPath, 'step\n'), 120);
    try {
      writeFileSync(uriOf(NOTEBOOK).fsPath, example['ray/notebook.yaml'].replace(/ray:\/\/.*/, 'local'));
      await expectProblems(POLICY, []);
    } finally {
      clearInterval(logging);
    }
  });

  it('moves the diagnostics with an open file that is renamed', async () => {
    await vscode.window.showTextDocument(uriOf(POLICY));
    const edit = new vscode.WorkspaceEdit();
    edit.renameFile(uriOf(POLICY), uriOf('renamed.yaml'));
    assert.ok(await vscode.workspace.applyEdit(edit));
    await expectProblems('renamed.yaml', BLOCKED);
    await eventually(() => assert.deepEqual(diagnostics(POLICY), []));
  });

  it('follows a folder that is renamed', async () => {
    renameSync(uriOf('clients').fsPath, uriOf('users').fsPath);
    await eventually(async () => {
      const { relatedInformation = [] } = await findDiagnostic(POLICY, 'client-port-blocked');
      const linked = relatedInformation.map(({ location }) => vscode.workspace.asRelativePath(location.uri));
      assert.ok(linked.includes('users/notebook.yaml') && !linked.includes(NOTEBOOK), `Linked: ${linked}`);
    });
  });

  it('forgets a deleted file', async () => {
    rmSync(uriOf(NOTEBOOK).fsPath);
    await expectProblems(POLICY, []);
  });

  it('forgets the files of a deleted folder', async () => {
    await vscode.workspace.fs.delete(uriOf('clients'), { recursive: true });
    await expectProblems(POLICY, []);
  });
});
