import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { discardEditors, example, findCodeAction, loadWorkspace, showAt, uriOf } from '../support/api';
import { eventually } from '../support/patience.mjs';

const JOB = 'jobs/embeddings.yaml';

async function generate(cursorAt = 'headGroupSpec') {
  await showAt(JOB, cursorAt);
  await vscode.commands.executeCommand('jobnet.generatePolicy', undefined, []);
  return activeDraft();
}

function activeDraft(): Promise<vscode.TextDocument> {
  return eventually(() => {
    const document = vscode.window.activeTextEditor?.document;
    assert.ok(document?.isUntitled, 'No draft is active.');
    return document;
  });
}

describe('Generate Network Policy', () => {
  beforeEach(async () => {
    await loadWorkspace({ [JOB]: example['ray/embeddings.yaml'], 'tuning.yaml': example['ray/tuning.yaml'] });
    for (const file of [JOB, 'tuning.yaml']) await findCodeAction(file, 'headGroupSpec', 'Generate');
  });

  it('opens an unsaved draft for the job at the cursor, beside its source', async () => {
    const draft = await generate();
    assert.equal(draft.languageId, 'yaml');
    assert.match(draft.getText(), /ray\.io\/cluster: embeddings/);
    assert.doesNotMatch(draft.getText(), /tuning/);
    assert.equal(path.dirname(draft.uri.fsPath), uriOf('jobs').fsPath);
    assert.equal(existsSync(draft.uri.fsPath), false);
    assert.equal(vscode.window.activeTextEditor?.viewColumn, vscode.ViewColumn.Two);
  });

  it("takes the file's only job when the cursor is outside it", async () => {
    assert.match((await generate('# No policy')).getText(), /ray\.io\/cluster: embeddings/);
  });

  it('is a code action on a job', async () => {
    const { command } = await findCodeAction('tuning.yaml', 'headGroupSpec', 'Generate');
    await vscode.commands.executeCommand(command!.command, ...command!.arguments!, []);
    assert.match((await activeDraft()).getText(), /ray\.io\/cluster: tuning/);
  });

  it('writes the draft when it is saved', async () => {
    const draft = await generate();
    const text = draft.getText();
    await vscode.commands.executeCommand('workbench.action.files.save');
    await eventually(() => assert.equal(readFileSync(draft.uri.fsPath, 'utf8'), text));
  });

  it('leaves an existing file alone', async () => {
    const suggested = (await generate()).uri.fsPath;
    await discardEditors();
    writeFileSync(suggested, '# Mine.\n');

    const draft = await generate();
    await vscode.commands.executeCommand('workbench.action.files.save');
    await eventually(() => assert.match(readFileSync(draft.uri.fsPath, 'utf8'), /kind: NetworkPolicy/));
    assert.equal(readFileSync(suggested, 'utf8'), '# Mine.\n');
  });

  it('shows the same draft again, unless the user has changed it', async () => {
    const draft = await generate();
    assert.equal(await generate(), draft);

    const edit = new vscode.WorkspaceEdit();
    edit.insert(draft.uri, new vscode.Position(0, 0), '# Mine.\n');
    await vscode.workspace.applyEdit(edit);
    assert.equal(`# Mine.\n${(await generate()).getText()}`, draft.getText());
  });
});
