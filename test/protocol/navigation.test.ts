import { expect, test } from 'vitest';
import type { Location } from 'vscode-languageserver';
import { startServer, type Editor } from '../support/lsp';
import { deployment, namespace, pods, policy, rayCluster, service, webhookConfiguration } from '../support/manifests';

/** Each place as "file:line marked text". */
async function places(editor: Editor, method: string, name: string, text: string, includeDeclaration = false) {
  const params = { ...editor.at(name, text), context: { includeDeclaration } };
  return (await editor.request<Location[]>(`textDocument/${method}`, params)).map(({ uri, range }) => {
    const file = uri.slice(editor.uri('').length + 1);
    return `${file}:${range.start.line + 1} ${editor.document(file).getText(range)}`;
  });
}

const FILES = {
  'api.yaml': deployment('api'),
  'elsewhere.yaml': [deployment('tools/api'), service('tools/api', [{ port: 80 }])],
  'namespace.yaml': namespace('ml', { team: 'vision' }),
  'ray.yaml': rayCluster('demo'),
  'service.yaml': service('api', [{ port: 443 }]),
  'webhook.yaml': webhookConfiguration('api'),
  'policy.yaml': policy(
    'ray',
    { 'ray.io/cluster': 'demo' },
    {
      ingress: [
        { from: [pods({ app: 'api' }), { namespaceSelector: { matchLabels: { team: 'vision' } } }] },
        { from: [{ podSelector: { matchExpressions: [{ key: 'app', operator: 'NotIn', values: ['api'] }] } }] },
        { from: [pods({ app: 'unrelated' }), pods({ 'ray.io/cluster': 'demo' })] },
      ],
    },
  ),
};

test('goes from a selector to the labels, and from a webhook to its Service', async () => {
  const editor = await startServer(FILES);
  const definitions = (name: string, text: string) => places(editor, 'definition', name, text);
  expect(await definitions('policy.yaml', 'app: a|pi')).toEqual(['api.yaml:13 app']);
  expect(await definitions('service.yaml', 'sel|ector')).toEqual(['api.yaml:13 app']);
  expect(await definitions('policy.yaml', 'Not|In')).toEqual(['api.yaml:13 app']);
  expect(await definitions('policy.yaml', 'ray.io/clu|ster')).toEqual(['ray.yaml:4 demo']);
  expect(await definitions('policy.yaml', 'vis|ion')).toEqual(['namespace.yaml:6 team']);
  expect(await definitions('webhook.yaml', 'ser|vice')).toEqual(['service.yaml:4 api']);
  expect(await definitions('policy.yaml', 'unre|lated')).toEqual([]);
  expect(await definitions('webhook.yaml', 'side|Effects')).toEqual([]);
});

test('finds every selector that uses a label, and none that only reads alike', async () => {
  const editor = await startServer(FILES);
  const users = ['api.yaml:9 app', 'policy.yaml:14 app', 'policy.yaml:21 app', 'service.yaml:8 app'];
  expect(await places(editor, 'references', 'api.yaml', ' labels:\n        a|pp')).toEqual(users);
  expect(await places(editor, 'references', 'service.yaml', 'app: a|pi', true)).toEqual(['api.yaml:13 app', ...users]);
  expect(await places(editor, 'references', 'namespace.yaml', 'te|am')).toEqual(['policy.yaml:17 team']);
  expect(await places(editor, 'references', 'policy.yaml', 'ray.io/clu|ster')).toHaveLength(2);
  expect(await places(editor, 'references', 'api.yaml', 'ima|ge')).toEqual([]);
});
