import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { CALLERS, TEAM_NAMESPACES, TEAM_POLICY } from '../../support/live';
import { defaultDeny, yaml } from '../../support/manifests';
import { startMockCluster } from '../../support/mock-cluster';
import {
  diagnostics,
  expectProblems,
  findDiagnostic,
  loadWorkspace,
  replaceText,
  ruleOf,
  showAt,
} from '../support/api';
import { eventually } from '../support/patience.mjs';

describe('A live cluster', () => {
  let mock: Awaited<ReturnType<typeof startMockCluster>>;

  before(async () => {
    mock = await startMockCluster(process.env.KUBECONFIG!, [...TEAM_NAMESPACES, TEAM_POLICY]);
  });
  after(async () => {
    await vscode.commands.executeCommand('jobnet.disconnectFromCluster');
    mock.stop();
  });

  it('joins the analysis, and is compared with and asked for a dry run', async () => {
    await loadWorkspace({
      'api.yaml': yaml(...CALLERS['api.yaml']),
      'shop.yaml': yaml(CALLERS['shop.yaml']),
      'deny.yaml': yaml(defaultDeny('web')),
    });
    await eventually(async () => {
      await vscode.commands.executeCommand('jobnet.connectToCluster', 'mock');
      assert.deepEqual(diagnostics('shop.yaml').map(ruleOf), ['service-traffic-blocked']);
    });
    const [{ location }] = (await findDiagnostic('shop.yaml', 'service-traffic-blocked')).relatedInformation!;
    const live = await vscode.workspace.openTextDocument(location.uri);
    assert.deepEqual([live.uri.scheme, live.languageId], ['jobnet-cluster', 'yaml']);
    assert.match(live.getText(), /name: teams/);

    await showAt('deny.yaml', 'default-deny');
    await vscode.commands.executeCommand('jobnet.compareWithCluster');
    assert.match(vscode.window.activeTextEditor!.document.getText(), /default-deny is not in the cluster/);

    mock.intercept = ({ method }) =>
      method === 'POST'
        ? { status: 201, headers: { Warning: '299 - "spec.podSelector: selects every pod"' } }
        : undefined;
    const { document } = await showAt('deny.yaml', 'default-deny');
    await vscode.commands.executeCommand('jobnet.validateOnCluster');
    assert.equal(document.getText((await findDiagnostic('deny.yaml', 'dry-run')).range), 'podSelector');
    await replaceText('deny.yaml', 'default-deny', 'deny');
    await expectProblems('deny.yaml', []);

    await vscode.commands.executeCommand('jobnet.disconnectFromCluster');
    await expectProblems('shop.yaml', []);
  });
});
