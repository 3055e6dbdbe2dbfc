import { expect, test } from 'vitest';
import { explainConnection, listNextChoices } from '../../../server/src/features/preview/explain-connection';
import { deployment, env, pods, policy, rayCluster } from '../../support/manifests';
import { cursorOn } from '../../support/preview';
import { analyse } from '../../support/workspace';

const OWN = { 'ray.io/cluster': 'demo' };
const [from, to] = ['ml/Deployment/notebook', 'ml/RayCluster/demo/head'];
const analysed = analyse({
  'all.yaml': [
    deployment('api'),
    rayCluster('demo'),
    deployment('notebook', env({ RAY_ADDRESS: 'ray://demo-head-svc:10001' })),
  ],
  'policy.yaml': policy('demo', OWN, { ingress: [{ from: [pods(OWN)] }] }),
});
const query = cursorOn(analysed, 'ingress', 'policy.yaml');
const choices = (answers: object) => listNextChoices(analysed.workspace, query, answers).map(({ value }) => value);
const explained = (question: object) =>
  explainConnection(analysed.workspace, query, { from, to, port: '10001', ...question });

test('offers the blocked flow of the job at the cursor first, and every other end once', () => {
  expect([choices({})[0], choices({ from })[0], choices({ from, to })[0]]).toEqual([from, to, '10001']);
  expect(choices({})).toEqual(expect.arrayContaining(['ml/Deployment/api', 'the API server']));
  expect(new Set(choices({})).size).toBe(choices({}).length);
  expect(choices({ from, to })).toContain('8265');
});

test('gives each direction its verdict, the isolating policy and the nearest rule', () => {
  const { verdict, sides, needs } = explained({});
  expect([verdict, ...sides.map((side) => side.verdict)]).toEqual(['denied', 'allowed', 'denied']);
  expect(sides[1].reasons).toMatchObject([
    { text: 'NetworkPolicy "demo" isolates the pods.', place: { label: 'policy.yaml:7' } },
    { text: expect.stringContaining('came nearest'), place: { label: 'policy.yaml:11' } },
  ]);
  expect([needs.length, explained({ port: '8265' }).needs.length]).toEqual([1, 0]);
});

test('explains alternative policies apart only where they have different reasons', () => {
  const listReasons = (first: object, second: object) => {
    const variants = analyse({
      'all.yaml': [deployment('api'), deployment('notebook'), policy('deny', { app: 'api' })],
      'first.yaml': policy('extra', { app: 'api' }, first),
      'second.yaml': policy('extra', { app: 'api' }, second),
    });
    const question = { from, to: 'ml/Deployment/api', port: '80' };
    return explainConnection(variants.workspace, cursorOn(variants), question).sides[1].reasons.map(({ text }) => text);
  };
  const egress = { policyTypes: ['Egress'] };
  expect(listReasons(egress, { ...egress, egress: [{}] })).toEqual([
    'NetworkPolicy "deny" isolates the pods.',
    'No rule admits this peer or this port.',
  ]);
  expect(listReasons(egress, { ingress: [{}] }).filter((text) => text.startsWith('With'))).toEqual([
    'With alternative 1 it is denied:',
    'With alternative 2 it is allowed:',
  ]);
});

test('takes addresses, imagined pods, stand-ins and other protocols', () => {
  expect(explained({ from: 'ip:203.0.113.7' })).toMatchObject({ verdict: 'denied', sides: { length: 1 } });
  expect(explained({ from: 'pod:ml:ray.io/cluster=demo' }).verdict).toBe('allowed');
  expect(explained({ to: 'cluster DNS', port: '53/udp' })).toMatchObject({ verdict: 'allowed', ports: 'UDP 53' });
});

test('says what is wrong with an end or a port', () => {
  expect(() => explained({ to: 'ip:nonsense' })).toThrow('"ip:nonsense" is not a pod group');
  for (const port of ['0', '65536', '90-80', '80/icmp']) expect(() => explained({ port })).toThrow('is not a port');
});
