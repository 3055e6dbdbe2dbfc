/** Every editor feature, on one policy that is written in each dialect. */
import { describe, expect, test } from 'vitest';
import type {
  CodeLens,
  CompletionList,
  Hover,
  Location,
  MarkupContent,
  TextEdit,
  WorkspaceEdit,
} from 'vscode-languageserver';
import type { Preview } from '../../server/src/features/preview/view';
import { PREVIEW_REQUEST } from '../../server/src/lsp/preview-protocol';
import { startServer, type Editor } from '../support/lsp';
import { deployment, namespace, object, service } from '../support/manifests';

const header = (apiVersion: string, kind: string) =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: p, namespace: ml}\n`;
const CILIUM = header('cilium.io/v2', 'CiliumNetworkPolicy');
const CALICO = header('projectcalico.org/v3', 'NetworkPolicy');

const POLICIES = {
  cilium: `${CILIUM}specs:
  - endpointSelector: {matchLabels: {"k8s:app": api}}
    ingress:
      - fromEndpoints:
          - matchLabels:
              any:app: web
              k8s:io.cilium.k8s.namespace.labels.team: vision
        toPorts: [{ports: [{port: "8080", protocol: TCP}]}]
  - endpointSelector: {matchLabels: {app: api}}
    egress:
      - toServices: [{k8sService: {serviceName: web, namespace: ml}}]
`,
  calico: `${CALICO}spec:
  selector: app == 'api'
  ingress:
    - action: Allow
      protocol: TCP
      source:
        selector: app == 'web' || (app in {'web', "gone"} && has(canary))
        namespaceSelector: "team == 'vision' || team == 'speech'"
      destination: {ports: [8080]}
  egress:
    - action: Allow
      destination: {services: {name: web, namespace: ml}}
`,
};

const FILES = {
  'api.yaml': deployment('api', { ports: [{ name: 'http', containerPort: 8080 }] }),
  'web.yaml': deployment('web'),
  'service.yaml': service('web', [{ port: 80 }]),
  'namespace.yaml': namespace('ml', { team: 'vision' }),
};

async function hover(editor: Editor, text: string) {
  const result = await editor.request<Hover | null>('textDocument/hover', editor.at('p.yaml', text));
  return (result?.contents as MarkupContent | undefined)?.value;
}

/** Each place as its file and the text that it marks. */
async function places(editor: Editor, method: string, name: string, text: string) {
  const params = { ...editor.at(name, text), context: { includeDeclaration: false } };
  return (await editor.request<Location[]>(`textDocument/${method}`, params)).map(({ uri, range }) => {
    const file = uri.slice(editor.uri('').length + 1);
    return `${file} ${editor.document(file).getText(range)}`;
  });
}

async function rename(editor: Editor, name: string, text: string, newName: string) {
  await editor.apply(await editor.request<WorkspaceEdit>('textDocument/rename', { ...editor.at(name, text), newName }));
}

/** The cursor's line after each suggestion is accepted. A `¦` marks the cursor. */
async function complete(editor: Editor, text: string) {
  await editor.type('new.yaml', text.replace('¦', ''));
  const position = editor.document('new.yaml').positionAt(text.indexOf('¦'));
  const params = { textDocument: { uri: editor.uri('new.yaml') }, position };
  const { items = [] } = (await editor.request<CompletionList | null>('textDocument/completion', params)) ?? {};
  const line = editor.text('new.yaml').split('\n')[position.line];
  return items
    .map(({ textEdit }) => textEdit as TextEdit)
    .map(({ range, newText }) =>
      (line.slice(0, range.start.character) + newText + line.slice(range.end.character)).trim(),
    );
}

describe.each([
  {
    dialect: 'cilium',
    peer: 'any:app: w|eb',
    team: 'labels.te|am',
    rule: '- |fromEndpoints',
    named: 'serviceName: w|eb',
    uses: 1,
  },
  { dialect: 'calico', peer: "app == 'w|eb'", team: '"te|am', rule: 'action: Al|low', named: 'name: w|eb', uses: 2 },
] as const)('$dialect', ({ dialect, peer, team, rule, named, uses }) => {
  const written = POLICIES[dialect];
  const start = () => startServer({ ...FILES, 'p.yaml': written });

  test('hover tells pods from namespaces, and explains rules and ports', async () => {
    const editor = await start();
    expect(await hover(editor, peer)).toMatch(/^\*\*Selects 1 pod group\*\*[^]*ml\/Deployment\/web/);
    expect(await hover(editor, peer)).not.toContain('empty selector');
    expect(await hover(editor, team)).toMatch(/^\*\*Selects 1 namespace\*\*[^]*team: vision/);
    expect(await hover(editor, '80|80')).toContain('named `http`');
    expect(await hover(editor, rule)).toMatch(/^Allows connections .*app=web.*team=vision.*port 8080/);
  });

  test('definition and references lead between labels and the words that name them', async () => {
    const editor = await start();
    expect(await places(editor, 'definition', 'p.yaml', peer)).toEqual(['web.yaml app']);
    expect(await places(editor, 'definition', 'p.yaml', team)).toEqual(['namespace.yaml team']);
    expect(await places(editor, 'definition', 'p.yaml', named)).toEqual(['service.yaml web']);
    expect(await places(editor, 'references', 'namespace.yaml', 'te|am')).toEqual(Array(uses).fill('p.yaml team'));
    const references = await places(editor, 'references', 'web.yaml', ' labels:\n        app: w|eb');
    expect(references.filter((each) => each.startsWith('p.yaml'))).toEqual(Array(uses).fill('p.yaml app'));
  });

  test('rename changes exactly the pieces of a value and of a key', async () => {
    const editor = await start();
    await rename(editor, 'p.yaml', peer, 'shop');
    const renamed = written.replace('app: web', 'app: shop').replaceAll("'web'", "'shop'");
    expect(editor.text('p.yaml')).toBe(renamed);
    expect(editor.text('service.yaml')).toContain('app: shop');
    await rename(editor, 'namespace.yaml', 'te|am', 'example.com/unit');
    expect(editor.text('p.yaml')).toBe(renamed.replace(/\bteam\b/g, 'example.com/unit'));
  });

  test('one lens counts the pods, and the preview draws the peer', async () => {
    const editor = await start();
    const lenses = await editor.request<CodeLens[]>('textDocument/codeLens', {
      textDocument: { uri: editor.uri('p.yaml') },
    });
    expect(lenses.map(({ command }) => command?.title)).toEqual(['selects 1 pod group']);
    const cursor = { uri: editor.uri('p.yaml'), position: editor.at('p.yaml', 'ingress').position };
    const { graph } = await editor.request<Preview>(PREVIEW_REQUEST, { cursor, variant: 'written' });
    expect(graph.edges.map(({ title }) => title)).toEqual(expect.arrayContaining(['web → api', 'api → web']));
  });
});

describe('rename', () => {
  const start = (policy: string, more: object = {}) => startServer({ ...FILES, ...more, 'p.yaml': policy });

  test.each([
    `selector: 'app == ''web'' || !(app != ''web'')'`,
    String.raw`selector: "app == \"web\" || app in {\"web\"}"`,
    `selector: >-\n    app == 'web' ||\n    app in {'web'}`,
    `selector: all()\n  ingress: [{action: Deny, source: {notSelector: "app == 'web'"}}]`,
    `selector: all()\n  types: [Egress]\n  ingress: [{action: Allow, source: {selector: "app == 'web'"}}]`,
  ])('keeps the quotes and the lines of %s', async (spec) => {
    const policy = `${CALICO}spec:\n  ${spec}\n`;
    const editor = await start(policy);
    await rename(editor, 'p.yaml', 'w|eb', 'shop');
    expect(editor.text('p.yaml')).toBe(policy.replaceAll('web', 'shop'));
    expect(editor.text('web.yaml')).toContain('app: shop');
  });

  const set = object('projectcalico.org/v3', 'NetworkSet', 'office', { spec: { nets: ['203.0.113.0/24'] } });
  const labelledSet = { ...set, metadata: { ...set.metadata, labels: { app: 'web' } } };

  test.each([
    [
      'a test of a part of the value',
      `${CALICO}spec:\n  selector: app starts with 'we'\n`,
      {},
      'would change what NetworkPolicy "p" selects',
    ],
    [
      'a network set with the same label',
      POLICIES.calico,
      { 'set.yaml': labelledSet },
      'would change what NetworkPolicy "p" selects',
    ],
    [
      'a rule that only logs',
      `${CALICO}spec:\n  ingress: [{action: Log, source: {selector: "app == 'web'"}}]\n`,
      {},
      'does not follow',
    ],
    ['a selector that does not parse', `${CALICO}spec:\n  selector: app == 'web' &&\n`, {}, 'does not follow'],
    ['a staged policy', POLICIES.calico.replace('NetworkPolicy', 'StagedNetworkPolicy'), {}, 'does not follow'],
    [
      'a host policy',
      `${header('cilium.io/v2', 'CiliumClusterwideNetworkPolicy')}spec:\n  nodeSelector: {}\n  ingress: [{fromEndpoints: [{matchLabels: {"k8s:app": web}}]}]\n`,
      {},
      'does not follow',
    ],
  ])('is refused for %s', async (_, policy, more, reason) => {
    const editor = await start(policy, more);
    await expect(rename(editor, 'web.yaml', 'app: w|eb', 'shop')).rejects.toThrow(reason);
  });

  test('is refused for the name of a namespace', async () => {
    const editor = await start(
      `${CILIUM}spec:\n  endpointSelector: {}\n  ingress: [{fromEndpoints: [{matchLabels: {io.kubernetes.pod.namespace: ml}}]}]\n`,
    );
    await expect(rename(editor, 'p.yaml', 'pod.namespace: m|l', 'lab')).rejects.toThrow('The API server sets');
  });
});

test('definition leads from a policy to its tier', async () => {
  const tier = object('projectcalico.org/v3', 'Tier', 'security', { spec: { order: 100 } });
  const editor = await startServer({ 'tier.yaml': tier, 'p.yaml': `${CALICO}spec:\n  tier: security\n` });
  expect(await places(editor, 'definition', 'p.yaml', 'tier: se|curity')).toEqual(['tier.yaml security']);
});

test("completion in Cilium's selectors and ports", async () => {
  const editor = await startServer({ ...FILES, 'other.yaml': deployment('tools/other') });
  const rule = `${CILIUM}spec:\n  endpointSelector: {matchLabels: {app: api}}\n  ingress:\n    - `;
  const peer = (lines: string) =>
    complete(editor, `${rule}fromEndpoints:\n        - matchLabels:\n            ${lines}\n`);
  expect(await peer('¦')).toEqual(['app:', 'io.kubernetes.pod.namespace:', 'io.cilium.k8s.policy.serviceaccount:']);
  expect(await peer('k8s:a¦')).toContain('k8s:app:');
  expect(await peer('k8s:app: ¦')).toEqual(['k8s:app: api', 'k8s:app: web']);
  expect(await peer('io.kubernetes.pod.namespace: tools\n            app: ¦')).toContain('app: other');
  expect(await peer('io.kubernetes.pod.namespace: ¦')).toContain('io.kubernetes.pod.namespace: tools');
  expect(await peer('io.cilium.k8s.namespace.labels.¦')).toContain('io.cilium.k8s.namespace.labels.team:');
  expect(await peer('io.cilium.k8s.policy.serviceaccount: ¦')).toEqual([
    'io.cilium.k8s.policy.serviceaccount: default',
  ]);
  expect(await complete(editor, `${rule}toPorts:\n        - ports:\n            - port: ¦\n`)).toEqual([
    '- port: "8080"',
    '- port: http',
  ]);
});

test("completion in Calico's selectors and ports", async () => {
  const editor = await startServer({ ...FILES, 'other.yaml': deployment('tools/other') });
  const spec = (text: string) => complete(editor, `${CALICO}spec:\n  ${text}\n`);
  const rule = (text: string) =>
    spec(`selector: app == 'api'\n  ingress:\n    - action: Allow\n      protocol: TCP\n      ${text}`);
  expect(await spec('selector: ¦')).toEqual([
    'selector: app',
    'selector: pod-template-hash',
    'selector: projectcalico.org/namespace',
    'selector: projectcalico.org/serviceaccount',
  ]);
  expect(await spec('selector: app == ¦')).toEqual(["selector: app == 'api'", "selector: app == 'web'"]);
  expect(await spec(`selector: "app in {'api', 'w¦'}"`)).toContain(`selector: "app in {'api', 'web'}"`);
  expect(await spec(`selector: "a¦ == 'api'"`)).toContain(`selector: "app == 'api'"`);
  expect(await spec("selector: app == 'api' && has(¦")).toContain("selector: app == 'api' && has(app");
  expect(await spec("selector: app == 'api' ¦")).toEqual([]);
  expect(await rule('source:\n        namespaceSelector: team == ¦')).toEqual(["namespaceSelector: team == 'vision'"]);
  const elsewhere = "source:\n        namespaceSelector: projectcalico.org/name == 'tools'\n        selector: app == ¦";
  expect(await rule(elsewhere)).toContain("selector: app == 'other'");
  expect(await rule('destination:\n        ports: [¦]')).toEqual(['ports: [8080]', 'ports: [http]']);
  expect(await rule('destination:\n        ports:\n          - ¦')).toEqual(['- 8080', '- http']);
});

test('completion in a Calico selector of several lines', async () => {
  const editor = await startServer({ ...FILES, 'other.yaml': deployment('tools/other') });
  const spec = (text: string) => complete(editor, `${CALICO}spec:\n  ${text}\n  types: [Ingress]\n`);
  expect(await spec('selector: >-\n    app == ¦')).toEqual(["app == 'api'", "app == 'web'"]);
  expect(await spec("selector: | # Both.\r\n    app == 'api' ||\r\n\r\n    has(a¦)")).toContain('has(app)');
  expect(await spec("selector: >\n    app in {'api',\n      'w¦'}")).toContain("'web'}");
  expect(await spec('selector: >-\n  {{- if .Values.web }}\n    app == ¦\n  {{- end }}')).toContain("app == 'web'");
  expect(await spec("selector: >-\n    app == 'api'\n    ¦")).toEqual([]);
  const source = "namespaceSelector: >-\n          projectcalico.org/name == 'tools'\n        selector: app == ¦";
  expect(await spec(`ingress:\n    - action: Allow\n      source:\n        ${source}`)).toContain(
    "selector: app == 'other'",
  );
});

test('the preview frames a choice of namespaces, and takes a port of every protocol as one', async () => {
  const dns =
    '{toEndpoints: [{matchLabels: {io.kubernetes.pod.namespace: kube-system, k8s-app: kube-dns}}], toPorts: [{ports: [{port: "53"}]}]}';
  const source = `{selector: "role == 'a' || role == 'b'", namespaceSelector: "team == 'x' || team == 'y'"}`;
  const editor = await startServer({
    'api.yaml': deployment('api'),
    'dns.yaml': `${CILIUM}spec: {endpointSelector: {}, egress: [${dns}]}\n`,
    'p.yaml': `${CALICO}spec: {ingress: [{action: Allow, source: ${source}}]}\n`,
  });
  const cursor = { uri: editor.uri('api.yaml'), position: { line: 0, character: 0 } };
  const { graph } = await editor.request<Preview>(PREVIEW_REQUEST, { cursor, variant: 'written' });
  expect(graph.edges.map(({ title }) => title).sort()).toEqual(['api → Cluster DNS', 'role=a or role=b → api']);
  expect(JSON.stringify(graph)).toContain('"team=x or team=y"');
});
