import { describe, expect, test } from 'vitest';
import { expectLeastPrivilege, withGeneratedPolicies } from '../../support/generated';
import { JOB_FIXTURES, sparkApplication } from '../../support/jobs';
import { DNS_RULE, pods, policy, tcp, template } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const [DRIVER, EXECUTOR] = ['ml/SparkApplication/pi/driver', 'ml/SparkApplication/pi/executor'];
const APP = { 'sparkoperator.k8s.io/app-name': 'pi' };
const FIXED_PORTS = policy('pi', APP, { ingress: [{ from: [pods(APP)], ports: tcp(7078, 7079) }] });

describe('labels', () => {
  test('come from the resource, the role, its template and sparkConf', () => {
    const application = sparkApplication('pi', {
      driver: { labels: { own: 'a' }, template: template({ templated: 'b' }) },
      sparkConf: { 'spark.kubernetes.driver.label.configured': 'c' },
    });
    const labels = { team: 'd', 'kueue.x-k8s.io/queue-name': 'e' };
    const analysed = analyse([{ ...application, metadata: { ...application.metadata, labels } }]);
    const [driver, executor] = [analysed.labels(DRIVER), analysed.labels(EXECUTOR)];
    expect(driver).toMatchObject({
      ...APP,
      'spark-role': 'driver',
      own: 'a',
      templated: 'b',
      configured: 'c',
      team: 'd',
    });
    expect(driver).not.toHaveProperty(['kueue.x-k8s.io/queue-name']);
    expect(driver).not.toHaveProperty(['sparkoperator.k8s.io/mutated-by-spark-operator']);
    expect(executor).toMatchObject({ team: 'd', 'sparkoperator.k8s.io/mutated-by-spark-operator': 'true' });
    expect(executor).not.toHaveProperty('configured');
  });

  test('of a scheduled application are selected by its own name', () => {
    const stale = policy('p', { 'sparkoperator.k8s.io/app-name': 'demo' });
    const scheduled = JOB_FIXTURES.ScheduledSparkApplication;
    expect(analyse([scheduled, stale]).findings()).toEqual(['warning selector-matches-nothing']);
    const generated = withGeneratedPolicies([scheduled], 'ScheduledSparkApplication/demo').text('generated.yaml');
    expect(generated).toContain('sparkoperator.k8s.io/scheduled-app-name: demo');
  });
});

describe('flows', () => {
  test('need more than the ports that executors declare', () => {
    const analysed = analyse([sparkApplication('pi'), FIXED_PORTS]);
    expect(analysed.findings()).toEqual(['error job-traffic-blocked']);
    expect(analysed.fix('job-traffic-blocked').reach(EXECUTOR, EXECUTOR, 41000)).toBe('allowed');
  });

  test('need just those ports once the block manager is pinned', () => {
    const application = sparkApplication('pi', { sparkConf: { 'spark.blockManager.port': '7079' } });
    expect(analyse([application, FIXED_PORTS]).findings('info')).toEqual([]);
  });

  test('lead from the driver alone to the API server', () => {
    const egress = policy('pi', APP, { policyTypes: ['Egress'], egress: [{ to: [pods(APP)] }, DNS_RULE] });
    const analysed = analyse([sparkApplication('pi'), egress]);
    expect(analysed.findings()).toEqual(['error api-server-blocked']);
    analysed.fix('api-server-blocked');
    expect(analysed.reach(DRIVER, 'ip:10.0.0.1', 6443)).toBe('allowed');
    expect(analysed.reach(EXECUTOR, 'ip:10.0.0.1', 6443)).toBe('denied');
  });

  test('include the exporter and remote files', () => {
    const application = sparkApplication('pi', {
      mainApplicationFile: 'http://files.example.com/pi.py',
      monitoring: { exposeDriverMetrics: true, prometheus: {} },
    });
    const analysed = expectLeastPrivilege([application], 'SparkApplication/pi');
    expect(analysed.reach('pod:monitoring', DRIVER, 8090)).toBe('allowed');
    expect(analysed.reach('pod:monitoring', EXECUTOR, 8090)).toBe('denied');
    expect(analysed.reach(DRIVER, 'ip:203.0.113.7', 80)).toBe('allowed');
  });
});

test.each([
  [{ sparkVersion: '4.1.0' }, 'allowed'],
  [{ sparkVersion: '4.2.0' }, 'denied'],
  [
    {
      sparkVersion: '4.2.0',
      sparkConf: { 'spark.kubernetes.driver.pod.excludedFeatureSteps': 'a.NetworkPolicyFeatureStep' },
    },
    'allowed',
  ],
])("Spark's own policy with %j leaves a stranger %s", (spec, verdict) => {
  const analysed = analyse([sparkApplication('pi', spec)]);
  expect(analysed.reach('pod:ml', EXECUTOR, 7079)).toBe(verdict);
  expect(analysed.reach(DRIVER, EXECUTOR, 41000)).toBe('allowed');
});
