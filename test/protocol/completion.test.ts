import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import type { CompletionItem, CompletionList, TextEdit } from 'vscode-languageserver';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { startServer, type Editor } from '../support/lsp';
import { deployment, namespace, rayCluster, service, webhookConfiguration } from '../support/manifests';
import { analyse } from '../support/workspace';

const FILES = {
  'ray.yaml': rayCluster('demo'),
  'api.yaml': [
    deployment('api', { ports: [{ name: 'http', containerPort: 8443 }] }),
    service('api', [{ port: 443, targetPort: 'http' }]),
    webhookConfiguration('api'),
  ],
  'other.yaml': deployment('tools/other'),
  'namespace.yaml': namespace('ml', { team: 'vision' }),
};

const header = (type: string) => `${type}\nmetadata:\n  name: new\n  namespace: ml\nspec:\n`;
const POLICY = header('apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy');
const SERVICE = header('apiVersion: v1\nkind: Service');
const RAY_POLICY = `${POLICY}  podSelector:\n    matchLabels:\n      ray.io/cluster: demo\n`;
const API_POLICY = `${POLICY}  podSelector: { matchLabels: { app: api } }\n`;

/** @param text A `¦` marks the cursor. */
async function complete(editor: Editor, text: string, name = 'new.yaml') {
  await editor.type(name, text.replace('¦', ''));
  const position = editor.document(name).positionAt(text.indexOf('¦'));
  const params = { textDocument: { uri: editor.uri(name) }, position };
  return (await editor.request<CompletionList | null>('textDocument/completion', params))?.items ?? [];
}

/** The text after choosing an item, with a snippet expanded as editors do. */
async function accept(editor: Editor, text: string, label: string, name = 'new.yaml') {
  const items = await complete(editor, text, name);
  const item: CompletionItem = items.find((each) => each.label === label) ?? expect.fail(`no ${label} at:\n${text}`);
  const { range, newText } = item.textEdit as TextEdit;
  const indent = /^ */.exec(editor.text(name).split('\n')[range.start.line])![0];
  const expanded = newText.replace(/\$\{1:(.*?)\}/, '$1').replaceAll('\n', `\n${indent}`);
  return TextDocument.applyEdits(editor.document(name), [{ range, newText: expanded }]);
}

async function expectLabels(editor: Editor, cases: [text: string, labels: string[]][]) {
  for (const [text, labels] of cases) {
    expect.soft((await complete(editor, text)).map(({ label }) => label).sort(), text).toEqual(labels.toSorted());
  }
}

test('completes labels in block and flow style, whether or not the document parses', async () => {
  const editor = await startServer(FILES);
  const peer = `${API_POLICY}  ingress:\n  - from:\n    - `;
  await expectLabels(editor, [
    [`${POLICY}  podSelector:\n    matchLabels:\n      app: ¦`, ['api']],
    [`${POLICY}  podSelector:\r\n    matchLabels:\r\n      app: a¦ # Note.\r\n  ingress: [\r\n`, ['api']],
    [`${POLICY}  policyTypes: [Ingress\n  podSelector: {matchLabels: {ray.io/node-type: ¦`, ['head', 'worker']],
    [`${POLICY}  podSelector: {matchLabels: {ray.io/node-type: head, ray.io/group: "¦}}`, ['headgroup']],
    [`${SERVICE}  selector:\n    app: ¦\n---\n${POLICY}`, ['api']],
    [`${peer}podSelector: {matchExpressions: [{key: ray.io/node-type, values: [head, ¦]}]}`, ['worker']],
    [`${peer}podSelector:\n        matchExpressions:\n        - values:\n          - ¦\n          key: app`, ['api']],
    [`${peer}podSelector: {matchExpressions: [{operator: ¦`, ['In', 'NotIn', 'Exists', 'DoesNotExist']],
    [`${peer}namespaceSelector:\n        matchLabels:\n          ¦`, ['kubernetes.io/metadata.name', 'team']],
    [
      'apiVersion: apps/v1\nkind: Deployment\nspec:\n  selector:\n    matchLabels:\n      ¦\n' +
        '  template:\n    metadata:\n      labels: {own: label}',
      ['own'],
    ],
  ]);
  const scoped = `${peer}podSelector: {matchLabels: {app: ¦}}\n      namespaceSelector: {}`;
  expect((await complete(editor, scoped)).map(({ label }) => label)).toEqual(expect.arrayContaining(['api', 'other']));
  const keys = await complete(editor, `${RAY_POLICY}      ray¦\n  policyTypes: [Ingress]\n`);
  expect(keys.find(({ label }) => label === 'ray.io/node-type')?.detail).toMatch(/^added by KubeRay/);
  expect(keys.filter(({ label }) => label === 'app' || label === 'ray.io/cluster')).toEqual([]);
});

test('writes what kubectl will read as meant', async () => {
  const editor = await startServer(FILES);
  const labels = `${POLICY}  podSelector:\n    matchLabels:\n      `;
  expect(await accept(editor, `${labels}ray.io/is-ray-node: ¦\n`, 'yes')).toBe(`${labels}ray.io/is-ray-node: "yes"\n`);
  expect(await accept(editor, `${labels}ray.io/c¦\n`, 'ray.io/cluster')).toBe(`${labels}ray.io/cluster: \n`);
  expect(await accept(editor, `${labels}a¦x: api\n`, 'app')).toBe(`${labels}app: api\n`);
  expect(await accept(editor, `${labels}app: "¦"\n`, 'api')).toBe(`${labels}app: "api"\n`);
  const json = '{"apiVersion": "v1", "kind": "Service", "metadata": {"namespace": "ml"},\n"spec": {"selector": {"app":';
  expect(await accept(editor, `${json} ¦}}}`, 'api', 'new.json')).toBe(`${json} "api"}}}`);
});

test('completes namespaces and ports', async () => {
  const editor = await startServer(FILES);
  const webhook = 'apiVersion: admissionregistration.k8s.io/v1\nkind: MutatingWebhookConfiguration\nwebhooks:\n';
  await expectLabels(editor, [
    [`${API_POLICY}  ingress:\n    - ports:\n        - port: ¦`, ['8443', 'http']],
    [`${API_POLICY}  ingress:\n    - ports:\n        - port: ¦\n          protocol: UDP`, []],
    [`${RAY_POLICY}  egress: [{to: [{podSelector: {matchLabels: {app: api}}}], ports: [{port: ¦`, ['8443', 'http']],
    [`${SERVICE}  ports:\n    - targetPort: ¦\n  selector: {app: api}`, ['8443', 'http']],
    [`${webhook}- clientConfig:\n    service: {name: api, namespace: ml, port: ¦}`, ['443']],
  ]);
  const ports = await complete(editor, `${RAY_POLICY}  ingress:\n    - ports: [{port: ¦}]`);
  expect(ports.find(({ label }) => label === '10001')?.detail).toContain('Ray Client');
  for (const text of [
    'apiVersion: v1\nkind: Pod\nmetadata:\n  namespace: ¦',
    `${API_POLICY}  egress:\n  - to:\n    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ¦`,
  ]) {
    const names = (await complete(editor, text)).map(({ label }) => label);
    expect(names).toEqual(expect.arrayContaining(['ml', 'tools', 'kube-system']));
  }
});

test('stays quiet where it has no business', async () => {
  await expectLabels(await startServer(FILES), [
    ['name: ci\nselector:\n  matchLabels:\n    ¦\nnamespace: x', []],
    ['name: ci\n---\n¦', []],
    ['apiVersion: skaffold/v4\nkind: Config\ndeploy:\n  namespace: ¦', []],
    [`${POLICY}  podSelector:\n    matchLabels:\n      # app: ¦`, []],
    ['apiVersion: v1\nkind: ConfigMap\ndata:\n  text: |\n    matchLabels:\n      app: ¦', []],
    [`${API_POLICY}  ¦`, []],
    [`${API_POLICY}  ingress:\n    - from: []\n      ¦`, []],
    [`${SERVICE}  ingress:\n    - ¦`, []],
  ]);
});

test('offers each snippet where it fits, and each expands to a valid policy', async () => {
  const editor = await startServer(FILES);
  const [ingress, egress] = [
    ['allow-job-traffic', 'allow-webhook-port'],
    ['allow-job-traffic', 'allow-dns'],
  ];
  const cases: [string, string[]][] = [
    ['¦', ['default-deny', 'default-deny-egress']],
    [`${API_POLICY}---\n# Next.\nde¦\n`, ['default-deny', 'default-deny-egress']],
    [`${RAY_POLICY}  ingress:\n    - ¦\n`, ingress],
    [`${API_POLICY}  ingress:\n    - from: []\n    al¦\n`, ingress],
    [`${RAY_POLICY}  egress:\n  - to: []\n  - ¦\n`, egress],
    [`${API_POLICY}  egress: [¦]\n`, egress],
  ];
  await expectLabels(editor, cases);
  for (const [text, labels] of cases) {
    for (const label of labels) {
      const expanded = await accept(editor, text, label);
      const found = analyse({ 'new.yaml': expanded }).findings();
      expect(
        found.filter((finding) => /syntax|invalid/.test(finding)),
        expanded,
      ).toEqual([]);
      const { spec } = parseAllDocuments(expanded).at(-1)!.toJS();
      const rule = (spec.ingress ?? spec.egress)?.at(-1);
      expect(label === 'default-deny' ? spec.policyTypes : (rule.ports ?? rule.from ?? rule.to), expanded).not.toEqual(
        [],
      );
    }
  }
});

test('the snippets open the traffic that they name', async () => {
  const editor = await startServer(FILES);
  const withSnippet = async (text: string, label: string) =>
    analyse({ ...FILES, 'new.yaml': await accept(editor, text, label) });
  const [head, workers] = ['ml/RayCluster/demo/head', 'ml/RayCluster/demo/workers'];
  const own = await withSnippet(`${RAY_POLICY}  ingress:\n    - ¦\n`, 'allow-job-traffic');
  expect([own.reach(workers, head, 6379), own.reach('ml/Deployment/api', head, 6379)]).toEqual(['allowed', 'denied']);
  const webhook = await withSnippet(`${API_POLICY}  ingress:\n    - ¦\n`, 'allow-webhook-port');
  expect(webhook.reach('ip:203.0.113.7', 'ml/Deployment/api', 8443)).toBe('allowed');
  const dns = await withSnippet(`${API_POLICY}  egress:\n    - ¦\n`, 'allow-dns');
  expect(dns.reach('ml/Deployment/api', 'pod:kube-system:k8s-app=kube-dns', 53, 'UDP')).toBe('allowed');
});
