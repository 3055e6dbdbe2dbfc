import { expect, test } from 'vitest';
import { deployment, rayCluster, yaml } from '../../support/manifests';
import { analyse } from '../../support/workspace';
import { openWorkbench } from '../support/browser';
import type { Workbench } from '../support/workbench';
import { buildYamlExtension } from '../support/yaml-extension';

const FILES = {
  'ray.yaml': yaml(rayCluster('demo')),
  'notebook.yaml': yaml(deployment('notebook', { ports: [{ name: 'web', containerPort: 8080 }] })),
};
const [HEAD, WORKERS, NOTEBOOK] = ['ml/RayCluster/demo/head', 'ml/RayCluster/demo/workers', 'ml/Deployment/notebook'];

/** Types as a person does, who looks at the list before pressing Enter. */
function typistIn({ page }: Workbench) {
  const list = page.locator('.suggest-widget.visible');
  const type = (keys: string) => page.keyboard.type(keys, { delay: 40 });
  return {
    list,
    type,
    /** Types the start of a label, unless the item is on top already, and accepts it. */
    async choose(label: string, keys = label.slice(0, 4)) {
      await type(keys);
      await list.locator('.monaco-list-row.focused .label-name').getByText(label, { exact: true }).waitFor();
      await page.keyboard.press('Enter');
      await list.locator('.monaco-list-row.focused').getByText(label, { exact: true }).waitFor({ state: 'hidden' });
    },
    /** Starts a line, some levels of indentation further out. */
    async newLine(levelsOut = 0) {
      await page.keyboard.press('Enter');
      for (let left = levelsOut; left > 0; left--) await page.keyboard.press('Shift+Tab');
    },
  };
}

async function openEmptyFile() {
  const editor = await openWorkbench({ files: { ...FILES, 'policy.yaml': '' }, open: 'ray.yaml' });
  await editor.page.locator('.codelens-decoration a', { hasText: 'unprotected' }).waitFor();
  await editor.openFile('policy.yaml');
  await editor.page.locator('.editor-group-container .view-lines').click();
  return editor;
}

test('types a working policy for a job key by key, with completion alone', async () => {
  const editor = await openEmptyFile();
  const { choose, type, newLine, list } = typistIn(editor);
  await choose('kind', 'ki');
  await list.waitFor();
  await editor.screenshot('completion-kinds');
  await choose('NetworkPolicy', 'Netw');
  await newLine();
  await choose('metadata');
  await choose('name');
  await type('demo-only');
  await newLine();
  await choose('namespace', 'names');
  await choose('ml', 'm');
  await newLine(1);
  await choose('spec');
  await list.getByText('policyTypes').waitFor();
  await editor.screenshot('completion-fields');
  await choose('podSelector');
  await choose('matchLabels', 'matchL');
  await choose('ray.io/cluster', 'ray.io/c');
  await choose('demo', '');
  await newLine(2);
  await choose('policyTypes');
  await choose('Ingress', '');
  await newLine(1);
  await choose('ingress');
  await list.getByText('allow-job-traffic').waitFor();
  await editor.screenshot('completion-rules');
  await choose('allow-job-traffic', 'allow-j');
  await newLine(5);
  await choose('from');
  await choose('podSelector');
  await choose('matchLabels', 'matchL');
  await choose('app', 'app');
  await choose('notebook', '');
  await newLine(4);
  await choose('ports');
  await choose('port', 'port');
  await list.getByText('10001').waitFor();
  await editor.screenshot('completion-ports');
  await choose('10001', 'Client');
  await editor.save();

  await expect.poll(() => editor.savedText('policy.yaml')).toContain('10001');
  const result = analyse({ ...FILES, 'policy.yaml': editor.savedText('policy.yaml') });
  expect(result.findings()).toEqual([]);
  expect(result.reach(WORKERS, HEAD, 6379)).toBe('allowed');
  expect([10001, 8265].map((port) => result.reach(NOTEBOOK, HEAD, port))).toEqual(['allowed', 'denied']);
});

test('types a promise into .jobnet.yaml with completion alone', async () => {
  const editor = await openWorkbench({ files: { ...FILES, '.jobnet.yaml': '' }, open: 'ray.yaml' });
  await editor.page.locator('.codelens-decoration a', { hasText: 'unprotected' }).waitFor();
  await editor.openFile('.jobnet.yaml');
  await editor.page.locator('.editor-group-container .view-lines').click();
  const { choose, list } = typistIn(editor);
  await choose('never');
  await choose('to', 'to');
  await choose('labels');
  await list.getByText('ray.io/cluster').waitFor();
  await editor.screenshot('completion-promise');
  await choose('app', 'app');
  await choose('notebook', '');
  await expect.poll(() => editor.editorText()).toBe('never:\n  - to:\n      labels:\n        app: notebook');
});

test('keeps a port that is typed, though a longer one is on offer', async () => {
  const start = 'apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: { name: web, namespace: ml }\n';
  const policy = `${start}spec:\n  podSelector: { matchLabels: { app: notebook } }\n  ingress:\n    - ports:\n        - port:`;
  const editor = await openWorkbench({ files: { ...FILES, 'policy.yaml': policy }, open: 'policy.yaml' });
  const { type, list } = typistIn(editor);
  await editor.page.locator('.codelens-decoration a', { hasText: 'selects' }).first().waitFor();
  await editor.goTo(8, 99);
  await type(' ');
  await list.getByText('8080').first().waitFor();
  await type('80\n');
  await expect.poll(() => editor.editorText()).toMatch(/- port: 80\n/);
});

test('keeps the header of another kind of object as it is typed', async () => {
  const editor = await openEmptyFile();
  const { type, list } = typistIn(editor);
  await type('apiVersion: ');
  await list.getByText('networking.k8s.io/v1').first().waitFor();
  await type('v1\nkind: Service\n---\nkind: ');
  await list.getByText('NetworkPolicy').first().waitFor();
  await type('Pod\n');
  await expect.poll(() => editor.editorText()).toBe('apiVersion: v1\nkind: Service\n---\nkind: Pod\n');
});

test('Enter and a completed key go on with an item of a list, and its missing fields raise no alarm', async () => {
  const start = 'apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: { name: web, namespace: ml }\n';
  const policy = `${start}spec:\n  podSelector:\n    matchExpressions:\n      - key: ap`;
  const editor = await openWorkbench({ files: { ...FILES, 'policy.yaml': policy }, open: 'policy.yaml' });
  const { choose, newLine } = typistIn(editor);
  await editor.squiggles('error').waitFor();
  await editor.goTo(7, 99);
  await choose('app', 'p');
  await newLine();
  await choose('operator');
  await choose('In', 'In');
  await editor.squiggles('error').waitFor({ state: 'detached' });
  await newLine();
  await choose('values');
  expect(await editor.squiggles('error').count()).toBe(0);
  await choose('notebook');
  await editor.save();
  await expect
    .poll(() => editor.savedText('policy.yaml'))
    .toBe(`${policy}p\n        operator: In\n        values:\n          - notebook`);
});

test('writes the policies for a job into an untitled document', async () => {
  const editor = await openEmptyFile();
  await editor.runCommand('File: New Untitled Text File');
  await editor.runCommand('Change Language Mode');
  await editor.page.getByPlaceholder('Select Language Mode').fill('yaml');
  await editor.pick('(yaml)');
  await typistIn(editor).choose('policy-for-raycluster-demo', 'policy-for-r');
  await editor.page.locator('.codelens-decoration a', { hasText: 'selects 1 pod group' }).waitFor();
  expect(await editor.editorText()).toContain('\n      ray.io/node-type: head\n');
});

test('beside the YAML server, each field is in the list once', async () => {
  const schema = { properties: { spec: { additionalProperties: false, properties: { ingress: { type: 'array' } } } } };
  const policy =
    '# yaml-language-server: $schema=./policy.schema\napiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\n';
  const editor = await openWorkbench({
    files: {
      'policy.yaml': `${policy}metadata: {name: all}\nspec:\n  podSelector: {}\n  `,
      'policy.schema': JSON.stringify(schema),
    },
    open: 'policy.yaml',
    extensions: [buildYamlExtension()],
  });
  await editor.page.locator('.codelens-decoration', { hasText: 'selects' }).first().waitFor();
  // This schema lacks `podSelector`, so a squiggle shows that the YAML server has it loaded.
  await (await editor.showProblems('podSelector is not allowed')).waitFor();
  await editor.goTo(7, 3);
  await editor.runCommand('Trigger Suggest');
  const labels = typistIn(editor).list.locator('.monaco-list-row .label-name');
  await expect.poll(async () => (await labels.allInnerTexts()).sort()).toEqual(['egress', 'ingress', 'policyTypes']);
});
