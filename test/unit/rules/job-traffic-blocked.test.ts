import { expect, test } from 'vitest';
import { defaultDeny, deployment, pods, policy, rayCluster, tcp } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const RULE = 'job-traffic-blocked';
const DEMO = { 'ray.io/cluster': 'demo' };
const [HEAD, WORKERS] = ['ml/RayCluster/demo/head', 'ml/RayCluster/demo/workers'];

test('a default deny cuts a job apart, and the fix admits only its own pods', () => {
  const analysed = analyse([rayCluster('demo'), deployment('web'), defaultDeny()]);
  expect(analysed.findings()).toEqual([`error ${RULE}`]);
  expect(analysed.fix(RULE).findings()).toEqual([]);
  expect(analysed.reach(WORKERS, HEAD, 6379)).toBe('allowed');
  expect(analysed.reach('ml/Deployment/web', HEAD, 6379)).toBe('denied');
});

test('the well-known ports are not enough', () => {
  const listed = policy('p', DEMO, { ingress: [{ from: [pods(DEMO)], ports: tcp(6379, 8265, 10001) }] });
  expect(analyse([rayCluster('demo'), listed]).findings()).toEqual([`error ${RULE}`]);
});

test('is silent when the job admits itself on every port', () => {
  const own = policy('p', DEMO, { ingress: [{ from: [pods(DEMO)] }] });
  expect(analyse([rayCluster('demo'), own]).findings()).toEqual([]);
});
