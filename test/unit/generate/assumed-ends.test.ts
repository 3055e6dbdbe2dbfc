import { describe, expect, test } from 'vitest';
import { trainJob } from '../../support/jobs';
import { defaultDeny, DNS_RULE, object, pods, policy, rayCluster, rayClusterSpec, tcp } from '../../support/manifests';
import { analyse, type Analysed } from '../../support/workspace';
import { generate } from './support';

const HEAD = 'ml/RayCluster/demo/head';
const autoscaled = rayCluster('demo', { enableInTreeAutoscaling: true });
const etl = object('ray.io/v1', 'RayJob', 'etl', { spec: { rayClusterSpec: rayClusterSpec({ app: 'etl' }) } });

describe('an API server with no known address', () => {
  const verdictsIn = (analysed: Analysed) =>
    [443, 6443].map((port) =>
      ['10.0.0.2', 'fd00::1', '203.0.113.7', '2001:db8::1', '169.254.169.254']
        .filter((address) => analysed.reach(HEAD, `ip:${address}`, port) === 'allowed')
        .join(' '),
    );
  const PRIVATE_ON_443 = ['10.0.0.2 fd00::1', '10.0.0.2 fd00::1 203.0.113.7 2001:db8::1 169.254.169.254'];
  const egressTo = (...rules: object[]) => [
    autoscaled,
    policy('out', {}, { policyTypes: ['Egress'], egress: [DNS_RULE, { to: [{ podSelector: {} }] }, ...rules] }),
  ];

  test.each([{}, { namespace: 'ml' }, { namespace: 'ml', any: 'RayCluster' }, { profile: 'native' }])(
    'gets 443 on private ranges only with %j',
    (flags) => {
      const { after, remarks } = generate([autoscaled], { egress: true, ...flags });
      expect(verdictsIn(after)).toEqual(PRIVATE_ON_443);
      expect(after.findings()).toEqual([]);
      expect(remarks).toContain('set cluster.apiServer.addresses');
      expect(remarks).toContain('Egress on port 6443 stays open to every address');
    },
  );

  test('gets the same from the fix', () => {
    const fixed = analyse(egressTo()).fix('api-server-blocked');
    expect(verdictsIn(fixed)).toEqual(PRIVATE_ON_443);
    expect(fixed.text()).toContain('set cluster.apiServer.addresses');
  });

  test('may be public in a written policy', () => {
    const written = egressTo({ to: [{ ipBlock: { cidr: '203.0.113.7/32' } }], ports: tcp(443, 6443) });
    expect(analyse(written).findings('info')).not.toContainEqual(expect.stringContaining('api-server-blocked'));
  });

  test('is not assumed once the address is set', () => {
    const settings = { cluster: { apiServer: { addresses: ['203.0.113.7'] } } };
    const { after, remarks } = generate({ 'all.yaml': autoscaled, '.jobnet.yaml': settings }, { egress: true });
    expect(verdictsIn(after)).toEqual(['203.0.113.7', '203.0.113.7']);
    expect(remarks).not.toContain('API server');
  });

  test("is not admitted again by the namespace's policies", () => {
    const { text } = generate([autoscaled], { egress: true });
    expect(generate({ 'all.yaml': autoscaled, 'job.yaml': text }, { namespace: 'ml' }).text).not.toContain('port: 443');
  });
});

describe('an operator that the workspace does not hold', () => {
  const LABEL = { 'app.kubernetes.io/component': 'kuberay-operator' };
  const admittedIn = (
    analysed: Analysed,
    to = 'ml/RayJob/etl/head',
    label = 'app.kubernetes.io/component=kuberay-operator',
  ) =>
    ['tenant', 'ray-system', 'default', 'opendatahub'].filter(
      (namespace) => analysed.reach(`pod:${namespace}:${label}`, to, 8265) === 'allowed',
    );

  test.each([{}, { namespace: 'ml' }, { namespace: 'ml', any: 'RayCluster' }, { profile: 'native' }])(
    "is admitted from its installers' namespaces only with %j",
    (flags) => {
      const { after, remarks } = generate([etl], flags);
      expect(admittedIn(after)).toEqual(['ray-system', 'default']);
      expect(after.findings('info')).not.toContainEqual(expect.stringMatching(/unauthenticated|operator/));
      expect(remarks).toContain('set peers.operators.kuberay.namespace');
    },
  );

  test('is also admitted from Open Data Hub under CodeFlare', () => {
    expect(admittedIn(generate([etl], { profile: 'codeflare' }).after)).toEqual([
      'ray-system',
      'default',
      'opendatahub',
    ]);
  });

  test('is admitted from the same namespaces by the fix', () => {
    expect(admittedIn(analyse([etl, defaultDeny()]).fix('operator-traffic-blocked'))).toEqual([
      'ray-system',
      'default',
    ]);
  });

  test.each([
    [{ namespace: 'tenant' }, ['tenant']],
    [{ labels: LABEL }, ['ray-system', 'default']],
  ])('follows the setting %j', (kuberay, admitted) => {
    const files = { 'all.yaml': etl, '.jobnet.yaml': { peers: { operators: { kuberay } } } };
    expect(admittedIn(generate(files).after)).toEqual(admitted);
  });

  test('may be anywhere in a written policy', () => {
    const written = policy('in', {}, { ingress: [{ from: [{ podSelector: {} }, pods(LABEL, 'platform')] }] });
    expect(analyse([etl, written]).findings()).toEqual([]);
  });

  test("is called in its installers' namespaces only", () => {
    const { after } = generate([trainJob('llm', 'torch-distributed')], { egress: true });
    const labels = 'app.kubernetes.io/component=manager,app.kubernetes.io/part-of=kubeflow';
    const called = ['tenant', 'kubeflow', 'kubeflow-system'].filter(
      (namespace) => after.reach('ml/TrainJob/llm/node', `pod:${namespace}:${labels}`, 10443) === 'allowed',
    );
    expect(called).toEqual(['kubeflow', 'kubeflow-system']);
  });

  test("is taken to run beside the job if it is a team's own", () => {
    const sweep = {
      kind: 'Sweep.example.com',
      operator: { labels: { app: 'sweeper' } },
      labels: { sweep: '$(name)' },
      pods: { trial: { template: 'spec.template' } },
      flows: [{ from: 'operator', to: 'trial', ports: [8265] }],
    };
    const job = object('example.com/v1', 'Sweep', 'demo', { spec: { template: { spec: { containers: [] } } } });
    const { after, remarks } = generate({ 'all.yaml': job, '.jobnet.yaml': { operators: { sweep } } });
    expect(admittedIn(after, 'ml/Sweep/demo/trial', 'app=sweeper')).toEqual([]);
    expect(after.reach('pod:ml:app=sweeper', 'ml/Sweep/demo/trial', 8265)).toBe('allowed');
    expect(after.findings()).toEqual([]);
    expect(remarks).toContain('peers.operators.sweep.namespace');
  });
});
