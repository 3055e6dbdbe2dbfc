import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import * as vscode from 'vscode';
import { object, rayClusterSpec, yaml } from '../../support/manifests';
import { example, findCodeAction, loadWorkspace, replaceText, showAt, textOf, uriOf } from '../support/api';
import { readFiles } from '../support/files';
import { eventually } from '../support/patience.mjs';

const saved = (file: string) => readFileSync(uriOf(file).fsPath, 'utf8');
const savedFiles = () => readFiles(uriOf('').fsPath);
const apply = (...source: string[]) => vscode.commands.executeCommand('jobnet.acceptProposal', ...source);

function reviews() {
  return vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs).filter(({ label }) => label === 'Review Policies');
}

async function generate(file: string, { cursorAt = 'headGroupSpec', ticked = [] as string[] } = {}) {
  await showAt(file, cursorAt);
  await vscode.commands.executeCommand('jobnet.generatePolicy', undefined, ticked);
  await eventually(() => assert.equal(reviews().length, 1));
}

describe('Generate Network Policy for a loose RayCluster', () => {
  const CLUSTER = 'jobs/embeddings.yaml';
  const POLICY = 'jobs/raycluster-embeddings-network-policy.yaml';
  const files = { [CLUSTER]: example['ray/embeddings.yaml'], 'tuning.yaml': example['ray/tuning.yaml'] };

  beforeEach(async () => {
    await loadWorkspace(files);
    for (const file of Object.keys(files)) await findCodeAction(file, 'headGroupSpec', 'Generate');
  });

  it('writes nothing until Apply, and then shows the saved policies beside their source', async () => {
    await generate(CLUSTER);
    assert.deepEqual(savedFiles(), files);
    await apply();
    assert.match(saved(POLICY), /ray\.io\/cluster: embeddings/);
    assert.doesNotMatch(saved(POLICY), /tuning/);
    await eventually(() => {
      assert.equal(vscode.window.activeTextEditor?.document.uri.path, uriOf(POLICY).path);
      assert.equal(vscode.window.activeTextEditor.viewColumn, vscode.ViewColumn.Two);
      assert.deepEqual(reviews(), []);
    });
  });

  it("takes the file's only job when the cursor is outside it", async () => {
    await generate(CLUSTER, { cursorAt: '# No policy' });
    await apply();
    assert.match(saved(POLICY), /ray\.io\/cluster: embeddings/);
  });

  it('is a code action on a job', async () => {
    const { command } = await findCodeAction('tuning.yaml', 'headGroupSpec', 'Generate');
    await vscode.commands.executeCommand(command!.command, ...command!.arguments!, []);
    await apply();
    assert.match(Object.values(savedFiles()).join(), /ray\.io\/cluster: tuning/);
  });

  it('has one review after generating twice, and applies the later choices once', async () => {
    await generate(CLUSTER);
    await generate(CLUSTER, { ticked: ['egress'] });
    await Promise.all([apply(), apply()]);
    assert.deepEqual(Object.keys(savedFiles()).sort(), [...Object.keys(files), POLICY].sort());
    assert.match(saved(POLICY), /Egress/);
    assert.equal(saved(POLICY).match(/name: jobnet-raycluster-embeddings$/gm)?.length, 1);
  });

  it('applies nothing once the review is closed', async () => {
    await generate(CLUSTER);
    await vscode.window.tabGroups.close(reviews());
    await eventually(() => assert.deepEqual(reviews(), []));
    await apply();
    assert.deepEqual(savedFiles(), files);
  });

  it('leaves alone a file that took the name while the review was open', async () => {
    await generate(CLUSTER);
    writeFileSync(uriOf(POLICY).fsPath, '# Mine.\n');
    await apply();
    assert.deepEqual(savedFiles(), { ...files, [POLICY]: '# Mine.\n' });
    await apply();
    assert.equal(saved(POLICY), '# Mine.\n');
    assert.match(saved(POLICY.replace('.yaml', '-2.yaml')), /kind: NetworkPolicy/);
  });

  it('asks before it undoes an edit of the policy, and the key for Save is no answer', async () => {
    await generate(CLUSTER);
    await apply();
    await generate(CLUSTER, { ticked: ['egress'] });
    await replaceText(POLICY, 'policyTypes', '# Mine.\n  policyTypes');
    await apply();
    await apply('shortcut');
    assert.match(await textOf(POLICY), /# Mine/);
    assert.doesNotMatch(await textOf(POLICY), /Egress/);
    await apply();
    assert.match(saved(POLICY), /Egress/);
  });

  it('writes a policy file again that was deleted while it was open', async () => {
    await generate(CLUSTER);
    await apply();
    const text = saved(POLICY);
    rmSync(uriOf(POLICY).fsPath);
    await generate(CLUSTER);
    await apply();
    assert.equal(saved(POLICY), text);
  });
});

describe('Generate Network Policy for a RayJob in a kustomization', () => {
  const [JOB, KUSTOMIZATION, POLICY] = ['job.yaml', 'kustomization.yaml', 'rayjob-etl-network-policy.yaml'];
  const job = object('ray.io/v1', 'RayJob', 'etl', { spec: { rayClusterSpec: rayClusterSpec() } });
  const files = { [JOB]: yaml(job), [KUSTOMIZATION]: 'resources:\n  - job.yaml\n' };

  beforeEach(async () => {
    await loadWorkspace(files);
    // The id of a job starts with the name of its environment once JobNet has read the kustomization too.
    await eventually(async () => {
      const { command } = await findCodeAction(JOB, 'headGroupSpec', 'Generate');
      assert.notEqual(JSON.parse(command!.arguments![0])[0], '');
    });
  });

  it('keeps and saves what was typed before and during the review', async () => {
    await replaceText(JOB, 'apiVersion', '# Before.\napiVersion');
    await generate(JOB);
    await replaceText(JOB, 'apiVersion', '# During.\napiVersion');
    await apply();
    assert.match(saved(JOB), /^# Before\.\n# During\.\n[^]*jobnet\/job: rayjob-etl/);
    assert.match(saved(POLICY), /jobnet\/job: rayjob-etl/);
    assert.equal(saved(KUSTOMIZATION), `${files[KUSTOMIZATION]}  - ${POLICY}\n`);
  });

  it('takes the whole change back when one file cannot be saved', async () => {
    await replaceText(KUSTOMIZATION, 'resources', '# Typed.\nresources');
    const newer = `# Written by another program.\n${files[KUSTOMIZATION]}`;
    writeFileSync(uriOf(KUSTOMIZATION).fsPath, newer);
    await generate(JOB);
    await apply();
    assert.deepEqual(savedFiles(), { ...files, [KUSTOMIZATION]: newer });
    assert.equal(await textOf(JOB), files[JOB]);
    assert.equal(await textOf(KUSTOMIZATION), `# Typed.\n${files[KUSTOMIZATION]}`);
    assert.equal(reviews().length, 1);
  });
});
