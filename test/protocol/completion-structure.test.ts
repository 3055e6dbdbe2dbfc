import { expect, test } from 'vitest';
import type { Hover } from 'vscode-languageserver';
import { parse } from 'yaml';
import { RULE_IDS } from '../../server/src/config/rule-ids';
import { accept, choose, complete, expectLabels, insert, labelsAt } from '../support/completion';
import { launchServer, startServer } from '../support/lsp';
import { deployment } from '../support/manifests';

const FILES = { 'api.yaml': deployment('api', { ports: [{ name: 'http', containerPort: 8443 }] }) };
const HEAD = 'apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\n';
const POLICY = `${HEAD}metadata:\n  name: new\n  namespace: ml\nspec:\n`;
const BY_SPACE = { triggerKind: 2, triggerCharacter: ' ' };

test.each(['new.yaml', 'untitled:Untitled-1'])('writes a policy in %s by choosing alone', async (name) => {
  const editor = await startServer(FILES);
  let text = '¦';
  const pick = async (...labels: string[]) => {
    for (const label of labels) text = await choose(editor, text, label, name);
  };
  const type = (keys: string) => (text = text.replace('¦', `${keys}¦`));
  await pick('kind', 'NetworkPolicy');
  type('\n');
  await pick('metadata', 'name');
  type('new\n  ');
  await pick('namespace', 'ml');
  type('\n');
  await pick('spec', 'podSelector', 'matchLabels', 'app', 'api');
  type('\n  ');
  await pick('policyTypes', 'Ingress');
  type('\n  ');
  await pick('ingress', 'ports', 'port', 'http');
  type('\n          ');
  await pick('protocol', 'TCP');
  type('\n      ');
  await pick('from', 'podSelector', '{}');
  expect(text).toBe(`${POLICY}  podSelector:
    matchLabels:
      app: api
  policyTypes:
    - Ingress
  ingress:
    - ports:
        - port: http
          protocol: TCP
      from:
        - podSelector: {}¦`);
});

test('a kind brings its apiVersion, and each narrows the other', async () => {
  const editor = await startServer(FILES);
  for (const text of ['kind: Netw¦\n', 'apiVersion:\nkind: ¦\n', 'apiVersion: networking.k8s.io/v1\nkind: ¦\n']) {
    expect(await accept(editor, text, 'NetworkPolicy')).toBe(HEAD);
  }
  expect(parse(await accept(editor, '{"kind": ¦}', 'NetworkPolicy', 'new.json'))).toEqual(parse(HEAD));
  const calico = await accept(editor, 'kind: Netw¦', 'NetworkPolicy (projectcalico.org)');
  expect(calico).toBe('apiVersion: projectcalico.org/v3\nkind: NetworkPolicy');
  await expectLabels(editor, [
    ['apiVersion: cilium.io/v2\nkind: ¦', ['CiliumNetworkPolicy', 'CiliumClusterwideNetworkPolicy', 'CiliumCIDRGroup']],
    ['apiVersion: ¦\nkind: MutatingWebhookConfiguration', ['admissionregistration.k8s.io/v1']],
    ['apiVersion: apps/v1\nkind: ¦', []],
  ]);
});

test('offers the fields that are missing and the values that are allowed', async () => {
  const editor = await startServer(FILES);
  const rule = `${POLICY}  ingress:\n    - `;
  await expectLabels(editor, [
    [`${POLICY}  ¦`, ['podSelector', 'policyTypes', 'ingress', 'egress']],
    [`${POLICY}  egress:\n  ¦\n  podSelector: {}`.replace('egress:', 'egress: []'), ['policyTypes', 'ingress']],
    [`${rule}from:\n        - ¦`, ['podSelector', 'namespaceSelector', 'ipBlock']],
    [`${rule}from: [{ipBlock: {¦}}]`, ['cidr', 'except']],
    [`${rule}ports:\n        - protocol: ¦`, ['TCP', 'UDP', 'SCTP']],
    [`${POLICY}  policyTypes:\n    ¦`, ['Ingress', 'Egress']],
    [`${POLICY}  policyTypes:\r\n  - Ingress\r\n  - ¦\r\n`, ['Egress']],
    [`${POLICY}  policyTypes: [Egress, ¦]`, ['Ingress']],
    ['apiVersion: k8s.ovn.org/v1\nkind: EgressFirewall\nspec: {egress: [{ports: [{protocol: ¦', ['TCP', 'UDP', 'SCTP']],
    [
      'apiVersion: crd.antrea.io/v1beta1\nkind: ClusterNetworkPolicy\nspec: {egress: [{appliedTo: [{¦',
      ['podSelector', 'group', 'namespaceSelector', 'serviceAccount'],
    ],
    ['apiVersion: networking.gke.io/v1alpha3\nkind: FQDNNetworkPolicy\nspec: {egress: [{¦', []],
    [
      `apiVersion: v1\nkind: List\nitems:\n- kind: NetworkPolicy\n  apiVersion: networking.k8s.io/v1\n  ¦`,
      ['metadata', 'spec'],
    ],
  ]);
  expect(await accept(editor, `${POLICY}  policyTypes: ¦`, 'Egress')).toBe(`${POLICY}  policyTypes: [Egress]`);
  expect(await accept(editor, `${HEAD}spec: {¦}`, 'ingress')).toBe(`${HEAD}spec: {ingress: []}`);
  expect(await accept(editor, `${rule}from: [¦]`, 'ipBlock')).toBe(`${rule}from: [{ipBlock: {}}]`);
});

test('offers the parts of a dialect that JobNet does not evaluate', async () => {
  const cilium = 'apiVersion: cilium.io/v2\nkind: CiliumNetworkPolicy\nspec: ';
  const calico = 'apiVersion: projectcalico.org/v3\nkind: NetworkPolicy\nspec: ';
  const antrea = 'apiVersion: crd.antrea.io/v1beta1\nkind: ClusterNetworkPolicy\nspec: ';
  await expectLabels(await startServer(FILES), [
    [`${cilium}{egress: [{toPorts: [{rules: {http: [{¦`, ['method', 'path', 'host', 'headers', 'headerMatches']],
    [
      `${cilium}{egress: [{toPorts: [{¦`,
      ['ports', 'rules', 'serverNames', 'terminatingTLS', 'originatingTLS', 'listener'],
    ],
    [`${cilium}{egressDeny: [{toPorts: [{¦`, ['ports']],
    [`${cilium}{ingress: [{icmps: [{fields: [{family: ¦`, ['IPv4', 'IPv6']],
    [`${calico}{ingress: [{http: {paths: [{¦`, ['exact', 'prefix']],
    [`${calico}{ingress: [{ipVersion: ¦`, ['4', '6']],
    [`${antrea}{ingress: [{from: [{namespaces: {match: ¦`, ['Self']],
    [`${antrea}{egress: [{l7Protocols: [{¦`, ['http', 'tls']],
  ]);
});

test('a staged policy is completed as the one that it would be', async () => {
  const editor = await startServer(FILES);
  const start = (kind: string) => `apiVersion: projectcalico.org/v3\nkind: ${kind}\nmetadata: {namespace: ml}\nspec:\n`;
  await expectLabels(editor, [
    [`${start('StagedGlobalNetworkPolicy')}  stagedAction: ¦`, ['Set', 'Delete', 'Learn', 'Ignore']],
    [
      `${start('StagedKubernetesNetworkPolicy')}  ¦`,
      ['podSelector', 'policyTypes', 'ingress', 'egress', 'stagedAction'],
    ],
    [`${start('StagedNetworkPolicy')}  selector: app == ¦`, ['api']],
  ]);
  expect(await labelsAt(editor, `${start('NetworkPolicy')}  ¦`)).not.toContain('stagedAction');
});

test('a space opens no list that Enter would accept by mistake', async () => {
  const editor = await startServer(FILES);
  for (const text of [`${POLICY}  ¦`, `${POLICY}  policyTypes: ¦`, `${POLICY}  podSelector: ¦`]) {
    expect(await labelsAt(editor, text, 'new.yaml', BY_SPACE), text).toEqual([]);
  }
  expect(await labelsAt(editor, `${POLICY}  policyTypes:\n  - ¦`, 'new.yaml', BY_SPACE)).toEqual(['Ingress', 'Egress']);
});

test('opens the list again only where something can be chosen', async () => {
  const editor = await startServer(FILES);
  const cases = [
    ['¦', 'kind', true],
    [`${HEAD}metadata:\n  ¦`, 'name', false],
    [`${HEAD}metadata:\n  ¦`, 'namespace', true],
    [`${POLICY}  podSelector: {}\n  ingress:\n    - ports:\n        - ¦`, 'port', true],
    [`${POLICY}  podSelector: {}\n  ingress:\n    - ports:\n        ¦`, 'port', true],
  ] as const;
  for (const [text, key, leadsOn] of cases) {
    const { command } = (await complete(editor, text)).find(({ label }) => label === key)!;
    expect.soft(command !== undefined, `${key} in ${text}`).toBe(leadsOn);
  }
});

test('every kind that is offered has fields, each with help and a valid way to write it', async () => {
  const editor = await startServer({});
  const kinds = await labelsAt(editor, 'kind: ¦');
  expect(kinds).toEqual(
    expect.arrayContaining([
      'NetworkPolicy',
      'CiliumNetworkPolicy',
      'GlobalNetworkPolicy',
      'AdminNetworkPolicy',
      'ValidatingWebhookConfiguration',
    ]),
  );
  async function countFieldsBelow(text: string, depth: number): Promise<number> {
    const keys = (await complete(editor, text)).filter(({ kind }) => kind === 10);
    const document = editor.document('new.yaml');
    let count = keys.length;
    for (const key of keys) {
      const next = insert(key, document);
      expect.soft(key.detail, `help for ${key.label} in\n${text}`).toMatch(/\w/);
      expect(() => parse(next.replace('¦', '')), next).not.toThrow();
      const isBlock = /\n *(- )?¦/.test(next);
      if (isBlock && depth < 4 && !/labels/i.test(key.label)) count += await countFieldsBelow(next, depth + 1);
    }
    return count;
  }
  for (const kind of kinds) {
    const header = await accept(editor, 'kind: ¦', kind);
    expect(await countFieldsBelow(`${header}\n¦`, 0), kind).toBeGreaterThan(5);
  }
}, 180_000);

test('completes the keys and values of .jobnet.yaml, with help', async () => {
  const editor = await startServer(FILES);
  const name = '.jobnet.yaml';
  const top = await complete(editor, '¦', name);
  expect(top.map(({ label }) => label)).toEqual(expect.arrayContaining(['rules', 'exclude', 'cluster', 'generate']));
  expect(top.filter(({ detail }) => !detail)).toEqual([]);
  const rules = await complete(editor, 'rules:\n  ¦', name);
  expect(rules.map(({ label }) => label)).toEqual(RULE_IDS);
  expect(rules[0].detail).toBe('A Kubernetes manifest does not parse.');
  expect(await labelsAt(editor, 'rules:\n  dns-blocked: ¦', name)).toEqual(expect.arrayContaining(['off', 'error']));
  expect(parse(await accept(editor, 'rules:\n  dns-blocked: ¦', 'off', name))).toEqual({
    rules: { 'dns-blocked': 'off' },
  });
  expect(await labelsAt(editor, 'generate:\n  dialect: ¦', name)).toEqual(expect.arrayContaining(['cilium', 'calico']));
});

test("offers the ids of operators in .jobnet.yaml, with a team's own", async () => {
  const own =
    'operators:\n  sweeper:\n    kind: Sweep.example.com\n    operator: {image: sweeper}\n    pods: {all: {template: spec.template}}\n';
  const editor = await startServer({ ...FILES, '.jobnet.yaml': own });
  const text = `${own}peers:\n  operators:\n    spark: {namespace: data}\n    ¦`;
  const ids = await labelsAt(editor, text, '.jobnet.yaml');
  expect(ids).toEqual(expect.arrayContaining(['kuberay', 'istio', 'sweeper']));
  expect(ids.filter((id) => ['spark', 'ingress'].includes(id))).toEqual([]);
  expect(await choose(editor, text, 'kuberay', '.jobnet.yaml')).toMatch(/\n {4}kuberay:\n {6}¦$/);
});

test('a key below the dash of an item continues that item, unless the item has it or a new one is chosen', async () => {
  const editor = await startServer(FILES);
  const writePorts = async (ports: string, label: string) =>
    parse(await accept(editor, `${POLICY}  ingress:\n  - ports:\n${ports}`, label)).spec.ingress[0].ports;
  const continued = [{ port: 80, protocol: null }];
  expect(await writePorts('      - port: 80\n      prot¦', 'protocol')).toEqual(continued);
  expect(await writePorts('    - port: 80\n    ¦', 'protocol')).toEqual(continued);
  expect(await writePorts('      -   port: 80\r\n      p¦\r\n      - port: 81', 'protocol')).toEqual([
    ...continued,
    { port: 81 },
  ]);
  expect(await writePorts('      - port: 80\n      ¦', 'port')).toEqual([{ port: 80 }, { port: null }]);
  expect(await writePorts('      - port: 80\n      ¦', '- protocol')).toEqual([{ port: 80 }, { protocol: null }]);

  const calico = 'apiVersion: projectcalico.org/v3\nkind: NetworkPolicy\nspec:\n  ingress:\n    - action: Allow\n    ';
  expect(await choose(editor, `${calico}sou¦`, 'source')).toBe(`${calico}  source:\n        ¦`);
});

test.each(['\n', '\r\n'])('below an item of several lines, a key continues it, in a file with %j', async (newline) => {
  const editor = await startServer(FILES);
  const writeRules = async (rules: string, label: string) =>
    parse(await accept(editor, `${POLICY}  ingress:\n${rules}`.replaceAll('\n', newline), label)).spec.ingress;
  const namespaceSelector = { matchLabels: { team: 'ads' } };
  for (const rule of [
    '    - from:\n        - namespaceSelector:\n            matchLabels: { team: ads }\n\n# Note.\n',
    '  - from:\n    - namespaceSelector:\n        matchLabels:\n          team: ads\n',
  ]) {
    const [atRule, atPeer] = rule.match(/^ *(?=-)/gm)!.map((indent) => `${rule}${indent}¦`);
    expect(await writeRules(atPeer, 'podSelector')).toEqual([{ from: [{ namespaceSelector, podSelector: null }] }]);
    expect(await writeRules(atPeer, '- podSelector')).toEqual([
      { from: [{ namespaceSelector }, { podSelector: null }] },
    ]);
    expect(await writeRules(atPeer, 'ipBlock')).toEqual([{ from: [{ namespaceSelector }, { ipBlock: null }] }]);
    expect(await writeRules(atRule, 'ports')).toEqual([{ from: [{ namespaceSelector }], ports: [null] }]);
    expect(await writeRules(atRule, 'from')).toEqual([{ from: [{ namespaceSelector }] }, { from: [null] }]);
  }
  expect(await writeRules('  - ports:\n    - port: 80\n    port¦', 'port')).toEqual([
    { ports: [{ port: 80 }, { port: null }] },
  ]);
  expect(await writeRules('  - ports:\n    - { port: 80 }\n    ¦', 'port')).toEqual([
    { ports: [{ port: 80 }, { port: null }] },
  ]);
});

test.each([
  ['cilium.io/v2', 'CiliumNetworkPolicy', '- toFQDNs:\n    - matchName: a.example\n    ', 'matchPattern'],
  ['cilium.io/v2', 'CiliumNetworkPolicy', '- toCIDRSet:\n    - cidr: 10.0.0.0/8\n    ', 'cidrGroupRef'],
  ['cilium.io/v2', 'CiliumNetworkPolicy', '- toEntities: [world]\n  ', 'toEndpoints'],
  ['policy.networking.k8s.io/v1alpha1', 'AdminNetworkPolicy', '- to:\n    - namespaces: {}\n    ', 'networks'],
  ['policy.networking.k8s.io/v1alpha1', 'AdminNetworkPolicy', '- ports:\n    - namedPort: web\n    ', 'portNumber'],
  ['networking.k8s.aws/v1alpha1', 'ApplicationNetworkPolicy', '- to:\n    - podSelector: {}\n    ', 'domainNames'],
  ['crd.antrea.io/v1beta1', 'NetworkPolicy', '- to:\n    - fqdn: a.example\n    ', 'podSelector'],
])('a key that cannot join an item begins the next: %s %s %j %s', async (version, kind, rule, key) => {
  const editor = await startServer(FILES);
  const text = `apiVersion: ${version}\nkind: ${kind}\nspec:\n  egress:\n  ${rule}`;
  expect(await accept(editor, `${text}¦`, key)).toContain(`${text}- ${key}:`);
  expect(await labelsAt(editor, `${text}  ¦`)).not.toContain(key);
});

test('a kind whose apiVersion is still missing has its fields and values', async () => {
  await expectLabels(await startServer(FILES), [
    ['kind: NetworkPolicy\n¦', ['apiVersion']],
    ['kind: NetworkPolicy\nspec:\n  ¦', ['podSelector', 'policyTypes', 'ingress', 'egress']],
    ['kind: MutatingWebhookConfiguration\nwebhooks:\n- failurePolicy: ¦', ['Fail', 'Ignore']],
    ['kind: Deployment\nspec:\n  ¦', []],
  ]);
});

test('explains the keys of .jobnet.yaml on hover', async () => {
  const editor = await startServer({ ...FILES, '.jobnet.yaml': 'rules:\n  yaml-syntax: off\nunheard: 1\n' });
  await editor.type('.jobnet.yaml');
  const hover = async (text: string) =>
    (await editor.request<Hover | null>('textDocument/hover', editor.at('.jobnet.yaml', text)))?.contents;
  expect(await hover('ru|les')).toMatchObject({ value: expect.stringMatching(/severity/i) });
  expect(await hover('yaml-|syntax')).toMatchObject({ value: expect.stringContaining('does not parse') });
  expect([await hover('o|ff'), await hover('un|heard')]).toEqual([undefined, undefined]);
});

test('completes rule ids in an ignore comment, but not in its reason', async () => {
  const editor = await startServer(FILES);
  const comment = `${POLICY}  # jobnet-ignore:`;
  expect(await labelsAt(editor, `${comment} ¦`, 'new.yaml', BY_SPACE)).toEqual(RULE_IDS);
  expect(await accept(editor, `${comment}¦`, 'dns-blocked')).toBe(`${comment} dns-blocked`);
  expect(await accept(editor, `${comment} dns¦-x why`, 'dns-blocked')).toBe(`${comment} dns-blocked why`);
  const next = await labelsAt(editor, `${POLICY}  egress: [] # jobnet-ignore: dns-blocked, ¦`);
  expect(next).toEqual(RULE_IDS.filter((id) => id !== 'dns-blocked'));
  expect(await labelsAt(editor, `${comment} dns-blocked ¦`)).toEqual([]);
});

test('sends a plain client plain text, and no command', async () => {
  const editor = launchServer(FILES);
  await editor.initialize({}, undefined, { capabilities: { window: { workDoneProgress: true } } });
  const items = await complete(editor, `${POLICY}  ingress:\n    - ¦`);
  expect(items.filter((item) => item.insertTextFormat !== 1 || item.insertTextMode || item.command)).toEqual([]);
  const allowed = parse(await accept(editor, `${POLICY}  ingress:\n    - ¦`, 'allow-addresses')).spec.ingress;
  expect(allowed).toEqual([{ from: [{ ipBlock: { cidr: '203.0.113.0/24' } }] }]);
});
