import { expect, test } from 'vitest';
import { proveFixes } from '../../../server/src/analysis/fixes/offers';
import { AMBIENT, INJECTED, job, peerAuthentication, volcanoJob, withIstio, written } from '../../support/admission';
import { trainJob } from '../../support/jobs';
import { deployment, env, object } from '../../support/manifests';
import { rayJob } from '../../support/ray';
import { analyse, type Analysed } from '../../support/workspace';

const COMPLETION = 'sidecar-blocks-completion';
const NATIVE = 'sidecar.istio.io/nativeSidecar';
const QUIT = 'curl -X POST localhost:15020/quitquitquit';
const STRICT = peerAuthentication('default', 'STRICT');

const classic = (...objects: object[]) => analyse(withIstio({ nativeSidecars: false }, [INJECTED, ...objects]));
const shell = (script: string) => ({ command: ['sh', '-c', script] });
const podOf = (analysed: Analysed) => written(analysed, 'Job').spec.template;
const istiod = (tag: string, variables = {}) =>
  deployment('istio-system/istiod', { image: `istio/pilot:${tag}`, ...env(variables) });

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
  expect(classic(workload, object('v1', 'ConfigMap', 'scripts', { data: { 'run.sh': QUIT } })).findings()).toEqual([]);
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
  const files = (container: object) => withIstio({ nativeSidecars: 'unsupported' }, [INJECTED, STRICT, job(container)]);
  const analysed = analyse(files({ command: ['work'] }));
  expect(analysed.fixes(COMPLETION)).toEqual([expect.stringMatching(/^Wrap/)]);
  expect(analysed.fix(COMPLETION).findings('info')).toEqual([]);
  expect(analyse(files({ args: ['for-the-entrypoint'] })).fixes(COMPLETION)).toEqual([]);
});
