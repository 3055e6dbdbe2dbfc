import { describe, expect, test } from 'vitest';
import { expectLeastPrivilege } from '../../support/generated';
import { defaultDeny, deployment, env, rayCluster } from '../../support/manifests';
import { flowsOf, head, kubeRayOperator, rayJob, rayService } from '../../support/ray';
import { analyse } from '../../support/workspace';

const [HEAD, SERVE_HEAD] = ['ml/RayCluster/demo/head', 'ml/RayService/llm/head'];

const release = (tag: string, gates?: string) =>
  kubeRayOperator({ image: `quay.io/kuberay/operator:${tag}`, args: gates ? [`--feature-gates=${gates}`] : [] });
const caller = (url: string) => deployment('app', env({ URL: url }));

describe('a RayService', () => {
  test.each([
    ['v1.0.0', ['operator > head: port 52365', 'operator > head: port 8000', 'operator > workers: port 8000']],
    ['v1.1.0', ['operator > head: port 8000', 'operator > head: port 8265']],
    ['nightly', ['operator > head: port 8000', 'operator > head: port 8265']],
  ])('is called by KubeRay %s', (tag, flows) => {
    expect(flowsOf(analyse([rayService('llm'), release(tag)]), SERVE_HEAD, 'operator')).toEqual(flows);
    expectLeastPrivilege([rayService('llm'), release(tag)], 'RayService/llm');
  });

  test('may move the agent in 1.0, and needs no port named dashboard there', () => {
    const service = rayService('llm', {}, head({ ports: [{ name: 'dashboard-agent', containerPort: 52000 }] }));
    const analysed = analyse([service, release('v1.0.0')]);
    expect(flowsOf(analysed, SERVE_HEAD, 'operator')).toContain('operator > head: port 52000');
    expect(analysed.findings('info')).not.toContain('info invalid-manifest');
  });

  test('differs from a RayJob, which 1.0 polls on the dashboard', () => {
    const analysed = analyse([rayJob('etl'), release('v1.0.0')]);
    expect(flowsOf(analysed, 'ml/RayJob/etl/head', 'operator')).toEqual(['operator > head: port 8265']);
  });

  test.each([
    ['v1.7.0', undefined, false],
    ['v1.7.0', 'RayServiceIncrementalUpgrade=false', true],
    ['v1.6.2', undefined, true],
    ['v1.6.2', 'RayServiceIncrementalUpgrade=true', false],
  ])('that upgrades incrementally under %s with %s has its own Service: %s', (tag, gates, hasService) => {
    const service = rayService('llm', {
      upgradeStrategy: { type: 'NewClusterWithIncrementalUpgrade' },
      serveService: { metadata: { name: 'front' } },
    });
    const flows = flowsOf(analyse([service, release(tag, gates), caller('http://front:8000')]), SERVE_HEAD, 'client');
    expect(flows.includes('app > head: port 8000')).toBe(hasService);
  });
});

describe('names', () => {
  test.each([
    ['v1.3.2', rayCluster, 63],
    ['v1.3.2', rayJob, 46],
    ['v1.4.0', rayCluster, 53],
    ['v1.4.0', rayJob, 47],
  ])('have a limit in %s', (tag, make, longest) => {
    const problems = (length: number) =>
      analyse([make('a'.repeat(length)), release(tag)])
        .findings()
        .filter((finding) => finding.endsWith('invalid-manifest'));
    expect([problems(longest), problems(longest + 1)]).toEqual([[], ['warning invalid-manifest']]);
  });

  test('are shortened before 1.4, in Services and in the identifier', () => {
    const name = `${'a'.repeat(17)}-${'b'.repeat(40)}`;
    const id = `ml/RayCluster/${name}`;
    const analysed = analyse([rayCluster(name), release('v1.3.2'), caller(`ray://r${'b'.repeat(40)}-head-svc`)]);
    expect(flowsOf(analysed, `${id}/head`, 'client')).toEqual(['app > head: port 10001']);
    expect(analysed.labels(`${id}/workers`)['ray.io/identifier']).toBe(`${name.slice(2)}-worker`);
  });
});

describe('a field of a later release', () => {
  const isolated = rayCluster('demo', { networkPolicy: { mode: 'DenyAllIngress' } });

  test('creates no policy, and the warning names both releases', () => {
    const analysed = analyse([isolated, release('v1.6.2')]);
    expect(analysed.reach('pod:other', HEAD, 8265)).toBe('allowed');
    expect(analysed.finding('invalid-manifest')).toMatchObject({
      severity: 'warning',
      marked: 'networkPolicy',
      message: expect.stringMatching(/1\.7\.0.*1\.6\.2/),
    });
  });

  test.each([
    ['1.7', release('v1.7.0', 'RayClusterNetworkPolicy=true')],
    ['an image whose tag is no release of KubeRay', kubeRayOperator({ image: 'example.com/operator:1.0.3' })],
  ])('is read by %s', (_, operator) => {
    const analysed = analyse([isolated, operator]);
    expect(analysed.reach('pod:other', HEAD, 8265)).toBe('denied');
    expect(analysed.findings()).toEqual([]);
  });

  test.each([
    ['v1.5.0', false],
    ['v1.5.1', true],
  ])('guards the head in %s: %s', (tag, authenticated) => {
    const { listeners } = analyse([rayCluster('demo', { authOptions: { mode: 'token' } }), release(tag)]).group(HEAD);
    expect(listeners.find(({ port }) => port === 8265)).toMatchObject({ authenticated });
  });
});

test('embedded storage for the GCS needs its gate', () => {
  const cluster = rayCluster('demo', { gcsFaultToleranceOptions: { backend: 'rocksdb' } });
  const under = (gates?: string) => analyse([cluster, release('v1.7.0', gates), defaultDeny()]);
  expect(under('GCSFaultToleranceEmbeddedStorage=true').findings()).toEqual(['error job-traffic-blocked']);
  expect(under().findings()).toEqual([]);
  expect(under().finding('invalid-manifest').message).toContain('GCSFaultToleranceEmbeddedStorage');
});
