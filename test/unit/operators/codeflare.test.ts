import { describe, expect, test } from 'vitest';
import { expectLeastPrivilege } from '../../support/generated';
import { deployment, env, object, rayCluster, rayClusterSpec } from '../../support/manifests';
import { head, kubeRayOperator, rayJob, rayService } from '../../support/ray';
import { analyse } from '../../support/workspace';

const [HEAD, WORKERS] = ['ml/RayCluster/demo/head', 'ml/RayCluster/demo/workers'];
const operator = (tag = 'v1.15.0') =>
  deployment('opendatahub/codeflare', { image: `quay.io/project-codeflare/codeflare-operator:${tag}` });
const settings = (text: string) =>
  object('v1', 'ConfigMap', 'opendatahub/codeflare-operator-config', { data: { 'config.yaml': text } });
const notebook = deployment('lab/notebook', env({ RAY_ADDRESS: 'ray://demo-head-svc.ml:10001' }));

describe('CodeFlare', () => {
  test('isolates every cluster, and opens only what mutual TLS or its proxy guards', () => {
    const analysed = analyse([rayCluster('demo'), operator(), notebook]);
    expect(analysed.findings('hint')).toEqual([]);
    const names = [HEAD, WORKERS].flatMap((id) =>
      analysed.model.listPoliciesOn(analysed.group(id)).map(({ name }) => name),
    );
    expect(names).toEqual(['demo-head-6161c9cb', 'demo-workers-13d907d0']);
    expect([8443, 10001, 8265].map((port) => analysed.reach('pod:lab', HEAD, port))).toEqual([
      'allowed',
      'allowed',
      'denied',
    ]);
    expect(analysed.reach('pod:ml', HEAD, 8265)).toBe('allowed');
    expect(analysed.reach('pod:ml', WORKERS, 8080)).toBe('denied');
  });

  test('without mutual TLS locks out other namespaces, and the fix is a policy beside its own', () => {
    const analysed = analyse([rayCluster('demo'), operator(), settings('kuberay: {mTLSEnabled: false}'), notebook]);
    expect(analysed.findings()).toEqual(['error client-port-blocked']);
    expect(analysed.fix('client-port-blocked').reach('lab/Deployment/notebook', HEAD, 10001)).toBe('allowed');
  });

  test.each([
    ['v1.4.0', ['error job-traffic-blocked']],
    ['v1.4.1', []],
    ['dev', []],
  ])('%s gives %j', (tag, findings) => {
    expect(analyse([rayCluster('demo'), operator(tag)]).findings()).toEqual(findings);
  });

  test('rejects enableIngress', () => {
    const analysed = analyse([rayCluster('demo', head({}, { enableIngress: true })), operator()]);
    expect(analysed.finding('invalid-manifest').marked).toBe('true');
  });

  test('admits a submitter and the operator to the dashboard, but nobody to Serve', () => {
    expect(analyse([rayJob('etl'), operator(), kubeRayOperator()]).findings()).toEqual([]);
    const serving = analyse([rayService('llm'), operator(), kubeRayOperator()]);
    expect(serving.finding('operator-traffic-blocked').message).toContain('port 8000');
  });

  test.each([
    ['codeflare: {}', [], 'denied'],
    ['codeflare: {enabled: false}', [operator()], 'allowed'],
    ['{}', [], 'allowed'],
  ])('with the configuration %s', (config, more, verdict) => {
    const analysed = analyse({ '.jobnet.yaml': config, 'all.yaml': [rayCluster('demo'), ...more] });
    expect(analysed.reach('pod:lab', HEAD, 6379)).toBe(verdict);
  });
});

describe('AppWrapper', () => {
  const inner = { apiVersion: 'ray.io/v1', kind: 'RayCluster', metadata: { name: 'demo' }, spec: rayClusterSpec() };
  const wrapper = (component: object = {}) =>
    object('workload.codeflare.dev/v1beta2', 'AppWrapper', 'wrap', {
      spec: { components: [{ template: inner, ...component }] },
    });
  const podSetInfos = [{ labels: { set: 'first' } }, { labels: { set: 'second' } }];
  const paths = ['workerGroupSpecs[0]', 'headGroupSpec'].map((group) => ({ path: `template.spec.${group}.template` }));

  test.each([
    [undefined, ['first', 'second']],
    [paths, ['second', 'first']],
  ])('gives each pod set its labels', (podSets, values) => {
    const analysed = analyse([wrapper({ podSets, podSetInfos })]);
    expect([HEAD, WORKERS].map((id) => analysed.labels(id).set)).toEqual(values);
  });

  test('gets policies in its own namespace, written after it', () => {
    expectLeastPrivilege([wrapper()], 'RayCluster/demo');
    expect(analyse([wrapper()]).fix('job-unprotected').reach('pod:ml', HEAD, 6379)).toBe('denied');
  });
});
