import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { INJECTED, job, peerAuthentication, withIstio, written } from '../../support/admission';
import { dominoCluster } from '../../support/jobs';
import { deployment, env, object, rayCluster, service } from '../../support/manifests';
import { analyse, type Analysed } from '../../support/workspace';

const RACE = 'sidecar-startup-race';
const QUIT = 'curl -X POST localhost:15020/quitquitquit';
const STRICT = peerAuthentication('default', 'STRICT');

const classic = (...objects: object[]) => analyse(withIstio({ nativeSidecars: false }, [INJECTED, ...objects]));
const shell = (script: string) => ({ command: ['sh', '-c', script] });
const podOf = (analysed: Analysed) => written(analysed, 'Job').spec.template;

const CONFIG = 'proxy.istio.io/config';
const FETCH = `curl https://example.com/data; ${QUIT}`;
const API = [deployment('api'), service('api', [{ port: 80 }])];
const withInit = (init: object) =>
  job({ args: ['--istio-enabled'] }, {}, { initContainers: [{ name: 'wait', image: 'example.com/wait:1', ...init }] });

test.each([undefined, 'concurrency: 2', '{"concurrency": 2}', 'holdApplicationUntilProxyStarts: false'])(
  'holds the containers, keeping the configuration %s',
  (config) => {
    const analysed = classic(job(shell(FETCH), { annotations: config && { [CONFIG]: config } }));
    expect(analysed.findings()).toEqual([`warning ${RACE}`]);
    const fixed = parse(podOf(analysed.fix(RACE)).metadata.annotations[CONFIG]);
    expect(fixed).toEqual({ ...parse(config ?? '{}'), holdApplicationUntilProxyStarts: true });
  },
);

test('is silent when the job waits, or the mesh holds it', () => {
  const wait = 'until curl -fs localhost:15021/healthz/ready; do sleep 1; done';
  const mesh = 'defaultConfig:\n  holdApplicationUntilProxyStarts: true\n';
  expect(classic(job(shell(`${wait}; ${FETCH}`))).findings('info')).toEqual([]);
  expect(
    classic(job(shell(FETCH)), object('v1', 'ConfigMap', 'istio-system/istio', { data: { mesh } })).findings('info'),
  ).toEqual([]);
});

test.each(['{{ hold }}', '${HOLD}\nconcurrency: 2\n'])('is silent when holding depends on %j', (value) => {
  const annotations = { [CONFIG]: `holdApplicationUntilProxyStarts: ${value}` };
  expect(classic(job(shell(FETCH), { annotations })).findings('info')).toEqual([]);
});

test('only informs when nothing shows a connection', () => {
  expect(classic(job(shell(`work; ${QUIT}`))).findings('info')).toEqual([`info ${RACE}`]);
});

test.each([
  ['with Istio CNI', true, [], {}, [`warning ${RACE}`]],
  ['as the user of the proxy', true, [], { securityContext: { runAsUser: 1337 } }, []],
  ['with istio-init', false, [], {}, []],
  ['against a strict peer', false, [STRICT], {}, [`warning ${RACE}`]],
  ['when the files do not show CNI', undefined, [], {}, [`info ${RACE}`]],
])('judges an init container %s', (_, cni, policies, init, findings) => {
  const objects = [INJECTED, ...API, ...policies, withInit({ command: ['wget', 'http://api/'], ...init })];
  expect(analyse(withIstio({ nativeSidecars: false, cni }, objects)).findings('info')).toEqual(findings);
});

test.each([
  ['STRICT', ['--istio-enabled'], [], true],
  ['STRICT', [], [], false],
  ['STRICT', undefined, [], false],
  ['PERMISSIVE', ['--istio-enabled'], [STRICT], false],
  ['PERMISSIVE', [], [STRICT], true],
  ['PERMISSIVE', undefined, [STRICT], false],
])("applies Domino's mode %s as its operator does with %j", (istioMutualTLSMode, args, policies, isRefused) => {
  const objects = [
    INJECTED,
    ...policies,
    ...(args
      ? [deployment('ops/operator', { image: 'quay.io/domino/distributed-compute-operator:v0.8.2', args })]
      : []),
    dominoCluster('DaskCluster', 'lab', { istioMutualTLSMode, networkPolicy: { enabled: false } }),
    withInit({ command: ['wget', 'http://lab-dask-scheduler:8787/'] }),
  ];
  const findings = analyse(withIstio({ nativeSidecars: false, cni: false }, objects)).findings();
  expect(findings).toEqual(isRefused ? [`warning ${RACE}`] : []);
});

test("knows KubeRay's init container", () => {
  const analysed = classic(STRICT, rayCluster('demo'));
  expect(analysed.finding(RACE)).toMatchObject({
    severity: 'warning',
    message: expect.stringContaining('wait-gcs-ready'),
  });
  expect(analysed.fix(RACE).findings()).toEqual(['warning mesh-traffic-blocked']);
  const operator = deployment('ray/operator', {
    image: 'quay.io/kuberay/operator:v1.4.0',
    ...env({ ENABLE_INIT_CONTAINER_INJECTION: 'false' }),
  });
  expect(classic(STRICT, rayCluster('demo'), operator).findings()).toEqual(['warning mesh-traffic-blocked']);
});

test.each([
  ['probes a strict peer', false, { command: ['sh', '-c', 'until nc -z api 80; do sleep 1; done'] }, true],
  ['downloads under Istio CNI', true, { command: ['wget', 'https://example.com/a'] }, true],
  ['only shares a variable', true, { command: ['cp', 'a', 'b'], ...env({ API_URL: 'http://api/' }) }, false],
])('judges the init container of a server that %s', (_, cni, init, isStuck) => {
  const server = deployment('web', {}, { initContainers: [{ name: 'init', image: 'busybox', ...init }] });
  const findings = analyse(withIstio({ nativeSidecars: false, cni }, [INJECTED, STRICT, ...API, server])).findings(
    'info',
  );
  expect(findings).toEqual(isStuck ? [`warning ${RACE}`] : []);
});
