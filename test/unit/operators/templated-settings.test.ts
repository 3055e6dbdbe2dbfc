import { describe, expect, test } from 'vitest';
import { doubtsIn } from '../../support/doubts';
import { dominoCluster, kubeflowJob, sparkApplication, trainerManager, volcanoJob } from '../../support/jobs';
import { defaultDeny, deployment, object, rayCluster, service, template } from '../../support/manifests';
import { demoWith, flowsOf, head, rayService } from '../../support/ray';
import { analyse } from '../../support/workspace';

type Value = string | number | boolean;

const X = '${X}';
const configMap = (id: string, text: string) => object('v1', 'ConfigMap', id, { data: { 'config.yaml': text } });
const podMonitor = (spec: object) => object('monitoring.coreos.com/v1', 'PodMonitor', 'm', { spec });
const codeFlare = (setting: string) => [
  rayCluster('demo'),
  deployment('odh/codeflare', { image: 'quay.io/project-codeflare/codeflare-operator:v1.15.0' }),
  configMap('odh/codeflare-operator-config', `kuberay:\n  ${setting}`),
];

const SWITCHES: Record<string, (value: Value) => object[]> = {
  autoscaling: (enableInTreeAutoscaling) => [rayCluster('a', { enableInTreeAutoscaling })],
  'token review': (enableK8sTokenAuth) => [rayCluster('a', { authOptions: { enableK8sTokenAuth } })],
  "KubeRay's Ingress": (enableIngress) => [rayCluster('a', head({}, { enableIngress }))],
  'serving on the head': (excludeHeadPodFromServeSvc) => [rayService('a', { excludeHeadPodFromServeSvc })],
  "CodeFlare's proxy": (value) => codeFlare(`rayDashboardOAuthEnabled: ${value}`),
  hostNetwork: (hostNetwork) => [deployment('a', {}, { hostNetwork })],
  "Spark's hostNetwork": (hostNetwork) => [sparkApplication('a', { driver: { hostNetwork } })],
  "Spark's exporter": (exposeDriverMetrics) => [
    sparkApplication('a', { monitoring: { exposeDriverMetrics, prometheus: {} } }),
  ],
  "Domino's dashboard": (enableDashboard) => [dominoCluster('RayCluster', 'a', { enableDashboard })],
  "Domino's policies": (enabled) => [dominoCluster('DaskCluster', 'a', { networkPolicy: { enabled } })],
  "Volcano's policy": (value) => [volcanoJob('a', { svc: [`--disable-network-policy=${value}`] })],
  "a monitor's namespaces": (any) => [podMonitor({ namespaceSelector: { any } })],
  'the status server': (value) => [
    trainerManager([], { volumes: [{ name: 'config', configMap: { name: 'config' } }] }),
    configMap('kubeflow-system/config', `featureGates:\n  TrainJobStatus: ${value}`),
  ],
};

const PORTS: Record<string, (value: Value) => object[]> = {
  'a Service': (port) => [service('a', [{ port }])],
  "a Service's target": (targetPort) => [service('a', [{ port: 80, targetPort }])],
  'a named container port': (containerPort) => [deployment('a', { ports: [{ name: 'web', containerPort }] })],
  'a monitor': (portNumber) => [podMonitor({ podMetricsEndpoints: [{ portNumber }] })],
  'a route': (port) => [
    object('gateway.networking.k8s.io/v1', 'HTTPRoute', 'a', { spec: { rules: [{ backendRefs: [{ port }] }] } }),
  ],
  rayStartParams: (port) => [rayCluster('a', head({}, { rayStartParams: { 'dashboard-port': `${port}` } }))],
};

const causesIn = (objects: object[]) => doubtsIn(...objects).map(({ cause }) => cause);

test.each(Object.entries(SWITCHES))('a template for %s is one doubt', (_, objectsWith) => {
  expect([true, false].flatMap((value) => causesIn(objectsWith(value)))).toEqual([]);
  expect(causesIn(objectsWith(X))).toEqual([expect.stringContaining(X)]);
});

test.each(Object.entries(PORTS))('a template for the port of %s is one doubt', (_, objectsWith) => {
  expect(causesIn(objectsWith(7000))).toEqual([]);
  expect(causesIn(objectsWith(X))).toEqual([expect.stringContaining(X)]);
});

test('a doubt names the object and the field, even if that holds a whole map', () => {
  expect(doubtsIn(sparkApplication('a', { sparkConf: X })).map(({ cause }) => cause)).toEqual([
    'SparkApplication "a" depends on spec.sparkConf, which a template has yet to fill in: ‹${X}›.',
  ]);
});

test('a template for a port of `ray start` is a doubt, marked in the command', () => {
  const [{ at }] = doubtsIn(demoWith({ args: ['ray start --head --port={{ .Values.port }}'] }));
  expect(at!.file.text.slice(at!.start, at!.end)).toContain('--port={{ .Values.port }}');
});

test('a template that hides no flow is no doubt', () => {
  const job = kubeflowJob('PyTorchJob', 'b', { Worker: 1 }, { spec: { elasticPolicy: { maxReplicas: X } } });
  expect(doubtsIn(deployment('a', { ports: [{ containerPort: X }] }), job)).toEqual([]);
  expect(analyse([job]).group('ml/PyTorchJob/b/worker').replicated).toBe(true);
});

describe('a templated value is not taken for the default:', () => {
  test('hostNetwork raises no alarm, and the pods still need DNS', () => {
    const job = (hostNetwork: Value) =>
      analyse([sparkApplication('a', { driver: { hostNetwork }, executor: { hostNetwork } }), defaultDeny()]);
    expect(job(false).findings('error')).not.toEqual([]);
    expect(job(X).findings('error')).toEqual([]);
    const lookups = (value: Value) => flowsOf(job(value), 'ml/SparkApplication/a/driver', 'dns');
    expect(lookups(true)).toEqual([]);
    expect(lookups(X)).toEqual(lookups(false));
  });

  test('numOfHosts may add labels', () => {
    const label = (numOfHosts: Value) =>
      analyse([rayCluster('a', { workerGroupSpecs: [{ groupName: 'w', numOfHosts, template: template() }] })])
        .group('ml/RayCluster/a/w')
        .labels.get('ray.io/replica-host-index');
    expect(label(1)).toBeUndefined();
    expect(label(X)?.optional).toBe(true);
  });

  test('manualSelector holds where the Job has a selector', () => {
    const jobName = (selector?: object) =>
      analyse([object('batch/v1', 'Job', 'a', { spec: { manualSelector: X, selector, template: template() } })]).labels(
        'ml/Job/a',
      )['job-name'];
    expect([jobName(), jobName({ matchLabels: { app: 'a' } })]).toEqual(['a', undefined]);
  });

  test("enableDashboard does not expose Domino's dashboard", () => {
    const listens = (enableDashboard: Value) =>
      analyse([dominoCluster('RayCluster', 'a', { enableDashboard })])
        .group('ml/RayCluster/a/head')
        .listeners.some(({ port }) => port === 8265);
    expect([listens(true), listens(X)]).toEqual([true, false]);
  });

  test("CodeFlare's mutual TLS proves no authentication", () => {
    const { listeners } = analyse(codeFlare(`mTLSEnabled: ${X}`)).group('ml/RayCluster/demo/head');
    expect(listeners.find(({ port }) => port === 10001)).toMatchObject({
      authenticated: false,
      mayBeAuthenticated: true,
    });
  });
});
