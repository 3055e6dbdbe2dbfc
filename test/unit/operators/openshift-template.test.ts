import { expect, test } from 'vitest';
import { defaultDeny, deployment, object, policy, rayCluster } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const template = (objects: object[], parameters: object[] = [], more = {}) =>
  object('template.openshift.io/v1', 'Template', 'stack', { objects, parameters, ...more });

test('the objects of a Template are checked, and a fix lands among them', () => {
  const analysed = analyse([template([rayCluster('demo'), defaultDeny()])]);
  expect(analysed.findings()).toEqual(['error job-traffic-blocked']);
  expect(analysed.fix('job-traffic-blocked').findings()).toEqual([]);
});

test('a parameter has its default, as text or as a number', () => {
  const guard = policy('api', { app: '${NAME}' }, { ingress: [{ ports: [{ port: '${{PORT}}' }] }] });
  const parameters = [
    { name: 'NAME', value: 'api' },
    { name: 'PORT', value: '8080' },
  ];
  const analysed = analyse([template([deployment('${NAME}'), guard], parameters)]);
  expect(analysed.findings()).toEqual([]);
  expect([8080, 8081].map((port) => analysed.reach('pod:ml', 'ml/Deployment/api', port))).toEqual([
    'allowed',
    'denied',
  ]);
});

test('a parameter with no default is an unknown value', () => {
  const guard = policy('api', { app: 'api' }, { ingress: [{ ports: [{ port: '${{PORT}}' }] }] });
  const analysed = analyse([template([deployment('api'), guard], [{ name: 'PORT', required: true }])]);
  expect(analysed.reach('pod:ml', 'ml/Deployment/api', 8080)).toBe('unknown');
});

test('the labels of a Template reach a bare Pod, and no pod template', () => {
  const objects = [object('v1', 'Pod', 'debug'), deployment('api')];
  const analysed = analyse([template(objects, [], { labels: { team: 'a' } })]);
  expect([analysed.labels('ml/Pod/debug').team, analysed.labels('ml/Deployment/api').team]).toEqual(['a', undefined]);
});
