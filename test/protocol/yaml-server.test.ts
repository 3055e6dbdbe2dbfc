import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import type { Diagnostic } from 'vscode-languageserver';
import { startServer, type Editor } from '../support/lsp';
import { startYamlServer } from '../support/yaml-server';

const struct = (properties: object) => ({ type: 'object', additionalProperties: false, properties });
const list = (items: object) => ({ type: 'array', items });
const TEXT = { type: 'string' };
const LABELS = { type: 'object', additionalProperties: TEXT };
const SELECTOR = struct({ matchLabels: LABELS });
const PORT = struct({ port: { type: ['integer', 'string'] }, endPort: { type: 'integer' }, protocol: TEXT });

/** As the schemas that are made from Kubernetes' own: types and keys, and no ranges, formats or choices. */
const POLICY_SCHEMA = JSON.stringify(
  struct({
    apiVersion: TEXT,
    kind: TEXT,
    metadata: struct({ name: TEXT, labels: LABELS }),
    spec: struct({ podSelector: SELECTOR, ingress: list(struct({ ports: list(PORT) })) }),
  }),
);

const SCHEMAS = {
  'networkpolicy-strict.schema': POLICY_SCHEMA,
  'networkpolicy.schema': POLICY_SCHEMA.replaceAll('"additionalProperties":false,', ''),
  'cilium.schema': JSON.stringify({ properties: { spec: struct({ endpointSelector: SELECTOR, ingress: list({}) }) } }),
  'anything.schema': '{}',
  'node_modules/jobnet.schema.json': readFileSync(
    path.join(import.meta.dirname, '../../syntaxes/jobnet.schema.json'),
    'utf8',
  ),
};
const LISTED = {
  'networkpolicy-strict.schema': ['listed*.yaml', 'kustomization.yaml'],
  'cilium.schema': ['cilium.yaml'],
};

const HEADER = 'apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: p}\n';
const CILIUM = 'apiVersion: cilium.io/v2\nkind: CiliumNetworkPolicy\nspec:\n  ingress: [{}]\n  endpointSelector: {}\n';

const policy = (lines: string) => `${HEADER}spec:\n  podSelector: {}\n  ${lines}\n`;
const selecting = (labels: string) => `${HEADER}spec:\n  podSelector: ${labels}\n`;
const withPort = (port: string) => policy(`ingress: [{ports: [${port}]}]`);
const modeline = (schema: string) => `# yaml-language-server: $schema=${schema}\n`;

const WRONG_KEY = policy('ingres: []');
const WRONG_TYPE = policy('ingress: {}');

/** Each text has one fault. */
const CASES: [reporter: 'YAML' | 'JobNet', file: string, text: string][] = [
  ['YAML', 'a.yaml', policy('ingress: a: b')],
  ['YAML', 'a.yaml', `${policy('')}---\n${policy('ingress: "open').replace('name: p', 'name: q')}`],
  ['YAML', 'a.yaml', policy('podSelector: {}')],
  ['YAML', 'a.yaml', policy('ingress: a: b').replaceAll('\n', '\r\n')],
  ['JobNet', 'a.yaml', policy('ingress: *nowhere')],
  ['JobNet', 'a.yaml', policy('# yaml-language-server-disable\n  ingress: a: b')],
  ['JobNet', 'a.yaml', WRONG_KEY],
  ['JobNet', 'a.yaml', WRONG_TYPE],

  ['YAML', 'listed.yaml', WRONG_KEY],
  ['YAML', 'listed.yaml', WRONG_TYPE],
  ['YAML', 'listed.yaml', selecting('{app: api}')],
  ['YAML', 'listed.yaml', selecting('{matchLabels: {version: 1}}')],
  ['YAML', 'listed.yaml', `${policy('')}ingress: []\n`],
  ['YAML', 'listed.yaml', withPort('{port: 80, endPort: "90"}')],
  ['JobNet', 'listed.yaml', selecting('{matchLabels: {enabled: yes}}')],
  ['JobNet', 'listed.yaml', selecting('{matchLabels: {app: "not valid"}}')],
  ['JobNet', 'listed.yaml', withPort('{port: 70000}')],
  ['JobNet', 'listed.yaml', withPort('{port: "80"}')],
  ['JobNet', 'listed.yaml', withPort('{port: 80, protocol: tcp}')],
  ['JobNet', 'listed.yaml', modeline('./anything.schema') + WRONG_TYPE],
  ['JobNet', 'listed.yaml', `${modeline('./anything.schema')}---\n${WRONG_TYPE}`],

  ['YAML', 'cilium.yaml', `${CILIUM}  egres: []\nmetadata: {name: p}\n`],
  ['JobNet', 'cilium.yaml', `${CILIUM}metadata: {name: p, labels: {version: 1}}\n`],

  ['YAML', 'a.yaml', modeline('./networkpolicy.schema') + WRONG_TYPE],
  ['JobNet', 'a.yaml', modeline('./networkpolicy.schema') + WRONG_KEY],
  ['YAML', 'a.yaml', modeline('./networkpolicy-strict.schema') + WRONG_KEY],
  ['YAML', 'a.yaml', `${modeline('./networkpolicy-strict.schema')}---\n${WRONG_KEY}`],
  ['YAML', 'a.yaml', `---\n${modeline('./networkpolicy-strict.schema')}${WRONG_KEY}`],
  ['JobNet', 'a.yaml', WRONG_KEY + modeline('./networkpolicy-strict.schema')],
  [
    'JobNet',
    'a.yaml',
    `${modeline('./networkpolicy.schema')}${policy('')}---\n${WRONG_TYPE.replace('name: p', 'name: q')}`,
  ],

  ['YAML', '.jobnet.yaml', 'exclude: a: b\n'],
  ['JobNet', '.jobnet.yaml', 'cluster: {dsn: openshift}\n'],
  ...['cluster: {dsn: openshift}', 'cluster: {dns: opnshift}', 'exclude: docs', 'rules: {dns-blokced: off}'].map(
    (text): (typeof CASES)[number] => [
      'YAML',
      '.jobnet.yaml',
      `${modeline('./node_modules/jobnet.schema.json')}${text}\n`,
    ],
  ),
];

const OPTIONS = { yamlServer: { schemaFiles: Object.values(LISTED).flat() } };

const isAlarm = ({ severity }: Diagnostic) => severity! <= 2;

async function listErrors(editor: Editor, name: string) {
  await editor.codeActions(name, '', ['refactor']);
  return (editor.diagnostics.get(editor.uri(name)) ?? []).filter(isAlarm);
}

test('each fault is reported by one of the two servers', async () => {
  const editor = await startServer(SCHEMAS, OPTIONS);
  const yamlServer = await startYamlServer(editor, LISTED);
  for (const [reporter, name, text] of CASES) {
    await editor.type(name, text);
    const reports = {
      JobNet: await listErrors(editor, name),
      YAML: (await yamlServer.diagnostics(name)).filter(isAlarm),
    };
    const reporters = Object.entries(reports).flatMap(([server, { length }]) => (length > 0 ? server : []));
    expect.soft(reporters, `${name}:\n${text}${JSON.stringify(reports)}`).toEqual([reporter]);
    await editor.close(name);
  }
}, 120_000);

test('a file that is not open keeps its findings, since the YAML server does not see it', async () => {
  const editor = await startServer({ 'listed.yaml': WRONG_KEY }, OPTIONS);
  await editor.problems('listed.yaml').toEqual(['invalid-manifest']);
  await editor.type('listed.yaml');
  await editor.problems('listed.yaml').toEqual([]);
  const actions = await editor.codeActions('listed.yaml', 'ingres', ['quickfix']);
  expect(actions.map(({ title }) => title)).toContainEqual(expect.stringContaining('Rename to ingress'));
  await editor.close('listed.yaml');
  await editor.problems('listed.yaml').toEqual(['invalid-manifest']);
});

test('so does a file that is open in another language', async () => {
  const text = policy('ingress: a: b');
  const editor = await startServer({ 'a.yaml': text }, { yamlServer: true });
  const textDocument = { uri: editor.uri('a.yaml'), languageId: 'helm', version: 1, text };
  await editor.connection.sendNotification('textDocument/didOpen', { textDocument });
  expect(await listErrors(editor, 'a.yaml')).toMatchObject([{ code: 'yaml-syntax' }]);
});

test('so does a patch inside a kustomization, which is only a text to a schema', async () => {
  const kustomization = `resources: [policy.yaml]\npatches:\n- patch: |\n${WRONG_KEY.replace(/^(?=.)/gm, '    ')}`;
  const editor = await startServer({ 'kustomization.yaml': kustomization, 'policy.yaml': policy('') }, OPTIONS);
  await editor.type('kustomization.yaml');
  expect(await listErrors(editor, 'kustomization.yaml')).toMatchObject([{ code: 'invalid-manifest' }]);
});
