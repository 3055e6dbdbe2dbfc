import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { CompletionList, Diagnostic, Hover, ShowMessageParams } from 'vscode-languageserver';
import { labelsAt } from '../support/completion';
import { temporaryFolder } from '../support/folder';
import { launchServer, startServer, type Editor } from '../support/lsp';
import { deployment } from '../support/manifests';
import { isRunning } from '../support/processes';
import { describeYamlServer, startYamlServer } from '../support/yaml-server';

const struct = (properties: object, required: string[] = []) => ({
  type: 'object',
  additionalProperties: false,
  properties,
  required,
});
const list = (items: object) => ({ type: 'array', items });
const TEXT = { type: 'string' };
const LABELS = { type: 'object', additionalProperties: TEXT };
const EXPRESSION = struct({ key: TEXT, operator: TEXT, values: list(TEXT) }, ['key', 'operator']);
const SELECTOR = struct({ matchLabels: LABELS, matchExpressions: list(EXPRESSION) });
const PEER = struct({ ipBlock: struct({ cidr: TEXT, except: list(TEXT) }, ['cidr']) });
const PORT = struct({ port: { type: ['integer', 'string'] }, endPort: { type: 'integer' }, protocol: TEXT });

/** As the schemas that are made from Kubernetes' own: types and keys, but no ranges or formats, and few choices. */
const STRICT = JSON.stringify(
  struct({
    apiVersion: TEXT,
    kind: { enum: ['NetworkPolicy'] },
    metadata: struct({ name: TEXT, labels: LABELS }),
    spec: struct({
      podSelector: SELECTOR,
      policyTypes: list({ enum: ['Ingress', 'Egress'] }),
      ingress: list(struct({ from: list(PEER), ports: list(PORT) })),
    }),
  }),
);

/** As the schemas that are made from a CRD, which leave the root and metadata open. */
const CILIUM_SPEC = {
  ...struct({ endpointSelector: SELECTOR, nodeSelector: SELECTOR, ingress: list({}) }),
  oneOf: [{ required: ['endpointSelector'] }, { required: ['nodeSelector'] }],
};

const FILES = {
  'api.yaml': deployment('api'),
  'strict.schema': STRICT,
  'open.schema': STRICT.replaceAll('"additionalProperties":false,', ''),
  'optional.schema': STRICT.replaceAll('["key","operator"]', '[]'),
  'valueless.schema': STRICT.replaceAll('["key","operator"]', '[]').replaceAll('"values"', '"value"'),
  'keyed.schema': STRICT.replaceAll('["key","operator"]', '["key"]'),
  'cilium.schema': JSON.stringify({ properties: { spec: CILIUM_SPEC } }),
  'anything.schema': '{}',
  'config.schema': readFileSync(path.join(import.meta.dirname, '../../syntaxes/jobnet.schema.json'), 'utf8'),
};
const LISTED = { 'strict.schema': 'listed.yaml', 'cilium.schema': 'cilium.yaml', 'config.schema': '.jobnet.yaml' };

function describeListed() {
  const folder = temporaryFolder(FILES);
  return describeYamlServer(
    Object.fromEntries(Object.entries(LISTED).map(([schema, name]) => [path.join(folder, schema), [name]])),
  );
}

const HEADER = 'apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: p}\n';
const CILIUM = 'apiVersion: cilium.io/v2\nkind: CiliumNetworkPolicy\nmetadata: {name: p}\nspec:\n  ingress: [{}]\n';

const policy = (lines: string) => `${HEADER}spec:\n  podSelector: {}\n  ${lines}\n`;
const selecting = (labels: string) => `${HEADER}spec:\n  podSelector: ${labels}\n`;
const matching = (expression: string) => selecting(`\n    matchExpressions:\n      - ${expression}`);
const withPort = (port: string) => policy(`ingress: [{ports: [${port}]}]`);
const withBlock = (block: string) => policy(`ingress:\n    - from:\n        - ipBlock: ${block}`);
const modeline = (schema: string) => `# yaml-language-server: $schema=${schema}\n`;

const BAD_SYNTAX = policy('ingress: a: b');
const WRONG_KEY = policy('ingres: []');
const WRONG_TYPE = policy('ingress: {}');

/** Each text has one fault, which JobNet finds. */
const CASES: Record<string, [reporter: 'YAML' | 'JobNet', file: string, text: string][]> = {
  'a syntax error': [
    ['YAML', 'a.yaml', BAD_SYNTAX],
    ['YAML', 'a.yaml', BAD_SYNTAX.replaceAll('\n', '\r\n')],
    ['YAML', 'a.yaml', `${policy('')}---\n${policy('ingress: [a').replace('name: p', 'name: q')}`],
    ['JobNet', 'a.yaml', policy('ingress: *nowhere')],
    ['JobNet', 'a.yaml', policy('# yaml-language-server-disable\n  ingress: a: b')],
  ],
  'a repeated key': [['YAML', 'a.yaml', policy('podSelector: {}')]],
  'an unknown key': [
    ['YAML', 'listed.yaml', WRONG_KEY],
    ['YAML', 'listed.yaml', selecting('{app: api}')],
    ['YAML', 'listed.yaml', `${policy('')}ingress: []\n`],
    ['YAML', 'cilium.yaml', `${CILIUM}  endpointSelector: {}\n  egres: []\n`],
    ['YAML', 'a.yaml', modeline('./optional.schema') + WRONG_KEY],
    ['JobNet', 'a.yaml', WRONG_KEY],
    ['JobNet', 'a.yaml', modeline('./open.schema') + WRONG_KEY],
    ['JobNet', 'a.yaml', WRONG_KEY + modeline('./strict.schema')],
  ],
  'a missing key': [
    ['YAML', 'listed.yaml', withBlock('{}')],
    ['YAML', 'listed.yaml', withBlock('\n            except: []')],
    ['YAML', 'listed.yaml', matching('operator: Exists')],
    ['YAML', 'listed.yaml', matching('{ operator: Exists }')],
    ['YAML', 'cilium.yaml', CILIUM],
    ['JobNet', 'a.yaml', matching('operator: Exists')],
    ['JobNet', 'a.yaml', modeline('./optional.schema') + matching('operator: Exists')],
    ['JobNet', 'listed.yaml', policy('').replace('{name: p}', '{labels: {}}')],
  ],
  'a wrong type': [
    ['YAML', 'listed.yaml', WRONG_TYPE],
    ['YAML', 'listed.yaml', policy('ingress: # who may call\r\n    ports: []')],
    ['YAML', 'listed.yaml', selecting('{matchLabels: {version: 1}}')],
    ['YAML', 'listed.yaml', withPort('{port: 80, endPort: "90"}')],
    ['YAML', 'listed.yaml', withPort('80')],
    ['YAML', 'listed.yaml', withPort('{port: {number: 80}}')],
    ['YAML', 'listed.yaml', matching('{key: a, operator: In, values: [{b: c}]}')],
    ['YAML', 'listed.yaml', withBlock('\n            cidr:')],
    ['YAML', 'a.yaml', modeline('./open.schema') + WRONG_TYPE],
    ['JobNet', 'a.yaml', WRONG_TYPE],
    ['JobNet', 'listed.yaml', modeline('./anything.schema') + WRONG_TYPE],
    ['JobNet', 'listed.yaml', selecting('{matchLabels: {enabled: yes}}')],
    ['JobNet', 'cilium.yaml', `${CILIUM}  endpointSelector: {}\n`.replace('p}', 'p, labels: {version: 1}}')],
  ],
  'a wrong value': [
    ['YAML', 'listed.yaml', policy('policyTypes: [ingress]')],
    ['YAML', 'listed.yaml', policy('').replace('NetworkPolicy', 'Networkpolicy')],
    ['JobNet', 'a.yaml', policy('policyTypes: [ingress]')],
    ['JobNet', 'listed.yaml', withPort('{port: 80, protocol: tcp}')],
    ['JobNet', 'listed.yaml', withPort('{port: 70000}')],
    ['JobNet', 'listed.yaml', selecting('{matchLabels: {app: "not valid"}}')],
  ],
};

/** A fault that both servers find. Once JobNet leaves it out, it has heard from the YAML server. */
const LAST_DOCUMENT = '---\napiVersion: v1\nkind: Namespace\nmetadata: {name: n1, name: n1}\n';

const isAlarm = ({ severity }: Diagnostic) => severity! <= 2;
const listMessages = (diagnostics: Diagnostic[]) => diagnostics.filter(isAlarm).map(({ message }) => message);

async function listOwn(editor: Editor, name: string) {
  await editor.codeActions(name, '', ['refactor']);
  return editor.diagnostics.get(editor.uri(name)) ?? [];
}

/** JobNet's messages about a text once it has heard from the YAML server. It leaves the file open. */
async function listSifted(editor: Editor, name: string, text: string) {
  await editor.close(name);
  await editor.type(name, text + LAST_DOCUMENT);
  const lastLine = editor.document(name).lineCount - 2;
  const listLines = async () => (await listOwn(editor, name)).map(({ range }) => range.start.line);
  await expect.poll(listLines, { timeout: 30_000 }).not.toContain(lastLine);
  return listMessages(await listOwn(editor, name));
}

async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test.each(Object.entries(CASES))(
  '%s is reported by exactly one of the two servers',
  async (_, cases) => {
    const [alone, editor] = await Promise.all([
      startServer(FILES),
      startServer(FILES, { yamlServer: describeListed() }),
    ]);
    const yamlServer = await startYamlServer(editor, describeListed());
    for (const [reporter, name, text] of cases) {
      await alone.type(name, text + LAST_DOCUMENT);
      const all = listMessages(await listOwn(alone, name));
      const own = await listSifted(editor, name, text);
      const lineCount = text.split('\n').length;
      const others = (await yamlServer.diagnostics(name)).filter(({ range }) => range.start.line < lineCount);
      const reports = { JobNet: own, YAML: listMessages(others) };
      const reporters = Object.entries(reports).flatMap(([server, { length }]) => (length > 0 ? server : []));
      expect.soft(all, text).toHaveLength(2);
      expect.soft(reporters, `${name}:\n${text}${JSON.stringify(reports)}`).toEqual([reporter]);
      await Promise.all([alone.close(name), editor.close(name)]);
    }
  },
  120_000,
);

test('an open quote is reported once, and what it hides from the YAML server is not lost', async () => {
  const editor = await startServer(FILES, { yamlServer: describeYamlServer() });
  await editor.type('a.yaml', policy('ingress: "open') + LAST_DOCUMENT);
  await expect
    .poll(async () => listMessages(await listOwn(editor, 'a.yaml')), { timeout: 30_000 })
    .toEqual([expect.stringContaining('written twice')]);
});

test('another fault at the same place stays', async () => {
  const editor = await startServer(FILES, { yamlServer: describeListed() });
  const listLeft = (schema: string, expression: string) =>
    listSifted(editor, 'a.yaml', modeline(schema) + matching(expression));
  expect(await listLeft('./keyed.schema', 'values: [a]')).toEqual([
    expect.stringContaining('operator: it is required'),
  ]);
  expect(await listLeft('./open.schema', 'colour: a\n        key: a')).toEqual([
    expect.stringContaining('colour: there is no such field'),
  ]);
  expect(await listLeft('./valueless.schema', 'values: [a]\n        key: a')).toEqual([
    expect.stringContaining('operator: it is required'),
  ]);
});

test('each fault of .jobnet.yaml is left to a server that has its schema', async () => {
  const [alone, editor] = await Promise.all([startServer(FILES), startServer(FILES, { yamlServer: describeListed() })]);
  const texts = [
    'exclude: a: b',
    'exclude: []\nexclude: []',
    'cluster: {dsn: openshift}',
    'cluster: {dns: opnshift}',
    'exclude: docs',
    'exclude: {a: b}',
    'rules: {dns-blokced: off}',
  ];
  for (const text of texts) {
    for (const each of [alone, editor]) await each.type('.jobnet.yaml', text);
    expect(listMessages(await listOwn(alone, '.jobnet.yaml')), text).toHaveLength(1);
    await expect.poll(() => listOwn(editor, '.jobnet.yaml'), { timeout: 30_000, message: text }).toEqual([]);
    for (const each of [alone, editor]) await each.close('.jobnet.yaml');
  }
}, 120_000);

test('a schema counts only if it can be downloaded', async () => {
  const address = await serve(({ url }, response) => response.writeHead(url === '/a' ? 200 : 404).end(STRICT));
  const editor = await startServer(FILES, { yamlServer: describeYamlServer({ [`${address}/a`]: ['a.yaml'] }) });
  expect(await listSifted(editor, 'a.yaml', WRONG_KEY)).toEqual([]);
  await editor.close('a.yaml');
  expect(await listSifted(editor, 'b.yaml', modeline(`${address}/b`) + WRONG_KEY)).toHaveLength(1);
});

test('a download that never ends holds nothing back', async () => {
  const address = await serve(() => {});
  const editor = await startServer(FILES, { yamlServer: describeListed() });
  expect(await labelsAt(editor, `${modeline(address)}${WRONG_KEY}  ¦`)).toContain('policyTypes');
  await editor.problems('new.yaml').toEqual(['invalid-manifest']);
});

test('each key, value and kind is offered by exactly one of the two', async () => {
  const editor = await startServer(FILES, { yamlServer: describeListed() });
  const yamlServer = await startYamlServer(editor, describeListed());
  await listSifted(editor, 'listed.yaml', WRONG_KEY);
  const cases = [
    ['JobNet', 'ingress', 'a.yaml', policy('¦')],
    ['YAML', 'ingress', 'listed.yaml', policy('¦')],
    ['YAML', 'ingress', 'a.yaml', modeline('./open.schema') + policy('¦')],
    ['JobNet', 'ingress', 'listed.yaml', modeline('./anything.schema') + policy('¦')],
    ['JobNet', 'egress', 'listed.yaml', policy('¦')],
    ['YAML', 'Egress', 'listed.yaml', policy('policyTypes:\n    - ¦')],
    ['JobNet', 'TCP', 'listed.yaml', policy('ingress:\n    - ports:\n        - protocol: ¦')],
    ['YAML', 'NetworkPolicy', 'listed.yaml', 'kind: ¦'],
    ['JobNet', 'CiliumNetworkPolicy', 'listed.yaml', 'kind: ¦'],
    ['JobNet', 'app', 'listed.yaml', selecting('\n    matchLabels:\n      ¦').replace('p}', 'p, namespace: ml}')],
    ['YAML', 'rules', '.jobnet.yaml', 'ru¦'],
  ];
  for (const [offerer, label, name, text] of cases) {
    const own = await labelsAt(editor, text, name);
    const place = editor.at(name, text.replace('¦', '|'));
    const { items } = await yamlServer.request<CompletionList>('textDocument/completion', name, place);
    const others = items.map((item) => item.label);
    expect.soft(offerer === 'JobNet' ? own : others, text).toContain(label);
    expect.soft(own.filter((each) => others.includes(each))).toEqual([]);
  }
}, 120_000);

test('the help of a setting is shown by exactly one of the two', async () => {
  const editor = await startServer(FILES, { yamlServer: describeListed() });
  const yamlServer = await startYamlServer(editor, describeListed());
  await listSifted(editor, 'listed.yaml', WRONG_KEY);
  for (const heading of ['', modeline('./anything.schema')]) {
    await editor.type('.jobnet.yaml', `${heading}exclude: []\ncluster: {}\nrules: {}\n`);
    for (const key of ['ex|clude', 'clu|ster', 'ru|les']) {
      const place = editor.at('.jobnet.yaml', key);
      const own = await editor.request<Hover | null>('textDocument/hover', place);
      const other = await yamlServer.request<Hover | null>('textDocument/hover', '.jobnet.yaml', place);
      const [shown, silent] = heading ? [own, other] : [other, own];
      expect(shown?.contents).toMatchObject({ value: expect.stringMatching(/\w+ \w+ \w+/) });
      expect(JSON.stringify(silent)).not.toMatch(/\w+ \w+ \w+/);
    }
  }
});

test('a file that is not open keeps its findings, and one that is keeps its fixes', async () => {
  const editor = await startServer({ ...FILES, 'listed.yaml': WRONG_KEY }, { yamlServer: describeListed() });
  await editor.problems('listed.yaml').toEqual(['invalid-manifest']);
  await editor.type('listed.yaml');
  await editor.problems('listed.yaml').toEqual([]);
  const actions = await editor.codeActions('listed.yaml', 'ingres', ['quickfix']);
  expect(actions.map(({ title }) => title)).toContainEqual(expect.stringContaining('Rename to ingress'));
  await editor.close('listed.yaml');
  await editor.problems('listed.yaml').toEqual(['invalid-manifest']);
});

test('a file that is open in another language keeps its findings', async () => {
  const editor = await startServer({ 'a.yaml': BAD_SYNTAX }, { yamlServer: describeListed() });
  const textDocument = { uri: editor.uri('a.yaml'), languageId: 'helm', version: 1, text: BAD_SYNTAX };
  await editor.connection.sendNotification('textDocument/didOpen', { textDocument });
  await listSifted(editor, 'b.yaml', '');
  expect(await listOwn(editor, 'a.yaml')).toMatchObject([{ code: 'yaml-syntax' }]);
});

/** Starts JobNet with a faulty file open, and collects what it tells the user. */
async function startWatched(options: object) {
  const editor = launchServer({ 'a.yaml': BAD_SYNTAX });
  const warnings: string[] = [];
  editor.connection.onNotification('window/showMessage', ({ message }: ShowMessageParams) => warnings.push(message));
  await editor.initialize({ trusted: true, ...options });
  await editor.type('a.yaml');
  return {
    editor,
    expectWarning: (cause: string) => expect.poll(() => warnings).toEqual([expect.stringContaining(cause)]),
  };
}

test.each([
  ['ENOENT', { yamlServer: { command: [path.join(import.meta.dirname, 'absent')] } }],
  ['ended with status 3', { yamlServer: { command: [process.execPath, '-e', 'process.exit(3)'] } }],
  ['must be a list', { yamlServer: { command: 'yaml-language-server --stdio' } }],
  ['needs "trusted"', { yamlServer: describeYamlServer(), trusted: false }],
  ['needs "trusted"', { yamlServer: describeYamlServer(), trusted: 'false' }],
])('a YAML server that does not run is named once, and nothing is lost: %s', async (cause, options) => {
  const { editor, expectWarning } = await startWatched(options);
  expect(await labelsAt(editor, policy('¦'))).toContain('ingress');
  await editor.problems('a.yaml').toEqual(['yaml-syntax']);
  await expectWarning(cause);
});

/** As `startWatched`, once the YAML server has reported the fault. */
async function startWithProcessId() {
  const yamlServer = describeYamlServer();
  const [program, ...args] = yamlServer.command;
  const idFile = path.join(temporaryFolder({}), 'id');
  const script = `import fs from 'node:fs'; fs.writeFileSync(${JSON.stringify(idFile)}, String(process.pid))`;
  const command = [program, '--import', `data:text/javascript,${encodeURIComponent(script)}`, ...args];
  const started = await startWatched({ yamlServer: { ...yamlServer, command } });
  await expect.poll(() => listOwn(started.editor, 'a.yaml'), { timeout: 30_000 }).toEqual([]);
  return { ...started, id: Number(readFileSync(idFile, 'utf8')) };
}

test('findings return when the YAML server ends', async () => {
  const { editor, expectWarning, id } = await startWithProcessId();
  process.kill(id);
  await editor.problems('a.yaml').toEqual(['yaml-syntax']);
  await expectWarning('SIGTERM');
});

test.each(['shutdown', 'SIGKILL'])('the YAML server ends with JobNet: %s', async (ending) => {
  const { editor, id } = await startWithProcessId();
  if (ending === 'shutdown') await editor.connection.sendRequest('shutdown');
  else editor.server.kill('SIGKILL');
  await expect.poll(() => isRunning(id), { timeout: 30_000 }).toBe(false);
});
