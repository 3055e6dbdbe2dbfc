import { expect, test } from 'vitest';
import type { CodeLens, Hover, MarkupContent } from 'vscode-languageserver';
import { expression, podWebhook, VOLCANO_SERVER, volcanoJob } from '../support/admission';
import { startServer } from '../support/lsp';
import { deployment, namespace } from '../support/manifests';

const FILES = {
  'webhook.yaml': podWebhook({ namespaceSelector: expression('batch', 'Exists') }),
  'server.yaml': [namespace('ops'), ...VOLCANO_SERVER],
  'jobs.yaml': [namespace('ml', { batch: 'here' }), volcanoJob('mnist'), deployment('shop/[a](command:b)')],
};

test('a hover lists the workloads that a webhook intercepts and skips, with names as text', async () => {
  const editor = await startServer(FILES);
  const { contents } = await editor.request<Hover>('textDocument/hover', editor.at('webhook.yaml', 'gate.|example'));
  const withoutLinks = (contents as MarkupContent).value.replace(/\]\(file:[^)]*\)/g, ']');
  expect(withoutLinks.split('\n\n')).toEqual([
    '**Webhook "gate.example.com"**. While it is down, every request that the webhook intercepts is rejected.',
    'Served by [Deployment "gate"] on port 9443.',
    'Intercepts:',
    '- [Job "mnist"] in `ml`',
    'May intercept:',
    '- [Deployment "\\[a\\](command:b)"] in `shop`',
    'Skips:',
    '- [Deployment "gate"] in `ops`, which fails `batch`',
  ]);
});

test('lenses count them, and follow an edit of another file', async () => {
  const editor = await startServer(FILES);
  const textDocument = { uri: editor.uri('webhook.yaml') };
  const titles = async () =>
    (await editor.request<CodeLens[]>('textDocument/codeLens', { textDocument })).map(({ command }) => command?.title);
  expect(await titles()).toEqual(['intercepts 1 workload', 'may intercept 1 workload', 'skips 1 workload']);
  expect(await editor.request('jobnet/lensPlaces', { ...textDocument, index: 0 })).toMatchObject([
    { name: 'Job "mnist" in ml' },
  ]);
  await editor.type('jobs.yaml', [namespace('ml'), volcanoJob('mnist')]);
  await expect.poll(titles, { timeout: 30_000 }).toEqual(['intercepts no known workload', 'skips 2 workloads']);
});

test('a trade-off is offered, and is not preferred even when it is the only fix', async () => {
  const editor = await startServer({ 'webhook.yaml': podWebhook(), 'shop.yaml': deployment('shop/cart') });
  await editor.problems('webhook.yaml').toEqual(['webhook-scope-too-broad']);
  const actions = await editor.codeActions('webhook.yaml', 'namespaceSelector', ['quickfix']);
  expect(actions.filter(({ title }) => title.startsWith('Fail open')).map(({ isPreferred }) => isPreferred)).toEqual([
    false,
  ]);
});
