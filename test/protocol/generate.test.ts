import { rmSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { TextDocumentEdit, type TextEdit } from 'vscode-languageserver';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { parse } from 'yaml';
import {
  GENERATE_REQUEST,
  NAMESPACE_TARGETS_REQUEST,
  QUESTIONS_REQUEST,
  REFUSAL_CODE,
  TARGETS_REQUEST,
  type GenerateResult,
  type QuestionsResult,
  type TargetInfo,
} from '../../server/src/lsp/protocol';
import { writeFiles } from '../support/folder';
import { startServer } from '../support/lsp';
import {
  deployment,
  object,
  rayCluster,
  rayClusterSpec,
  service,
  webhookConfiguration,
  yaml,
} from '../support/manifests';
import type { Files } from '../support/workspace';

const OPERATOR = 'peers.operators.kuberay.namespace';
const API_SERVER = 'cluster.apiServer.addresses';
const RAY_POLICY = 'raycluster-demo-network-policy.yaml';
const JOB_POLICY = 'rayjob-etl-network-policy.yaml';

const rayJob = object('ray.io/v1', 'RayJob', 'etl', {
  spec: {
    runtimeEnvYAML: 'pip: [pandas]\n',
    rayClusterSpec: rayClusterSpec(undefined, { enableInTreeAutoscaling: true }),
  },
});

async function start(files: Files) {
  const editor = await startServer(files);
  const [{ id: target }] = await editor.request<TargetInfo[]>(TARGETS_REQUEST, {});
  const generate = (params: object = {}) => editor.request<GenerateResult>(GENERATE_REQUEST, { target, ...params });
  const nameOf = (uri: string) => uri.slice(editor.uri('').length + 1);

  /** Makes the edit as a client would, and saves its files. */
  async function apply({ edit }: GenerateResult) {
    for (const change of edit.documentChanges!) {
      if (!TextDocumentEdit.is(change)) {
        if (change.kind === 'create') writeFiles(editor.folder, { [nameOf(change.uri)]: '' });
        continue;
      }
      const name = nameOf(change.textDocument.uri);
      await editor.type(name, TextDocument.applyEdits(editor.document(name), change.edits as TextEdit[]));
      writeFiles(editor.folder, { [name]: editor.text(name) });
    }
  }
  const missing = async (params?: object) => (await generate(params)).missing.map(({ name }) => name);
  return { editor, target, generate, apply, missing };
}

function changedLines({ review }: GenerateResult, change: string) {
  const lines = review.files.flatMap(({ hunks }) => hunks.flat());
  return lines.filter((line) => line.change === change).map(({ text }) => text.trim());
}

test('one edit creates the policies, labels the pods and lists the file', async () => {
  const { editor, generate, apply } = await start({
    'job.yaml': rayJob,
    'kustomization.yaml': 'resources: [job.yaml]\n',
  });
  const result = await generate();
  expect(result.review.files.map(({ name, isNew }) => [name, isNew])).toEqual([
    [JOB_POLICY, true],
    ['job.yaml', false],
    ['kustomization.yaml', false],
  ]);
  expect(result.review.steps).toHaveLength(3);
  expect(await generate()).toEqual(result);

  await apply(result);
  expect(editor.text('kustomization.yaml')).toBe(`resources: [job.yaml, ${JOB_POLICY}]\n`);
  for (const name of ['job.yaml', JOB_POLICY]) expect(editor.text(name)).toContain('jobnet/job: rayjob-etl');
  expect(await generate()).toMatchObject({ files: [], policyUri: editor.uri(JOB_POLICY), review: { steps: [] } });
});

test('a dialect is a choice, and another replaces the saved policies', async () => {
  const { editor, target, generate, apply } = await start({ 'ray.yaml': rayCluster('demo') });
  await apply(await generate({ ticked: ['cilium'] }));
  expect(editor.text(RAY_POLICY)).toContain('kind: CiliumNetworkPolicy');
  const { questions } = await editor.request<QuestionsResult>(QUESTIONS_REQUEST, { target });
  expect(questions.filter(({ isTicked }) => isTicked).map(({ id }) => id)).toEqual(['cilium']);

  await apply(await generate({ ticked: ['calico'] }));
  expect(editor.text(RAY_POLICY)).toContain('projectcalico.org/v3');
  expect(editor.text(RAY_POLICY)).not.toMatch(/cilium/i);
});

test('earlier choices are ticked again, and other choices are a change to review', async () => {
  const { editor, target, generate, apply } = await start({ 'ray.yaml': rayCluster('demo') });
  await apply(await generate({ ticked: ['egress'] }));
  const { questions } = await editor.request<QuestionsResult>(QUESTIONS_REQUEST, { target });
  expect(questions.filter(({ isTicked }) => isTicked).map(({ id }) => id)).toEqual(['egress']);

  const result = await generate({ ticked: [] });
  expect(changedLines(result, 'removed')).toContain('policyTypes: [Ingress, Egress]');
  await apply(result);
  expect(editor.text(RAY_POLICY)).not.toContain('Egress');
});

test('the fingerprint changes with an edit that the change would undo, and with no other', async () => {
  const { editor, generate, apply } = await start({ 'ray.yaml': rayCluster('demo') });
  await apply(await generate());
  const fingerprint = async () => (await generate({ ticked: ['egress'] })).review.fingerprint;
  const shown = await fingerprint();

  await editor.type(RAY_POLICY, `${yaml(object('v1', 'ConfigMap', 'mine'))}---\n${editor.text(RAY_POLICY)}`);
  expect(await fingerprint()).toBe(shown);
  await editor.type(RAY_POLICY, editor.text(RAY_POLICY).replace('podSelector:', 'podSelector: # Mine.'));
  expect(await fingerprint()).not.toBe(shown);
});

test('policies on both sides of their job are replaced along with its label', async () => {
  const { editor, generate, apply } = await start({ 'job.yaml': rayJob });
  await apply(await generate());
  const [first, ...rest] = editor.text(JOB_POLICY).split('---\n');
  expect(rest).not.toEqual([]);
  await editor.type(JOB_POLICY, '');
  await editor.type('job.yaml', [first, yaml(rayJob), ...rest].join('---\n'));
  rmSync(path.join(editor.folder, JOB_POLICY));
  await editor.close(JOB_POLICY);

  await apply(await generate({ ticked: ['egress'] }));
  await editor.problems('job.yaml').not.toContain('yaml-syntax');
  expect(editor.text('job.yaml').match(/kind: RayJob/g)).toHaveLength(1);
  expect((await generate()).files).toEqual([]);
});

test('a policy file that was deleted, and is still open, is created again', async () => {
  const { editor, generate, apply } = await start({ 'ray.yaml': rayCluster('demo') });
  await apply(await generate());
  rmSync(path.join(editor.folder, RAY_POLICY));
  expect((await generate()).review).toMatchObject({ steps: [`Create ${RAY_POLICY}.`], files: [{ isNew: true }] });
});

test('the diff hides a secret beside a change, and the edit keeps it', async () => {
  const kustomization = 'resources: [job.yaml]\nsecretGenerator:\n  - { name: db, literals: [password=hunter2] }\n';
  const { editor, generate, apply } = await start({ 'job.yaml': rayJob, 'kustomization.yaml': kustomization });
  const result = await generate();
  expect(changedLines(result, 'kept')).toContainEqual(expect.stringContaining('name: db'));
  expect(JSON.stringify(result.review)).not.toContain('hunter2');
  await apply(result);
  expect(editor.text('kustomization.yaml')).toContain('hunter2');
});

test('the notes and the comments say what is cut off, and name no flag of the command line', async () => {
  const { generate } = await start({ 'job.yaml': rayJob });
  const result = await generate({ ticked: ['egress'] });
  const { notes, steps } = result.review;
  for (const topic of ['internet', OPERATOR, API_SERVER]) expect(notes).toContainEqual(expect.stringContaining(topic));
  expect([...notes, ...steps, ...changedLines(result, 'added')].join('\n')).not.toMatch(/--[a-z]|jobnet generate/);
});

test('the native profile is a change to the job itself', async () => {
  const { generate } = await start({ 'ray.yaml': rayCluster('demo') });
  const result = await generate({ ticked: ['native'] });
  expect(result.review.files).toMatchObject([{ name: 'ray.yaml', isNew: false }]);
  expect(changedLines(result, 'added')).toContain('mode: DenyAllIngress');
  expect(result.review.notes).toContainEqual(expect.stringContaining('RayClusterNetworkPolicy gate'));
});

test('a namespace can be the target', async () => {
  const { editor, generate } = await start({ 'ray.yaml': rayCluster('demo') });
  const [whole, any] = await editor.request<TargetInfo[]>(NAMESPACE_TARGETS_REQUEST, {});
  expect([whole.label, any.label]).toEqual(['Everything in namespace "ml"', 'Any Ray cluster in namespace "ml"']);
  expect(changedLines(await generate({ target: whole.id }), 'added')).toContain('name: jobnet-namespace.default-deny');
  await expect(generate({ target: 'gone' })).rejects.toThrow('no longer in the workspace');
});

test.each([
  ['.jobnet.yaml', 'peers: { operater: {} }\n', 'Correct .jobnet.yaml'],
  ['client.yaml', 'apiVersion: apps/v1\nkind: Deployment\nspec: [\n', 'client.yaml'],
])('nothing is asked or generated while %s is broken', async (name, text, remedy) => {
  const { editor, target, generate } = await start({ 'ray.yaml': rayCluster('demo'), [name]: text });
  const refusal = { code: REFUSAL_CODE, message: expect.stringMatching(`\n\n.*${remedy}`) };
  await expect(editor.request(QUESTIONS_REQUEST, { target })).rejects.toMatchObject(refusal);
  await expect(generate()).rejects.toMatchObject(refusal);
});

describe('missing settings', () => {
  test('the API server is asked for only when a rule leads to it', async () => {
    const { missing } = await start({ 'job.yaml': rayJob });
    expect(await missing({ ticked: [] })).toEqual([OPERATOR]);
    expect(await missing({ ticked: ['egress'] })).toEqual([OPERATOR, API_SERVER]);
    expect(await missing({ ticked: ['egress', 'native'] })).toContain(API_SERVER);
  });

  test('a bare RayCluster has a rule for neither, until a profile admits the operator', async () => {
    const { missing } = await start({ 'ray.yaml': rayCluster('demo') });
    expect(await missing({ ticked: ['egress'] })).toEqual([]);
    expect(await missing({ ticked: ['codeflare'] })).toEqual([OPERATOR]);
  });

  test('a webhook server admits the API server, and no operator', async () => {
    const server = deployment('hook', { ports: [{ containerPort: 9443 }] });
    const objects = [server, service('hook', [{ port: 443, targetPort: 9443 }]), webhookConfiguration('hook')];
    const { generate } = await start({ 'hook.yaml': yaml(...objects) });
    expect((await generate()).missing).toMatchObject([{ name: API_SERVER, hint: expect.stringContaining('tunnel') }]);
  });

  test.each<[string, Files]>([
    ['is in the workspace', { 'op.yaml': deployment('ops/kuberay', { image: 'quay.io/kuberay/operator:v1.4.0' }) }],
    ['has an entry', { '.jobnet.yaml': 'peers: { operators: { kuberay: { labels: { app: ray } } } }\n' }],
  ])('an operator that %s is not asked for', async (_, files) => {
    expect(await (await start({ 'job.yaml': rayJob, ...files })).missing()).toEqual([]);
  });

  const answered = { ticked: ['egress'], answers: { [OPERATOR]: 'ray-ops', [API_SERVER]: '10.1.2.3, 10.4.0.0/28' } };

  test.each([
    ['no file', undefined],
    ['an empty file', ''],
    ['only a comment', '# Ours.'],
    ['an empty document', '# Ours.\n---\n'],
    ['other settings', '# Ours.\ncluster:\n  dns: kubernetes # Ours too.\npeers:\n'],
    ['CRLF', '# Ours.\r\ncluster: { dns: kubernetes }\r\n'],
  ])('answers shape the policies and are stored, given %s', async (_, before) => {
    const config: Files = before === undefined ? {} : { '.jobnet.yaml': before };
    const { editor, generate, apply, missing } = await start({ 'job.yaml': rayJob, ...config });
    const result = await generate(answered);
    expect(await missing({ ticked: ['egress'] }), 'Only the edit stores them.').toEqual([OPERATOR, API_SERVER]);

    await apply(result);
    const after = editor.text('.jobnet.yaml');
    expect(parse(after)).toMatchObject({
      peers: { operators: { kuberay: { namespace: 'ray-ops' } } },
      cluster: { ...parse(before ?? '')?.cluster, apiServer: { addresses: ['10.1.2.3', '10.4.0.0/28'] } },
    });
    for (const comment of before?.match(/#.*/g) ?? []) expect(after).toContain(comment);
    if (before?.includes('\r\n')) expect(after).not.toMatch(/[^\r]\n/);
    for (const text of ['kubernetes.io/metadata.name: ray-ops', 'cidr: 10.1.2.3/32', 'cidr: 10.4.0.0/28']) {
      expect(editor.text(JOB_POLICY)).toContain(text);
    }
    expect(await generate()).toMatchObject({ files: [], missing: [] });
  });

  test('answers and labels go into one edit of a kustomization', async () => {
    const files = { 'app/job.yaml': rayJob, 'app/kustomization.yaml': 'resources: [job.yaml]\n' };
    const { generate, apply } = await start(files);
    const result = await generate(answered);
    expect(result.review.files.map(({ name }) => name)).toEqual([
      `app/${JOB_POLICY}`,
      ...Object.keys(files),
      '.jobnet.yaml',
    ]);
    await apply(result);
    expect((await generate()).files).toEqual([]);
  });

  test('a namespace that reads as another type stays a name', async () => {
    const { editor, generate, apply } = await start({ 'job.yaml': rayJob });
    await apply(await generate({ answers: { [OPERATOR]: '123' } }));
    expect(parse(editor.text('.jobnet.yaml')).peers.operators.kuberay.namespace).toBe('123');
  });

  test('a setting that the user has written since wins over the answer', async () => {
    const { editor, generate } = await start({ 'job.yaml': rayJob });
    await editor.type('.jobnet.yaml', 'peers: { operators: { kuberay: { namespace: mine } } }\n');
    const result = await generate({ answers: { [OPERATOR]: 'ray-ops' } });
    expect(result.review.files.map(({ name }) => name)).toEqual([JOB_POLICY, 'job.yaml']);
    expect(changedLines(result, 'added')).toContain('kubernetes.io/metadata.name: mine');
  });

  test.each([
    [OPERATOR, 'Ray System'],
    [API_SERVER, 'https://10.0.0.1:6443'],
    [API_SERVER, '10.0.0.1, api.example.com'],
    [API_SERVER, ','],
  ])('%s cannot be "%s"', async (name, text) => {
    const { generate } = await start({ 'job.yaml': rayJob });
    await expect(generate({ ticked: ['egress'], answers: { [name]: text } })).rejects.toThrow(`${name} is not valid`);
  });
});
