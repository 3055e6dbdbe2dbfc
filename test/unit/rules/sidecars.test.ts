import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { proveFixes } from '../../../server/src/analysis/fixes/offers';
import { AMBIENT, INJECTED, job, peerAuthentication, volcanoJob, withIstio, written } from '../../support/admission';
import { dominoCluster, trainJob } from '../../support/jobs';
import { deployment, env, object, rayCluster, service } from '../../support/manifests';
import { rayJob } from '../../support/ray';
import { analyse, type Analysed } from '../../support/workspace';

const COMPLETION = 'sidecar-blocks-completion';
const RACE = 'sidecar-startup-race';
const NATIVE = 'sidecar.istio.io/nativeSidecar';
const QUIT = 'curl -X POST localhost:15020/quitquitquit';
const STRICT = peerAuthentication('default', 'STRICT');

const classic = (...objects: object[]) => analyse(withIstio({ nativeSidecars: false }, [INJECTED, ...objects]));
const shell = (script: string) => ({ command: ['sh', '-c', script] });
const podOf = (analysed: Analysed) => written(analysed, 'Job').spec.template;
const istiod = (tag: string, variables = {}) =>
  deployment('istio-system/istiod', { image: `istio/pilot:${tag}`, ...env(variables) });

describe(COMPLETION, () => {
  test.each([
    ['nothing', [job()], ['info']],
    ['the annotation', [job({}, { annotations: { [NATIVE]: 'false' } })], ['warning']],
    ['an old istiod', [job(), istiod('1.22.0')], ['warning']],
    ['a new istiod', [job(), istiod('1.27.0')], ['info']],
    ['a setting of istiod', [job(), istiod('1.22.0', { ENABLE_NATIVE_SIDECARS: 'true' })], []],
    ['a request for native', [job({}, { annotations: { [NATIVE]: 'true' } })], []],
    [
      'a request that istiod is too old for',
      [job({}, { annotations: { [NATIVE]: 'true' } }), istiod('1.22.0')],
      ['warning'],
    ],
  ])('takes the kind of sidecar from %s', (_, objects, severities) => {
    const findings = analyse([INJECTED, ...objects]).findings('info');
    expect(findings.filter((each) => each.endsWith(COMPLETION))).toEqual(
      severities.map((each) => `${each} ${COMPLETION}`),
    );
  });

  test.each([
    ['the quit call', job(shell(`work; ${QUIT}`))],
    ['a trap', job(shell(`trap 'true && ${QUIT}' EXIT; work`))],
    ['wget', job(shell('work; wget -q --post-data "" http://127.0.0.1:15020/quitquitquit'))],
    ['the flag', job({ args: ['crd-apply', '--istio-enabled'] })],
    ['scuttle', job({ command: ['/bin/scuttle', 'work'] })],
    ['a program that a template fills in', job({ command: ['${PROGRAM}'] })],
    ['a script that a template fills in', job({ command: ['/bin/bash', '-e', '-c'], args: ['{{ script }}'] })],
    ['opting out', job({}, { labels: { 'sidecar.istio.io/inject': 'false' } })],
    ['a mounted script', job({}, {}, { volumes: [{ name: 'scripts', configMap: { name: 'scripts' } }] })],
    ['a workload that keeps running', deployment('api')],
  ])('recognises %s', (_, workload) => {
    expect(classic(workload, object('v1', 'ConfigMap', 'scripts', { data: { 'run.sh': QUIT } })).findings()).toEqual(
      [],
    );
  });

  test.each([
    ['a GET', job(shell('work; curl localhost:15020/quitquitquit')), 'warning', 'only POST'],
    ['a preStop hook', job({ lifecycle: { preStop: { exec: shell(QUIT) } } }), 'warning', 'nothing stops it'],
    ['the flag turned off', job({ args: ['--istio-enabled=false'] }), 'warning', 'nothing stops it'],
    ['a call on success only', job(shell(`work &&\n  ${QUIT}`)), 'info', 'after a failure'],
    ['the job of an operator', volcanoJob('mnist'), 'warning', 'Job "mnist"'],
  ])('is not satisfied by %s', (_, workload, severity, text) => {
    expect(classic(workload).finding(COMPLETION)).toMatchObject({ severity, message: expect.stringContaining(text) });
  });

  test.each([
    { args: ['${DATASET}'] },
    { command: ['python', 'train.py', '-c', '${CONFIG}'] },
    shell('train --rate {{ rate }}'),
  ])('is not silenced by a mere parameter in %j', (container) => {
    expect(classic(job(container)).findings()).toEqual([`warning ${COMPLETION}`]);
  });

  test('is silent in ambient mode', () => {
    expect(analyse(withIstio({ nativeSidecars: false }, [AMBIENT, job()])).findings('info')).toEqual([]);
  });

  test('prefers a native sidecar unless sidecars are known to be classic', () => {
    const work = job({ command: ['work'] });
    expect(podOf(analyse([INJECTED, work]).fix(COMPLETION)).metadata.annotations).toEqual({ [NATIVE]: 'true' });
    expect(
      classic(work)
        .fixes(COMPLETION)
        .map((title) => title.split(' ')[0]),
    ).toEqual(['Wrap', 'Use', 'Opt']);
    expect(podOf(classic(work).fix(COMPLETION, 'Opt out')).metadata.labels).toEqual({
      'sidecar.istio.io/inject': 'false',
    });
  });

  test.each([
    ['the submitter of a RayJob', rayJob('etl')],
    ['a built-in runtime', trainJob('llm', 'deepspeed-distributed')],
  ])('has remedies for %s, whose template is in no file', (_, workload) => {
    for (const remedy of ['native', 'Opt out']) {
      const findings = classic(workload).fix(COMPLETION, remedy).findings('info');
      expect(findings.filter((each) => each.endsWith(COMPLETION))).toEqual([]);
    }
  });

  test('prefers opting out when a job is sure to hang and nothing else is left', () => {
    const analysed = analyse([INJECTED, job(), istiod('1.22.0')]);
    const [fix] = proveFixes(analysed.workspace, analysed.finding(COMPLETION));
    expect(fix).toMatchObject({ title: expect.stringMatching(/^Opt out/), safety: 'unsafe' });
  });

  test('leaves only the wrapper on old nodes under strict mutual TLS', () => {
    const files = (container: object) =>
      withIstio({ nativeSidecars: 'unsupported' }, [INJECTED, STRICT, job(container)]);
    const analysed = analyse(files({ command: ['work'] }));
    expect(analysed.fixes(COMPLETION)).toEqual([expect.stringMatching(/^Wrap/)]);
    expect(analysed.fix(COMPLETION).findings('info')).toEqual([]);
    expect(analyse(files({ args: ['for-the-entrypoint'] })).fixes(COMPLETION)).toEqual([]);
  });
});

describe(RACE, () => {
  const CONFIG = 'proxy.istio.io/config';
  const FETCH = `curl https://example.com/data; ${QUIT}`;
  const API = [deployment('api'), service('api', [{ port: 80 }])];
  const withInit = (init: object) =>
    job(
      { args: ['--istio-enabled'] },
      {},
      { initContainers: [{ name: 'wait', image: 'example.com/wait:1', ...init }] },
    );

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
});
