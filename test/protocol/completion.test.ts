import { expect, test } from 'vitest';
import { accept, complete, expectLabels, labelsAt } from '../support/completion';
import { CAPABILITIES, launchServer, startServer } from '../support/lsp';
import { deployment, namespace, rayCluster, service, webhookConfiguration } from '../support/manifests';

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

test('completes the ports of admin policies, as numbers or as names', async () => {
  const rule = (version: string, kind: string, action: string) =>
    `apiVersion: policy.networking.k8s.io/${version}\nkind: ${kind}\nspec:\n` +
    '  subject: {pods: {namespaceSelector: {}, podSelector: {matchLabels: {app: api}}}}\n' +
    `  ingress:\n  - action: ${action}\n    from: [{namespaces: {}}]\n    `;
  const older = `${rule('v1alpha1', 'AdminNetworkPolicy', 'Allow')}ports:\n    - `;
  const newer = `${rule('v1alpha2', 'ClusterNetworkPolicy', 'Accept')}protocols:\n    - `;
  await expectLabels(await startServer(FILES), [
    [`${older}portNumber: {port: ¦}`, ['8443']],
    [`${older}namedPort: ¦`, ['http']],
    [`${newer}tcp: {destinationPort: {number: ¦}}`, ['8443']],
    [`${newer}udp: {destinationPort: {number: ¦}}`, []],
    [`${newer}destinationNamedPort: ¦`, ['http']],
  ]);
});

test("completes a webhook's Service", async () => {
  const start =
    'apiVersion: admissionregistration.k8s.io/v1\nkind: MutatingWebhookConfiguration\nwebhooks:\n- clientConfig:\n';
  await expectLabels(await startServer(FILES), [
    [`${start}    service: {name: ¦}`, ['api', 'demo-head-svc']],
    [`${start}    service: {name: ¦, namespace: tools}`, []],
  ]);
});

test('a new object is first offered the namespace of the workloads beside it', async () => {
  const editor = await startServer({ ...FILES, 'web/web.yaml': deployment('web/web') });
  const names = await labelsAt(editor, 'apiVersion: v1\nkind: Service\nmetadata:\n  namespace: ¦', 'web/new.yaml');
  expect(names.slice(0, 2)).toEqual(['web', 'kube-system']);
});

test('completes a peer from an application that is built apart', async () => {
  const editor = await startServer({
    'api/kustomization.yaml': 'resources: [api.yaml]\n',
    'api/api.yaml': deployment('api'),
    'web/kustomization.yaml': 'namespace: front\nresources: [web.yaml]\n',
    'web/web.yaml': deployment('web'),
  });
  const name = 'api/new.yaml';
  const peer = `${API_POLICY}  ingress:\n  - from:\n    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: `;
  expect(await labelsAt(editor, `${peer}¦`, name)).toContain('front');
  expect(await labelsAt(editor, `${peer}front}}\n      podSelector: {matchLabels: {app: ¦`, name)).toEqual(['web']);
});

test('completes the ends of a flow or a promise in .jobnet.yaml, from every environment', async () => {
  const editor = await startServer({
    ...FILES,
    'web/kustomization.yaml': 'namespace: front\nresources: [web.yaml]\n',
    'web/web.yaml': deployment('web'),
  });
  const [name, from] = ['.jobnet.yaml', 'never:\n  - to: {}\n    from:\n      '];
  const destinations = 'destinations:\n  store: { addresses: [203.0.113.7], ports: [443] }\n';
  await expectLabels(
    editor,
    [
      [`${from}namespace: ¦`, ['front', 'ml', 'tools']],
      [`${from}namespace: ml\n      labels: {app: ¦}`, ['api']],
      [`${from}labels: {app: w¦}`, ['api', 'other', 'web']],
      [`${from}labels: {ray.io/node-type: head, ray.io/group: ¦}`, ['headgroup']],
      [`${from}namespace: front\n      labels:\n        app: web\n        ¦`, ['pod-template-hash']],
      [`${from}except: [{namespaceLabels: {team: ¦}}]`, ['vision']],
      [`${destinations}flows:\n  - to: {destination: ¦}`, ['store']],
      ['peers:\n  scraper:\n    namespace: ¦', []],
    ],
    name,
  );
  const keys = await complete(editor, `${from}¦`, name);
  expect(keys.find(({ label }) => label === 'namespace')?.command).toMatchObject({ title: 'Suggest' });
});

test('a number that is typed stays that number', async () => {
  const ports = [
    { name: 'tcp-8080', containerPort: 8080 },
    { name: 'http', containerPort: 80 },
  ];
  const editor = await startServer({ 'api.yaml': deployment('api', { ports }) });
  const rule = `${API_POLICY}  ingress:\n    - ports:\n        - port: `;
  expect(await labelsAt(editor, `${rule}80¦`)).toEqual(['http']);
  // An editor goes on filtering the list that opened at the space, so no digit may match in that either.
  const items = await complete(editor, `${rule}¦`);
  expect(items.map(({ label }) => label)).toEqual(['8080', 'tcp-8080', '80', 'http']);
  expect(items.filter(({ filterText }) => /\d/.test(filterText!))).toEqual([]);
});

test('the name of a port is matched in full by no other port', async () => {
  const ports = [
    { name: 'http2', containerPort: 8080 },
    { name: 'http', containerPort: 80 },
  ];
  const editor = await startServer({ 'api.yaml': deployment('api', { ports }) });
  const items = await complete(editor, `${API_POLICY}  ingress:\n    - ports:\n        - port: ¦`);
  expect(items.filter(({ filterText }) => filterText === 'http').map(({ label }) => label)).toEqual(['http']);
});

test('the header of another kind of object matches no item, which Enter would accept in its place', async () => {
  const editor = await startServer(FILES);
  /** Editors match any item that has the typed characters in order. */
  const listMatches = async (key: string, typed: string) => {
    const pattern = new RegExp(Array.from(typed, (letter) => `[${letter}]`).join('.*'), 'i');
    const items = await complete(editor, `${key}: ¦`);
    return items.filter(({ filterText }) => pattern.test(filterText!)).map(({ label }) => label);
  };
  for (const version of ['v1', 'policy/v1', 'apps/v1', 'batch/v1', 'ray.io/v1', 'networking.istio.io/v1'])
    expect.soft(await listMatches('apiVersion', version), version).toEqual([]);
  for (const kind of ['Pod', 'Job', 'Service', 'Secret', 'Role', 'ClusterRole', 'Namespace', 'Ingress', 'Gateway'])
    expect.soft(await listMatches('kind', kind), kind).toEqual([]);
  expect(await listMatches('apiVersion', 'networking.k8s')).toContain('networking.k8s.io/v1');
  expect(await listMatches('kind', 'Netw')).toContain('NetworkPolicy (projectcalico.org)');
});

test('completes the header of a policy whose body is written', async () => {
  const body = 'metadata:\n  name: new\nspec:\n  podSelector: {}\n';
  const editor = await startServer(FILES);
  const whole = `apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\n${body}`;
  expect(await accept(editor, whole.replace('working.k8s.io/v1', '¦'), 'networking.k8s.io/v1')).toBe(whole);
  expect(await accept(editor, whole.replace('workPolicy', '¦'), 'NetworkPolicy')).toBe(whole);
  expect(await labelsAt(editor, 'apiVersion: ¦\nkind: Service\nmetadata:\n  name: new\nspec: {}')).toEqual([]);
});

test.for([true, false])('with labelDetailsSupport %j, a detail leaves room for its label', async (support) => {
  const labels = { a: 'x', ['b'.repeat(30)]: 'x', ['c'.repeat(35)]: 'x' };
  const editor = launchServer({ 'namespace.yaml': namespace('machine-learning', labels) });
  const textDocument = { completion: { completionItem: { labelDetailsSupport: support } } };
  await editor.initialize({}, undefined, { capabilities: { ...CAPABILITIES, textDocument } });
  const text = `${POLICY}  ingress: [{from: [{namespaceSelector: {matchLabels: {¦`;
  const items = (await complete(editor, text)).slice(0, 3);
  expect(items.map(({ detail }) => detail)).toEqual(Array(3).fill('on machine-learning'));
  expect(items.map(({ labelDetails }) => labelDetails?.description)).toEqual(
    support ? ['on machine-learning', 'on machine-lear…', undefined] : [undefined, undefined, undefined],
  );
});

test('stays quiet where it has no business', async () => {
  await expectLabels(await startServer(FILES), [
    ['name: ci\nselector:\n  matchLabels:\n    ¦\nnamespace: x', []],
    ['name: ci\n---\n¦', []],
    ['apiVersion: skaffold/v4\nkind: Config\ndeploy:\n  namespace: ¦', []],
    [`${POLICY}  podSelector:\n    matchLabels:\n      # app: ¦`, []],
    ['apiVersion: v1\nkind: ConfigMap\ndata:\n  text: |\n    matchLabels:\n      app: ¦', []],
    ['name: ci\nkind: ¦', []],
    [`${SERVICE}  ingress:\n    - ¦`, []],
  ]);
});

test('completes the end of a promise while its keys keep the analysis of a large workspace behind', async () => {
  const names = Array.from({ length: 150 }, (_, at) => `app-${at}`);
  const editor = await startServer(Object.fromEntries(names.map((name) => [`${name}.yaml`, deployment(name)])));
  const [name, text] = ['.jobnet.yaml', 'never:\n  - to:\n      namespace: m'];
  await complete(editor, '¦', name);
  await Promise.all([editor.type(name, text.slice(0, -1)), editor.type(name, text)]);
  const params = { textDocument: { uri: editor.uri(name) }, position: editor.document(name).positionAt(text.length) };
  expect(await editor.request('textDocument/completion', params)).toMatchObject({ items: [{ label: 'ml' }] });
});
