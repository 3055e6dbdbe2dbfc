import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { LIMITS } from '../../../server/src/manifests/limits';
import { exercise } from '../../support/exercise';
import { volcanoJob } from '../../support/jobs';
import { defaultDeny, deployment, object, policy, rayCluster, yaml } from '../../support/manifests';
import { mutants, SAMPLES } from '../../support/mutations';
import { analyse } from '../../support/workspace';

const numbered = <T>(count: number, value: T) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`n${at}`, value]));

test.each([
  ['manifests', SAMPLES, 50],
  ['settings', SAMPLES.filter((sample) => '.jobnet.yaml' in sample), 12],
])('mutated %s are analysed, fixed, generated for and shown without a failure', (_, samples, numRuns) => {
  const cursors = fc.array(fc.noBias(fc.nat()), { minLength: 5, maxLength: 5 });
  const property = fc.property(mutants(samples), cursors, (files, offsets) => {
    expect(exercise(analyse(files).workspace, offsets)).toEqual([]);
  });
  fc.assert(property, { seed: 9, numRuns });
});

test('no fix takes a file past a limit, which would only hide its finding', () => {
  const text = yaml(rayCluster('demo'));
  const fixes = (comments: number) => analyse({ 'a.yaml': '#\n'.repeat(comments) + text }).fixes('job-unprotected');
  const { lines } = LIMITS;
  Object.assign(LIMITS, { lines: 200 });
  onTestFinished(() => void Object.assign(LIMITS, { lines }));
  expect(fixes(0)).toHaveLength(1);
  expect(fixes(195 - text.split('\n').length)).toEqual([]);
});

test.each(['__proto__', 'constructor', 'toString'])('%s is an ordinary name, label, kind and plugin', (word) => {
  const workspace = analyse([
    volcanoJob(`${word}/${word}`, { svc: [], [word]: [] }, { [word]: 1e9, worker: 1e9 }),
    object('v1', word, word),
    policy(`${word}/${word}`, { [word]: word }),
    defaultDeny(word, ['Ingress', 'Egress']),
  ]);
  expect(exercise(workspace.workspace, [60, 120, 180])).toEqual([]);
  expect(workspace.podIds()).toContain(`${word}/Job/${word}/${word}`);
});

test('a kind named like a property of every object is no policy', () => {
  const broken = 'apiVersion: v1\nkind: constructor\nmetadata:\n  name: a\n  namespace: ml\nspec: [';
  const workspace = analyse({ 'a.yaml': broken, 'b.yaml': [deployment('api'), defaultDeny()] });
  expect(workspace.reach('pod:ml', 'ml/Deployment/api', 80)).toBe('denied');
});

test.each([
  ['thousands of wrong keys', numbered(3000, 1)],
  ['thousands of wrong values', { exclude: Array.from({ length: 3000 }, () => ({})) }],
  ['a list', '- a'],
  ['merge conflict markers', '<<<<<<< ours\nrules: {}\n=======\n>>>>>>> theirs\n'],
  ['an alias cycle', 'cluster: &a {istio: *a}'],
  ['deep nesting', `exclude: ${'['.repeat(1000)}`],
  ['an inherited key', 'constructor: {prototype: 1}'],
])('settings with %s get one error, and the manifests are analysed', (_, settings) => {
  const files = { '.jobnet.yaml': settings, 'a.yaml': [deployment('checkout'), policy('p', { app: 'chekcout' })] };
  expect(analyse(files).findings()).toEqual(['error invalid-config', 'warning selector-matches-nothing']);
});
