/** Completion in files as people really type and save them. */
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { accept, expectLabels, labelsAt } from '../support/completion';
import { startServer, type Editor } from '../support/lsp';
import { deployment } from '../support/manifests';

const FILES = { 'api.yaml': deployment('api') };
const [VERSION, KIND] = ['apiVersion: networking.k8s.io/v1', 'kind: NetworkPolicy'];
const POLICY = `${VERSION}\n${KIND}\nmetadata:\n  name: new\n  namespace: ml\nspec:\n`;
const LABELS = `${POLICY}  podSelector:\n    matchLabels:\n      `;
const header = (apiVersion: string, kind: string) => `apiVersion: ${apiVersion}\nkind: ${kind}\nspec:\n`;

async function expectTexts(editor: Editor, cases: [before: string, label: string, after: string][]) {
  for (const [before, label, after] of cases) expect.soft(await accept(editor, before, label), before).toBe(after);
}

test('a kind brings one apiVersion, however the file begins', async () => {
  await expectTexts(await startServer(FILES), [
    ['\uFEFFkind: Netw¦', 'NetworkPolicy', `\uFEFF${VERSION}\n${KIND}`],
    ['# Note.\r\nkind: Netw¦\r\n', 'NetworkPolicy', `# Note.\r\n${VERSION}\r\n${KIND}\r\n`],
    ['  kind: Netw¦', 'NetworkPolicy', `  ${VERSION}\n  ${KIND}`],
    ['apiVersion: # Note.\nkind: Netw¦', 'NetworkPolicy', `${VERSION} # Note.\n${KIND}`],
    ['apiVersion: ""\nkind: Netw¦', 'NetworkPolicy', `${VERSION}\n${KIND}`],
    ['{{- if .Values.on }}\nkind: Net¦work', 'NetworkPolicy', `{{- if .Values.on }}\n${VERSION}\n${KIND}`],
  ]);
});

test('keeps the line ends and the columns of the file', async () => {
  const editor = await startServer(FILES);
  const rule = `${POLICY}  podSelector: {}\n  egress:\n  - ¦\n`.replaceAll('\n', '\r\n');
  expect(await accept(editor, rule, 'allow-dns')).not.toMatch(/[^\r]\n/);
  expect(await accept(editor, '\uFEFFclu¦', 'cluster', '.jobnet.yaml')).toBe('\uFEFFcluster:\n  ');
});

test('adds the space after a colon or a dash', async () => {
  const rules = `${POLICY}  ingress:\n  -`;
  const cilium = `${header('cilium.io/v2', 'CiliumNetworkPolicy')}  endpointSelector:\n    matchLabels:\n      `;
  await expectTexts(await startServer(FILES), [
    ['kind:¦', 'NetworkPolicy', `${VERSION}\n${KIND}`],
    [`${rules} ports: [{protocol:¦}]`, 'UDP', `${rules} ports: [{protocol: UDP}]`],
    [`${LABELS}app:¦ # Note.`, 'api', `${LABELS}app: api # Note.`],
    [`${rules}¦\n`, 'from', `${rules} from:\n    - \n`],
    [`${cilium}k8s:¦`, 'k8s:app', `${cilium}k8s:app: `],
  ]);
});

test('adds the commas that brackets need', async () => {
  const editor = await startServer(FILES);
  const start = '{\n  "apiVersion": "networking.k8s.io/v1",\n  "kind": "NetworkPolicy",\n  "spec": {\n';
  for (const entries of ['¦\n    "podSelector": {}', '"podSelector": {}\n    "¦"', '"podSelector": {}¦']) {
    const written = await accept(editor, `${start}    ${entries}\n  }\n}`, 'policyTypes', 'new.json');
    expect(JSON.parse(written).spec).toEqual({ podSelector: {}, policyTypes: [] });
  }
  const rules = await accept(editor, `${POLICY}  egress: [\n    {}\n    ¦\n    {}\n  ]`, 'allow-same-namespace');
  expect(parse(rules).spec.egress).toEqual([{}, { to: [{ podSelector: {} }] }, {}]);
});

test('offers nothing that would spoil the text around the cursor', async () => {
  const editor = await startServer(FILES);
  await expectLabels(editor, [
    ['kind: ¦# Note.', []],
    [`${LABELS}app: "web" ¦`, []],
    [`${POLICY}  podSelector: {"matchLabels"¦: {}}`, []],
    [`${LABELS}app: "a¦ b"`, []],
    [`${LABELS}app: a¦\${SUFFIX}`, []],
    [`${POLICY}  ingress:\n    ¦- from: []`, []],
    [`${POLICY}  policyTypes: ¦\n  - Ingress`, []],
    [`${POLICY}  podSelector: ¦\n    matchLabels: {app: api}`, []],
    [`${header('projectcalico.org/v3', 'NetworkPolicy')}  selector: app == ¦'web'`, []],
    ['  ¦', ['apiVersion', 'kind']],
  ]);
  // Some editors ask at a colon by themselves, and Enter would then select every pod.
  expect(await labelsAt(editor, `${POLICY}  podSelector:¦`)).not.toContain('{}');
});

test('whole policies are offered between the actions of a template', async () => {
  const labels = await labelsAt(await startServer(FILES), '{{- if .Values.on }}\n¦\n{{- end }}\n');
  expect(labels).toContain('default-deny');
});

test('the files of other tools get nothing, even while they are empty', async () => {
  const editor = await startServer(FILES);
  const names = [
    'values.yaml',
    'values-prod.yaml',
    'Chart.yaml',
    'compose.yaml',
    'docker-compose.dev.yml',
    '.gitlab-ci.yml',
    '.github/workflows/ci.yml',
    'package.json',
  ];
  for (const name of names) expect.soft(await labelsAt(editor, '¦', name), name).toEqual([]);
  expect(await labelsAt(editor, '{"¦"}', 'package.json')).toEqual([]);
  expect(await labelsAt(editor, `${POLICY}  ¦`, 'values.yaml')).toContain('podSelector');
});
