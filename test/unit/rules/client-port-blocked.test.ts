import { expect, test } from 'vitest';
import { deployment, env, pods, policy, rayCluster, tcp, template } from '../../support/manifests';
import { demoWith, rayJob, rayService } from '../../support/ray';
import { analyse } from '../../support/workspace';

const DEMO = { 'ray.io/cluster': 'demo' };
const HEAD = 'ml/RayCluster/demo/head';
const OUTSIDE = 'ip:203.0.113.7';
const TLS = env({ RAY_USE_TLS: '1' });
const isolated = (...ingress: object[]) => policy('p', DEMO, { ingress: [{ from: [pods(DEMO)] }, ...ingress] });
const notebook = deployment('lab/notebook', env({ RAY_ADDRESS: 'ray://demo-head-svc.ml:10001' }));

const RULE = 'client-port-blocked';
const NARROW = [
  'Add the client port 10001 for Deployment "notebook"',
  'Add the client port 10001 for Deployment "notebook", on all pods of the existing policy',
  'Add the client port 10001 for the pods in namespace "lab"',
  'Add the client port 10001 for Deployment "notebook" and the pods in namespace "ml"',
];

test("can open the port to the job's own namespace too", () => {
  const analysed = analyse([rayCluster('demo'), isolated(), notebook]).fix(RULE, 'namespace "ml"');
  const verdicts = ['lab/Deployment/notebook', 'pod:ml', 'pod:lab'].map((from) => analysed.reach(from, HEAD, 10001));
  expect(verdicts).toEqual(['allowed', 'allowed', 'denied']);
});

test('offers the client, its namespace, and anyone only behind authentication', () => {
  expect(analyse([rayCluster('demo'), isolated(), notebook]).fixes(RULE)).toEqual(NARROW);
  const guarded = analyse([demoWith(TLS), isolated(), notebook]);
  expect(guarded.fixes(RULE)).toEqual([...NARROW, 'Add the client port 10001 for anyone']);
  expect(guarded.fix(RULE, 'anyone').reach(OUTSIDE, HEAD, 10001)).toBe('allowed');
});

test('the fix for a namespace admits it even where a rule names just the client', () => {
  const rule = { from: [pods({ app: 'notebook' }, 'lab')], ports: tcp(8265) };
  const analysed = analyse([rayCluster('demo'), isolated(rule), notebook]).fix(RULE, 'namespace');
  expect([10001, 8265].map((port) => analysed.reach('pod:lab', HEAD, port))).toEqual(['allowed', 'denied']);
});

test('never offers the dashboard to anyone for mutual TLS', () => {
  const titles = analyse([demoWith(TLS), isolated()]).fixes(RULE);
  expect(titles.filter((title) => title.includes('anyone'))).toEqual(['Add the client port 10001 for anyone']);
});

test('a job on the host network is not known to be closed', () => {
  const headGroupSpec = { template: template(undefined, {}, { hostNetwork: true }) };
  expect(analyse([rayCluster('demo', { headGroupSpec }), isolated()]).findings('info')).toEqual([]);
});

test('the note on a closed job is for a RayCluster alone', () => {
  const closed = { networkPolicy: { mode: 'DenyAllIngress' } };
  const notes = (job: object) =>
    analyse([job])
      .findings('info')
      .filter((finding) => finding.endsWith(RULE));
  expect(notes(rayCluster('demo', closed))).toEqual([`info ${RULE}`]);
  expect(notes(rayService('llm', {}, closed))).toEqual([]);
  expect(notes(rayJob('etl', { submissionMode: 'InteractiveMode' }, closed))).toEqual([]);
});
