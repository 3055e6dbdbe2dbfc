import { expect, test } from 'vitest';
import type { Hover, MarkupContent } from 'vscode-languageserver';
import { startServer, type Editor } from '../support/lsp';
import { deployment, DNS_RULE, namespace, object, pods, policy, rayCluster, service, tcp } from '../support/manifests';

/** Links are shown by the file below the folder. */
async function hover(editor: Editor, name: string, text: string) {
  const result = await editor.request<Hover | null>('textDocument/hover', editor.at(name, text));
  return (result?.contents as MarkupContent | undefined)?.value.replaceAll(`${editor.uri('')}/`, '');
}

const FILES = {
  'ray.yaml': rayCluster('demo'),
  'api.yaml': deployment('api', { ports: [{ name: 'http', containerPort: 8080 }] }),
  'service.yaml': {
    ...service('api', [{ port: 80, targetPort: 'http' }]),
    metadata: { name: 'api', namespace: 'ml', labels: { scrape: 'me' } },
  },
  'other.yaml': deployment('tools/other'),
  'namespace.yaml': namespace('ml', { team: 'vision' }),
  'policy.yaml': policy(
    'ray',
    { 'ray.io/cluster': 'demo' },
    {
      ingress: [
        {
          from: [pods({ app: 'api' }), { namespaceSelector: { matchLabels: { team: 'vision' } } }],
          ports: tcp(10001),
        },
      ],
      egress: [DNS_RULE, { to: [pods({ app: 'api' })], ports: tcp(80, 'http', 7777) }],
    },
  ),
};

test('a selector lists what it selects, and where each label comes from', async () => {
  const editor = await startServer(FILES);
  expect(await hover(editor, 'policy.yaml', 'ray.io/clu|ster')).toBe(
    [
      '**Selects 2 pod groups**',
      '',
      '- [ml/RayCluster/demo/head](ray.yaml#L4)',
      '  - `ray.io/cluster: demo` added by KubeRay',
      '- [ml/RayCluster/demo/workers](ray.yaml#L4)',
      '  - `ray.io/cluster: demo` added by KubeRay',
    ].join('\n'),
  );
  const api =
    '**Selects 1 pod group**\n\n- [ml/Deployment/api](api.yaml#L4)\n  - `app: api` from [api.yaml:13](api.yaml#L13)';
  expect(await hover(editor, 'policy.yaml', 'app: a|pi')).toBe(api);
  expect(await hover(editor, 'service.yaml', 'sel|ector')).toBe(api);
  expect(await hover(editor, 'api.yaml', 'match|Labels')).toBe(api);
  expect(await hover(editor, 'policy.yaml', 'kube-d|ns')).toContain('cluster DNS (no manifest)');
  expect(await hover(editor, 'policy.yaml', 'api|Version')).toBeUndefined();
});

test('a namespace with no manifest may be selected', async () => {
  const text = await hover(await startServer(FILES), 'policy.yaml', 'te|am');
  expect(text).toContain('**Selects 1 namespace**\n\n- [ml](namespace.yaml#L4)\n  - `team: vision` from');
  expect(text).toContain('**May select 1 namespace**\n\n- tools (no manifest)\n  - the files do not show whether');
});

test('monitors select Services or pods', async () => {
  const monitor = (kind: string, matchLabels: object, rest = {}) =>
    object('monitoring.coreos.com/v1', kind, 'watch', { spec: { selector: { matchLabels }, ...rest } });
  const editor = await startServer({
    ...FILES,
    'monitors.yaml': [
      monitor('ServiceMonitor', { scrape: 'me' }),
      monitor('PodMonitor', { app: 'other' }, { namespaceSelector: { any: true } }),
    ],
  });
  expect(await hover(editor, 'monitors.yaml', 'scr|ape')).toContain('**Selects 1 Service**\n\n- [ml/Service/api]');
  expect(await hover(editor, 'monitors.yaml', 'ot|her')).toContain('[tools/Deployment/other]');
});

test('a rule reads as one sentence', async () => {
  const editor = await startServer(FILES);
  expect(await hover(editor, 'policy.yaml', 'fr|om')).toBe(
    'Allows connections **from** pods with `app=api` in namespace `ml` or all pods in namespaces with `team=vision` ' +
      '**to** pods with `ray.io/cluster=demo` in namespace `ml` **on** port 10001.',
  );
  expect(await hover(editor, 'policy.yaml', '- t|o:')).toBe(
    'Allows connections **from** pods with `ray.io/cluster=demo` in namespace `ml` ' +
      '**to** pods with `k8s-app=kube-dns` in namespace `kube-system` **on** TCP port 53 and UDP port 53.',
  );
});

test('a port names what listens there', async () => {
  const editor = await startServer(FILES);
  expect(await hover(editor, 'policy.yaml', '100|01')).toContain('Ray Client on 10001');
  expect(await hover(editor, 'policy.yaml', 'port: 8|0')).toContain('has port 80, but its packets arrive on 8080');
  expect(await hover(editor, 'policy.yaml', '77|77')).toContain('Nothing is known to listen here');
  for (const [name, text] of [
    ['policy.yaml', 'ht|tp'],
    ['service.yaml', 'port: 8|0'],
    ['api.yaml', '80|80'],
  ]) {
    expect(await hover(editor, name, text)).toMatch(/Container port 8080\/TCP.*named `http`\n.*here from its port 80$/);
  }
});

test('the name of a job lists its pod groups and their labels', async () => {
  const text = await hover(await startServer(FILES), 'ray.yaml', 'de|mo');
  expect(text).toMatch(/^\*\*Creates 2 pod groups\*\*/);
  expect(text).toContain('`ray.io/node-type: worker` added by KubeRay');
});

test('a long list is cut, and says so', async () => {
  const apps = Array.from({ length: 13 }, (_, at) => deployment(`app-${at}`));
  const editor = await startServer({ 'apps.yaml': apps, 'policy.yaml': policy('all', {}) });
  expect(await hover(editor, 'policy.yaml', 'pod|Selector')).toMatch(/Selects 13 pod groups[^]*- … and 3 more/);
});

test('text from a manifest stays text', async () => {
  const editor = await startServer({
    'a (1).yaml': deployment('[x](command:quit)`<b>\n# www.example.com'),
    'policy.yaml': policy('all', {}, { podSelector: { matchExpressions: [{ key: 'app', operator: 'Exists' }] } }),
  });
  const text = await hover(editor, 'policy.yaml', 'pod|Selector');
  expect(text).toContain('[ml/Deployment/\\[x\\](command:quit)\\`\\<b\\> \\# www\\.example.com](a%20%281%29.yaml#L4)');
  expect(text).toContain('`` app: [x](command:quit)`<b> # www.example.com ``');
});
