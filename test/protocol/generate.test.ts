import { expect, test } from 'vitest';
import {
  GENERATE_REQUEST,
  NAMESPACE_TARGETS_REQUEST,
  QUESTIONS_REQUEST,
  TARGETS_REQUEST,
  type GenerateResult,
  type QuestionsResult,
  type TargetInfo,
} from '../../server/src/lsp/protocol';
import { startServer } from '../support/lsp';
import { object, rayCluster, rayClusterSpec } from '../support/manifests';
import type { Files } from '../support/workspace';

async function start(files: Files) {
  const editor = await startServer(files);
  const [{ id: target }] = await editor.request<TargetInfo[]>(TARGETS_REQUEST, {});
  const generate = (params: object = {}) => editor.request<GenerateResult>(GENERATE_REQUEST, { target, ...params });
  return { editor, target, generate };
}

test('the edit that goes with a saved draft labels the pods and lists the file', async () => {
  const job = object('ray.io/v1', 'RayJob', 'etl', { spec: { rayClusterSpec: rayClusterSpec() } });
  const { editor, generate } = await start({ 'job.yaml': job, 'kustomization.yaml': 'resources: [job.yaml]\n' });
  const draft = await generate();
  expect(draft).toMatchObject({ isNew: true, uri: editor.uri('rayjob-etl-network-policy.yaml') });
  expect(draft.steps).toHaveLength(2);

  await editor.type('mine.yaml', draft.yaml);
  await editor.apply((await generate({ savedAs: editor.uri('mine.yaml') })).edit);
  expect(editor.text('kustomization.yaml')).toBe('resources: [job.yaml, mine.yaml]\n');
  expect(editor.text('job.yaml')).toContain('jobnet/job: rayjob-etl');
  expect(await generate()).toMatchObject({
    isNew: false,
    uri: editor.uri('mine.yaml'),
    edit: { changes: {} },
    steps: [],
  });
});

test('earlier choices are ticked again, and other choices are a change to review', async () => {
  const { editor, target, generate } = await start({ 'ray.yaml': rayCluster('demo') });
  await editor.type('policy.yaml', (await generate({ ticked: ['egress'] })).yaml);
  const { questions } = await editor.request<QuestionsResult>(QUESTIONS_REQUEST, { target });
  expect(questions.filter(({ isTicked }) => isTicked).map(({ id }) => id)).toEqual(['egress']);

  const { review, edit } = await generate({ ticked: [] });
  expect(review?.uri).toBe(editor.uri('policy.yaml'));
  await editor.apply(edit);
  expect(editor.text('policy.yaml')).toBe(review?.text);
  expect(review?.text).not.toContain('Egress');
});

test('the native profile is a change to the job itself', async () => {
  const { editor, generate } = await start({ 'ray.yaml': rayCluster('demo') });
  expect(await generate({ ticked: ['native'] })).toMatchObject({
    isNew: false,
    review: { uri: editor.uri('ray.yaml'), text: expect.stringContaining('mode: DenyAllIngress') },
    notes: [expect.stringContaining('RayClusterNetworkPolicy gate')],
  });
});

test('a namespace can be the target', async () => {
  const { editor, generate } = await start({ 'ray.yaml': rayCluster('demo') });
  const [whole, any] = await editor.request<TargetInfo[]>(NAMESPACE_TARGETS_REQUEST, {});
  expect([whole.label, any.label]).toEqual(['Everything in namespace "ml"', 'Any Ray cluster in namespace "ml"']);
  expect((await generate({ target: whole.id })).yaml).toContain('jobnet-namespace.default-deny');
  await expect(generate({ target: 'gone' })).rejects.toThrow('no longer in the workspace');
});
