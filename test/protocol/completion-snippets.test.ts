import { expect, test } from 'vitest';
import { accept, complete, labelsAt } from '../support/completion';
import { launchServer, startServer, type Editor } from '../support/lsp';
import {
  deployment,
  object,
  rayCluster,
  rayClusterSpec,
  service,
  webhookConfiguration,
  yaml,
} from '../support/manifests';
import { analyse } from '../support/workspace';

const FILES = {
  'ray.yaml': rayCluster('demo'),
  'api.yaml': [
    deployment('api', { ports: [{ name: 'http', containerPort: 8443 }] }),
    service('api', [{ port: 443, targetPort: 'http' }]),
    webhookConfiguration('api'),
  ],
};
const [HEAD, WORKERS, API] = ['ml/RayCluster/demo/head', 'ml/RayCluster/demo/workers', 'ml/Deployment/api'];

const header = (apiVersion: string, kind: string) =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  name: new\n  namespace: ml\nspec:\n`;

/** The start of a policy for the pods with a label, in each dialect. */
const DIALECTS = {
  kubernetes: (key: string, value: string) =>
    `${header('networking.k8s.io/v1', 'NetworkPolicy')}  podSelector: { matchLabels: { ${key}: ${value} } }\n`,
  cilium: (key: string, value: string) =>
    `${header('cilium.io/v2', 'CiliumNetworkPolicy')}  endpointSelector: { matchLabels: { ${key}: ${value} } }\n`,
  calico: (key: string, value: string) =>
    `${header('projectcalico.org/v3', 'NetworkPolicy')}  selector: ${key} == '${value}'\n`,
};

async function snippetsAt(editor: Editor, text: string, name?: string) {
  return (await complete(editor, text, name)).filter(({ kind }) => kind === 15).map(({ label }) => label);
}

test.each(Object.entries(DIALECTS))('the rule snippets of %s are valid in every style', async (_, start) => {
  const editor = await startServer(FILES);
  const both = ['allow-same-namespace', 'allow-namespace', 'allow-addresses'];
  const ingress = ['allow-job-traffic', 'allow-webhook-port', 'allow-metrics', ...both];
  const egress = ['allow-job-traffic', 'allow-dns', 'allow-api-server', ...both];
  const cases: [string, string[]][] = [
    ['  ingress:\n    - ¦\n', ingress],
    ['  ingress:\n    al¦\n', ingress],
    ['  egress:\n  - ¦\n', egress],
    ['  egress:\n  -   ¦\n', egress],
    ['  egress:\n    -\n        ¦\n', egress],
    ['  egress: [¦]\n', egress],
  ];
  for (const [rules, labels] of cases) {
    const text = start('app', 'api') + rules;
    expect(await snippetsAt(editor, text), text).toEqual(labels);
    for (const label of labels) {
      const expanded = await accept(editor, text, label);
      const findings = analyse({ 'new.yaml': expanded }).findings();
      expect(
        findings.filter((finding) => /syntax|invalid/.test(finding)),
        expanded,
      ).toEqual([]);
    }
  }
});

test.each(Object.entries(DIALECTS))('the rule snippets of %s open the traffic that they name', async (_, start) => {
  const editor = await startServer(FILES);
  const withSnippet = async (text: string, label: string) =>
    analyse({ ...FILES, 'new.yaml': await accept(editor, text, label) });
  const own = await withSnippet(`${start('ray.io/cluster', 'demo')}  ingress:\n    - ¦\n`, 'allow-job-traffic');
  expect([own.reach(WORKERS, HEAD, 6379), own.reach(API, HEAD, 6379)]).toEqual(['allowed', 'denied']);
  const webhook = await withSnippet(`${start('app', 'api')}  ingress:\n    - ¦\n`, 'allow-webhook-port');
  expect([8443, 22].map((port) => webhook.reach('ip:203.0.113.7', API, port))).toEqual(['allowed', 'denied']);
  const dns = await withSnippet(`${start('app', 'api')}  egress:\n    - ¦\n`, 'allow-dns');
  const server = 'pod:kube-system:k8s-app=kube-dns';
  expect([dns.reach(API, server, 53, 'UDP'), dns.reach(API, HEAD, 6379)]).toEqual(['allowed', 'denied']);
});

test('a snippet says whom it admits, where that is more than its name suggests', async () => {
  const describeWith = async (files: object) => {
    const items = await complete(
      await startServer({ ...FILES, ...files }),
      `${DIALECTS.kubernetes('app', 'api')}  ingress:\n    - ¦`,
    );
    return ['allow-webhook-port', 'allow-metrics'].map((label) => items.find((item) => item.label === label)?.detail);
  };
  expect(await describeWith({})).toEqual([
    expect.stringContaining('to everyone'),
    expect.stringContaining('every pod of namespace "monitoring"'),
  ]);
  const settings =
    'cluster: {apiServer: {addresses: [10.0.0.1/32]}}\npeers: {scraper: {namespace: watch, labels: {app: prom}}}\n';
  expect(await describeWith({ '.jobnet.yaml': settings })).toEqual([
    expect.stringContaining("to the API server's addresses"),
    expect.stringContaining('the scraper in namespace "watch"'),
  ]);
});

test.each([
  'apiVersion: cilium.io/v2\nkind: CiliumClusterwideNetworkPolicy\nmetadata: {name: all}\nspec:\n  endpointSelector: {}\n',
  'apiVersion: projectcalico.org/v3\nkind: GlobalNetworkPolicy\nmetadata: {name: all}\nspec:\n  selector: all()\n',
])('a cluster-wide policy has no namespace of its own, and admits a job in that of the job', async (start) => {
  const files = { 'a.yaml': deployment('ads/api'), 'ray.yaml': rayCluster('demo') };
  const editor = await startServer(files);
  const text = `${start}  ingress:\n    - ¦\n`;
  expect(await snippetsAt(editor, text)).not.toContain('allow-same-namespace');
  const result = analyse({ ...files, 'new.yaml': await accept(editor, text, 'allow-job-traffic') });
  const stranger = 'pod:ads:ray.io/cluster=demo';
  expect([WORKERS, stranger].map((from) => result.reach(from, HEAD, 6379))).toEqual(['allowed', 'denied']);
});

test('a whole policy for a job admits what it needs, and belongs to its author', async () => {
  const editor = await startServer(FILES);
  const written = await accept(editor, 'policy-for-ray¦', 'policy-for-raycluster-demo');
  expect(written).not.toContain('jobnet/generated');
  const result = analyse({ ...FILES, 'new.yaml': written });
  expect([result.reach(WORKERS, HEAD, 6379), result.reach(API, HEAD, 6379)]).toEqual(['allowed', 'denied']);
  expect(result.findings().filter((finding) => /new\.yaml|ray\.yaml/.test(finding))).toEqual([]);
});

test('whole policies are offered in an empty document, also beside the job', async () => {
  const editor = await startServer(FILES);
  const denials = ['default-deny', 'default-deny-egress'];
  expect(await snippetsAt(editor, '¦')).toEqual([
    ...denials,
    'policy-for-deployment-api',
    'policy-for-raycluster-demo',
  ]);
  const beside = await accept(
    editor,
    `${yaml(FILES['ray.yaml'])}---\npol¦\n`,
    'policy-for-raycluster-demo',
    'ray.yaml',
  );
  expect(analyse({ 'ray.yaml': beside }).reach('pod:ml:app=other', HEAD, 6379)).toBe('denied');
  for (const label of denials) {
    const text = (await accept(editor, '¦', label)).replaceAll('my-namespace', 'ml');
    expect(analyse({ ...FILES, 'new.yaml': text }).reach(WORKERS, HEAD, 6379)).toBe('denied');
  }
  expect(await snippetsAt(editor, '¦', 'kustomization.yaml')).toEqual([]);
});

test('jobs that share a name are told apart by what differs', async () => {
  const editor = await startServer({
    'demo.yaml': [rayCluster('ads/demo'), rayCluster('demo')],
    'big/demo.yaml': rayCluster('demo'),
    'base/kustomization.yaml': 'resources: [ray.yaml]\n',
    'base/ray.yaml': rayCluster('lab/built'),
    'example/kustomization.yaml': 'resources: [../base]\n',
    'ray/overlays/dev/kustomization.yaml': 'resources: [../../../base]\n',
    'ray/overlays/prod/kustomization.yaml': 'resources: [../../../base]\n',
  });
  expect((await snippetsAt(editor, 'policy-for-¦')).filter((label) => label.startsWith('policy')).sort()).toEqual([
    'policy-for-raycluster-built in dev',
    'policy-for-raycluster-built in example',
    'policy-for-raycluster-built in prod',
    'policy-for-raycluster-demo in ads',
    'policy-for-raycluster-demo in ml, big/demo.yaml',
    'policy-for-raycluster-demo in ml, demo.yaml',
  ]);
});

test('a policy that text alone cannot make right is handed to the generator', async () => {
  // The operator names the cluster at run time, so the pods need a label of their own.
  const unlabelled = object('ray.io/v1', 'RayJob', 'tune', { spec: { rayClusterSpec: rayClusterSpec() } });
  const unread = { ...FILES, 'client.yaml': 'apiVersion: v1\nkind: Pod\nmetadata: [\n' };
  for (const [files, label] of [
    [{ 'tune.yaml': unlabelled }, 'policy-for-rayjob-tune'],
    [unread, 'policy-for-raycluster-demo'],
  ] as const) {
    const item = (await complete(await startServer(files), '¦')).find((each) => each.label === label);
    expect(item).toMatchObject({ textEdit: { newText: '' }, command: { command: 'jobnet.generatePolicy' } });
    const withoutCommands = launchServer(files);
    await withoutCommands.initialize({});
    expect(await labelsAt(withoutCommands, '¦')).not.toContain(label);
  }
});

test('a new file beside a kustomization is completed from its build', async () => {
  const editor = await startServer({
    'base/kustomization.yaml': 'resources: [ray.yaml]\n',
    'base/ray.yaml': rayCluster('demo'),
    'prod/kustomization.yaml': 'namespace: prod\nnamePrefix: big-\nresources: [../base]\n',
  });
  const text = 'apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nspec:\n  podSelector:\n    matchLabels:\n';
  expect(await labelsAt(editor, `${text}      ray.io/cluster: ¦`, 'prod/new.yaml')).toEqual(['big-demo']);
});
