import { expect, test } from 'vitest';
import type { ExplainedConnection, Overview, Preview } from '../../server/src/features/preview/view';
import {
  CHOICES_REQUEST,
  EDGE_FIXES_REQUEST,
  EXPLAIN_REQUEST,
  OUTDATED_NOTIFICATION,
  OVERVIEW_REQUEST,
  PREVIEW_REQUEST,
  type ChoicesResult,
  type EdgeFix,
} from '../../server/src/lsp/preview-protocol';
import { startServer } from '../support/lsp';
import { deployment, env, pods, policy, rayCluster } from '../support/manifests';

const OWN = { 'ray.io/cluster': 'demo' };

async function start() {
  const editor = await startServer({
    'cluster.yaml': rayCluster('demo'),
    'policy.yaml': policy('demo', OWN, { ingress: [{ from: [pods(OWN)] }] }),
    'notebook.yaml': deployment('notebook', env({ RAY_ADDRESS: 'ray://demo-head-svc:10001' })),
  });
  await editor.problems('policy.yaml').toEqual(['client-port-blocked']);
  const cursor = { uri: editor.uri('policy.yaml'), position: editor.at('policy.yaml', 'ingress').position };
  const preview = (variant = 'written') => editor.request<Preview>(PREVIEW_REQUEST, { cursor, variant });
  return { editor, cursor, preview };
}

const blocked = ({ graph }: Preview | Overview) => graph.edges.filter(({ state }) => state === 'blocked');

test('previews the job that a policy selects, and its fix clears the blocked edge', async () => {
  const { editor, preview } = await start();
  const before = await preview();
  expect(blocked(before).map(({ title }) => title)).toEqual(['notebook → head']);
  const [fix] = await editor.request<EdgeFix[]>(EDGE_FIXES_REQUEST, {
    target: before.target,
    edge: blocked(before)[0].id,
  });
  await editor.apply(fix.edit);
  expect(blocked(await preview())).toEqual([]);
});

test('the overview of a namespace has the blocked edge of its job, and follows an edit', async () => {
  const { editor } = await start();
  const overview = () => editor.request<Overview>(OVERVIEW_REQUEST, { namespace: 'ml' });
  expect(blocked(await overview()).map(({ title }) => title)).toEqual(['notebook → demo']);
  const outdated = new Promise((resolve) => editor.connection.onNotification(OUTDATED_NOTIFICATION, resolve));
  await editor.type('notebook.yaml', deployment('notebook'));
  await outdated;
  expect(blocked(await overview())).toEqual([]);
});

test('says once that a preview is outdated, and never because of its own trials', async () => {
  const { editor, preview } = await start();
  let notices = 0;
  editor.connection.onNotification(OUTDATED_NOTIFICATION, () => void notices++);
  expect(blocked(await preview('generated'))).toEqual([]);
  expect(blocked(await preview())).toHaveLength(1);
  expect(notices).toBe(0);
  await editor.problems('policy.yaml').toEqual(['client-port-blocked']);

  await editor.type('notebook.yaml', deployment('notebook'));
  await editor.problems('policy.yaml').toEqual([]);
  await editor.close('notebook.yaml');
  await editor.problems('policy.yaml').toEqual(['client-port-blocked']);
  await preview();
  expect(notices).toBe(1);
});

test('leads from the cursor to the explanation of a connection, and names a bad answer', async () => {
  const { editor, cursor } = await start();
  const question: Record<string, unknown> = { cursor };
  for (const part of ['from', 'to', 'port']) {
    question[part] = (await editor.request<ChoicesResult>(CHOICES_REQUEST, question)).choices[0].value;
  }
  expect(await editor.request<ExplainedConnection>(EXPLAIN_REQUEST, question)).toMatchObject({
    title: 'ml/Deployment/notebook → ml/RayCluster/demo/head',
    verdict: 'denied',
  });
  await expect(editor.request(EXPLAIN_REQUEST, { ...question, port: '0' })).rejects.toThrow(/^"0" is not a port/);
});
