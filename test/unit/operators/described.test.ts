import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { expectLeastPrivilege } from '../../support/generated';
import { leaderWorkerSet } from '../../support/jobs';
import { defaultDeny, object, policy, template } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const page = readFileSync(new URL('../../../docs/systems/custom.md', import.meta.url), 'utf8');
const [SETTINGS, RUN] = Array.from(page.matchAll(/```yaml\n(.*?)```/gs), ([, text]) => text);
const [LEADER, WORKERS] = ['ml/TrainingRun/bert/leader', 'ml/TrainingRun/bert/gpu'];

const KIND = 'Run.example.com';
const described = (description: object, ...objects: object[]) =>
  analyse({
    '.jobnet.yaml': {
      operators: { acme: { kind: KIND, pods: { main: { template: 'spec.template' } }, ...description } },
    },
    'all.yaml': objects,
  });
const run = (spec: object = { template: template() }) => object('example.com/v1', 'Run', 'a', { spec });

describe('the example of the manual', () => {
  const files = { '.jobnet.yaml': SETTINGS, 'run.yaml': RUN };

  test('yields pods with the labels of the operator and of the template', () => {
    const analysed = analyse(files);
    expect(analysed.findings('info')).toEqual([]);
    expect(analysed.podIds()).toEqual([LEADER, WORKERS]);
    expect(analysed.labels(WORKERS)).toEqual({ 'example.com/run': 'bert', 'example.com/role': 'gpu', team: 'nlp' });
  });

  test('gets policies for just its flows', () => {
    const analysed = expectLeastPrivilege(files, 'TrainingRun/bert');
    expect([7100, 7000].map((port) => analysed.reach(WORKERS, LEADER, port))).toEqual(['allowed', 'denied']);
    expect(analysed.reach(WORKERS, WORKERS, 41000)).toBe('allowed');
    const fromOperatorIn = (namespace: string) => analysed.reach(`pod:${namespace}:app=acme-operator`, LEADER, 8080);
    expect(['ml', 'ops'].map(fromOperatorIn)).toEqual(['allowed', 'denied']);
    expect([LEADER, WORKERS].map((id) => analysed.reach(id, 'ip:10.0.0.1', 6443))).toEqual(['allowed', 'denied']);
  });

  test('gets the same findings and fixes as a built-in kind', () => {
    const analysed = analyse({ ...files, 'deny.yaml': defaultDeny() });
    expect(analysed.findings().sort()).toEqual(['error job-traffic-blocked', 'warning operator-traffic-blocked']);
    expect(analysed.fix('job-traffic-blocked').fix('operator-traffic-blocked').findings()).toEqual([]);
    const slip = analyse({ ...files, 'p.yaml': policy('p', { 'example.com/role': 'laeder' }) });
    expect(slip.fixes('selector-matches-nothing')).toEqual([expect.stringContaining('Change to "leader"')]);
  });
});

test('a map gives one group for each key', () => {
  const pods = {
    replica: { each: 'spec.replicas', template: 'item.template', labels: { type: '$(role)', queue: '$(spec.queue)' } },
  };
  const analysed = described(
    { pods },
    run({ replicas: { Master: { template: template() }, Worker: { template: template() } } }),
  );
  expect(analysed.podIds()).toEqual(['ml/Run/a/master', 'ml/Run/a/worker']);
  expect(analysed.labels('ml/Run/a/worker')).toEqual({ type: 'worker' });
});

test('a job that no label identifies gets one with its fix', () => {
  const analysed = described(
    { labels: { id: '$(name)-$(hash)' }, flows: [{ from: 'main', to: 'main' }] },
    run(),
    defaultDeny(),
  );
  expect(analysed.fix('job-traffic-blocked').labels('ml/Run/a/main')).toMatchObject({ 'jobnet/job': 'run-a' });
});

test('a description replaces the built-in one of its kind', () => {
  const pods = { all: { template: 'spec.leaderWorkerTemplate.workerTemplate' } };
  const analysed = described({ kind: 'LeaderWorkerSet.leaderworkerset.x-k8s.io', pods }, leaderWorkerSet('llm'));
  expect(analysed.podIds()).toEqual(['ml/LeaderWorkerSet/llm/all']);
});

test('a resource with nothing at the paths is reported, and its selectors are not blamed', () => {
  const analysed = described({}, run({ podTemplate: template({ app: 'a' }) }), policy('p', { app: 'a' }));
  expect(analysed.findings('info')).toEqual(['info input-skipped']);
  expect(analysed.finding('input-skipped').message).toContain('looks for them at spec.template');
});

test.each([
  [{ kind: 'Run' }, 'Expected the kind and its API group'],
  [{ pods: {} }, 'at least one pod group'],
  [{ pods: { main: { template: '.spec.template' } } }, 'Expected the path of a field'],
  [{ pods: { main: { template: 'item.template' } } }, 'needs "each"'],
  [{ pods: { main: { tempalte: 'spec.template' } } }, 'Did you mean "template"?'],
  [{ pods: { operator: {} } }, 'Flows use this name'],
  [{ labels: { run: '$(nmae)' } }, 'Expected each $(…) to hold'],
  [{ labels: { run: '$(name)' }, identifiedBy: ['job'] }, '"job" is not a key under labels. Use "run"'],
  [{ flows: [{ from: 'mian', to: 'main' }] }, '"mian" is not a source. Use "main"'],
  [{ flows: [{ from: 'operator', to: 'main' }] }, 'set operator.labels'],
  [{ flows: [{ from: 'main', to: 'main', ports: ['http'] }] }, 'Expected a port number'],
  [{ services: [{ name: 'a', pods: 'head' }] }, '"head" is not a name under pods'],
])('the wrong description %j is reported in the settings', (description, message) => {
  const findings = described(description, run()).workspace.listFindingsIn('/repo/.jobnet.yaml');
  expect(findings.map((finding) => finding.message)).toEqual([expect.stringContaining(message)]);
});

test('of two descriptions of a kind, the first applies', () => {
  const of = (name: string) => ({ kind: KIND, pods: { [name]: { template: 'spec.template' } } });
  const analysed = analyse({ '.jobnet.yaml': { operators: { one: of('a'), two: of('b') } }, 'all.yaml': run() });
  expect(analysed.workspace.listFindingsIn('/repo/.jobnet.yaml')[0].message).toContain('"one" describes it already');
  expect(analysed.podIds()).toEqual(['ml/Run/a/a']);
});
