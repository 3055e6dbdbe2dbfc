import { describe, expect, test } from 'vitest';
import { expectLeastPrivilege } from '../../support/generated';
import { JOB_FIXTURES, replicatedJob, STEP, trainerManager, trainingRuntime, trainJob } from '../../support/jobs';
import {
  defaultDeny,
  deployment,
  DNS_RULE,
  env,
  namespace,
  pods,
  policy,
  service,
  tcp,
  template,
} from '../../support/manifests';
import { analyse } from '../../support/workspace';

const NODE = 'ml/TrainJob/llm/node';
const JOBSET_NAME = 'jobset.sigs.k8s.io/jobset-name';
const JOB = { [JOBSET_NAME]: 'llm' };
const NODES = { 'jobset.sigs.k8s.io/replicatedjob-name': 'node' };
const TORCH = trainJob('llm', 'torch-distributed');

const ownPorts = (ports: object[], labels: Record<string, string> = JOB, id = 'own') =>
  policy(id, labels, { ingress: [{ from: [pods(labels)], ports }] });
const ownEgress = (...more: object[]) =>
  policy('out', JOB, { policyTypes: ['Egress'], egress: [{ to: [pods(JOB)] }, DNS_RULE, ...more] });
const managerPolicy = (...ingress: object[]) => policy('kubeflow-system/manager', { app: 'manager' }, { ingress });
const statusRule = (labels: Record<string, string>, port = 10443) => ({
  from: [{ ...pods(labels), namespaceSelector: {} }],
  ports: tcp(port),
});
const patch = (manager: string, jobTemplate: object, name = 'node') => ({
  manager,
  trainingRuntimeSpec: { template: { spec: { replicatedJobs: [{ name, template: jobTemplate }] } } },
});
const podLabels = (labels: object) => ({ spec: { template: { metadata: { labels } } } });

describe('runtimes', () => {
  const custom = trainingRuntime('torch-distributed', [replicatedJob('ranks', 'trainer')]);
  const namespaced = { ...custom, kind: 'TrainingRuntime', metadata: { name: 'torch-distributed', namespace: 'ml' } };
  const idsOf = (...objects: object[]) =>
    analyse(objects)
      .podIds()
      .filter((id) => id.includes('/TrainJob/'));

  test('in the workspace replace the built-in one, and then have no pods of their own', () => {
    expect(analyse([TORCH, custom]).podIds()).toEqual(['ml/TrainJob/llm/ranks']);
  });

  test('of one kind never stand in for the other', () => {
    expect(idsOf(TORCH, namespaced)).toEqual([NODE]);
    const job = trainJob('llm', { kind: 'TrainingRuntime', name: 'torch-distributed' });
    expect(idsOf(job, namespaced)).toEqual(['ml/TrainJob/llm/ranks']);
    expect(analyse([job, custom]).group(NODE).labels.open).toBe(true);
  });

  test('that are unknown leave other labels undecided, and the need a warning', () => {
    const job = trainJob('llm', 'elsewhere');
    expect(analyse([job, policy('p', { team: 'a' })]).reach('pod:ml', NODE, 80)).toBe('unknown');
    expect(analyse([job, defaultDeny()]).findings()).toEqual(['warning job-traffic-blocked']);
    expect(analyse([trainJob('llm', 'elsewhere', { trainer: {} }), defaultDeny()]).findings()).toEqual([]);
  });
});

describe('labels', () => {
  test('reach pods only from the pod template of a patch, and the last wins', () => {
    const runtimePatches = [
      patch('a.io/a', { metadata: { labels: { job: 'x' } }, ...podLabels({ team: 'a', tier: 'a' }) }),
      patch('a.io/b', podLabels({ team: 'b', [JOBSET_NAME]: 'forged' })),
      patch('a.io/c', podLabels({ other: 'c' }), 'dataset-initializer'),
    ];
    const labels = analyse([trainJob('llm', 'torch-distributed', { runtimePatches, labels: { set: 'x' } })]).labels(
      NODE,
    );
    expect(labels).toMatchObject({ ...JOB, team: 'b', tier: 'a', 'job-name': 'llm-node-0' });
    expect(['job', 'other', 'set', STEP].filter((key) => key in labels)).toEqual([]);
  });

  test('reach the target jobs of podTemplateOverrides', () => {
    const podTemplateOverrides = [{ targetJobs: [{ name: 'launcher' }], metadata: { labels: { team: 'a' } } }];
    const analysed = analyse([trainJob('llm', 'mlx-distributed', { podTemplateOverrides })]);
    expect([analysed.labels('ml/TrainJob/llm/launcher').team, analysed.labels(NODE).team]).toEqual(['a', undefined]);
  });

  describe('that stop short are put', () => {
    const selecting = policy('p', { [STEP]: 'trainer' }, { ingress: [{}] });

    test('on the runtime when it is in the workspace', () => {
      const analysed = analyse({
        'job.yaml': TORCH,
        'runtime.yaml': trainingRuntime('torch-distributed'),
        'p.yaml': selecting,
      });
      analysed.fix('label-not-on-pod', 'Put');
      expect(analysed.labels(NODE)[STEP]).toBe('trainer');
      expect(analysed.text('job.yaml')).not.toContain(STEP);
    });

    test.each([
      [{}, 'manager: jobnet/node'],
      [{ runtimePatches: [patch('a.io/a', podLabels({ team: 'a' }))] }, `team: a\n${' '.repeat(26)}${STEP}`],
      [{ labels: { old: 'release' } }, 'podTemplateOverrides:'],
    ])('into the TrainJob when it is not: %j', (spec, text) => {
      const analysed = analyse([trainJob('llm', 'torch-distributed', spec), selecting]).fix('label-not-on-pod', 'Put');
      expect(analysed.labels(NODE)[STEP]).toBe('trainer');
      expect(analysed.text()).toContain(text);
    });
  });

  test('that single out a job with a generated name stay out of a shared runtime', () => {
    const job = { ...trainJob('llm', 'shared'), metadata: { generateName: 'llm-', namespace: 'ml' } };
    const runtime = trainingRuntime('shared', [
      replicatedJob('model-initializer', 'model-initializer'),
      replicatedJob('node', 'trainer'),
    ]);
    const analysed = expectLeastPrivilege({ 'job.yaml': job, 'runtime.yaml': runtime }, 'TrainJob/llm-*');
    expect(analysed.text('job.yaml')).toContain('jobnet/job');
    expect(analysed.text('runtime.yaml')).not.toContain('jobnet/job');
  });
});

describe('traffic', () => {
  test("needs more than the rendezvous port, and the kernel's range raises no alarm", () => {
    const range = { port: 32768, endPort: 60999 };
    expect(analyse([TORCH, ownPorts(tcp(29500))]).findings()).toEqual(['error job-traffic-blocked']);
    expect(analyse([TORCH, ownPorts([range])]).finding('job-traffic-blocked').message).toContain('29500');
    expect(analyse([TORCH, ownPorts([range, ...tcp(29500)])]).findings('info')).toEqual(['info job-traffic-blocked']);
  });

  test('is not needed by one node, unless MPI gives it a launcher', () => {
    const findings = (runtime: string) =>
      analyse([trainJob('llm', runtime, { trainer: { numNodes: 1 } }), defaultDeny()]).findings();
    expect(findings('torch-distributed')).toEqual([]);
    expect(findings('deepspeed-distributed')).toEqual(['error job-traffic-blocked']);
  });

  test.each([
    ['flux-distributed', 8050],
    ['xgboost-distributed', 29500],
  ])('of %s beyond port %i is only a warning', (runtime, port) => {
    expect(analyse([trainJob('llm', runtime), ownPorts(tcp(port))]).findings()).toEqual([
      'warning job-traffic-blocked',
    ]);
  });

  test('leaves initializers out', () => {
    const analysed = expectLeastPrivilege([trainJob('llm', 'torchtune-qwen2.5-1.5b')], 'TrainJob/llm');
    const initializer = 'ml/TrainJob/llm/model-initializer';
    expect(analysed.reach(initializer, NODE, 29500)).toBe('denied');
  });

  test('to the internet is needed by the initializers of a built-in runtime, and not by its nodes', () => {
    const analysed = analyse([trainJob('llm', 'torchtune-qwen2.5-1.5b'), ownEgress()]).fix('egress-blocked');
    const groups = ['ml/TrainJob/llm/model-initializer', NODE];
    expect(groups.map((id) => analysed.reach(id, 'ip:203.0.113.7', 443))).toEqual(['allowed', 'denied']);
  });

  test('includes what spec.trainer calls', () => {
    const job = trainJob('llm', 'torch-distributed', { trainer: env({ MLFLOW_TRACKING_URI: 'http://mlflow:5000' }) });
    const analysed = analyse([job, deployment('mlflow'), service('mlflow', [{ port: 5000 }]), ownEgress()]);
    expect(analysed.findings()).toEqual(['warning service-traffic-blocked']);
  });

  test("includes an initializer's download, as the TrainJob overrides it", () => {
    const download = template(undefined, env({ STORAGE_URI: 'hf://default/set' }));
    const runtime = trainingRuntime('own', [replicatedJob('fetch', 'dataset-initializer', download)]);
    const findings = (spec?: object) => analyse([trainJob('llm', 'own', spec), runtime, ownEgress()]).findings();
    expect(findings()).toEqual(['warning egress-blocked']);
    const dataset = { storageUri: 's3://sets/a', ...env({ AWS_ENDPOINT_URL: 'https://store.example.com' }) };
    expect(findings({ initializer: { dataset } })).toEqual([]);
  });

  test('reaches the data cache, whose pods a JobSet selector misses', () => {
    const job = JOB_FIXTURES['TrainJob with a data cache'];
    const own = { [JOBSET_NAME]: 'demo' };
    const analysed = analyse([job, defaultDeny(), policy('own', own, { ingress: [{ from: [pods(own)] }] })]);
    expect(analysed.findings()).toEqual(['error job-traffic-blocked']);
    analysed.fix('job-traffic-blocked');
    expect(analysed.reach('ml/TrainJob/demo/node', 'ml/TrainJob/demo/cache-worker', 50051)).toBe('allowed');
  });
});

describe('a runtime with no TrainJob', () => {
  const runtime = trainingRuntime('torch');

  test('has pods until a TrainJob uses it', () => {
    const analysed = analyse([runtime]);
    expect(analysed.podIds()).toEqual(['*/ClusterTrainingRuntime/torch/node']);
    expect(analysed.write('job.yaml', trainJob('llm', 'torch')).podIds()).toEqual([NODE]);
    expect(analysed.write('job.yaml', TORCH).podIds()).toContain('*/ClusterTrainingRuntime/torch/node');
  });

  test('makes selectors for its jobs no mistake', () => {
    const open = (labels: Record<string, string>) => policy('p', labels, { ingress: [{ from: [pods(labels)] }] });
    expect(analyse([runtime, open(NODES)]).findings('info')).toEqual([]);
    expect(analyse([runtime, open({ [JOBSET_NAME]: 'from-the-sdk' })]).findings('info')).toEqual([]);
  });

  test('does not hide a slip in the name of a job that is here', () => {
    const slip = policy('p', { [JOBSET_NAME]: 'fine-tnue' });
    expect(analyse([runtime, trainJob('fine-tune', 'torch-distributed'), slip]).findings()).toEqual([
      'warning selector-matches-nothing',
    ]);
  });

  test('shows a label that stops at its Job template', () => {
    const analysed = analyse([runtime, trainerManager(), managerPolicy(statusRule({ [STEP]: 'trainer' }))]);
    expect(analysed.findings()).toEqual(['warning label-not-on-pod']);
    expect(analysed.fix('label-not-on-pod').findings()).toEqual([]);
  });

  test('shows a closed status port once', () => {
    const analysed = analyse([
      runtime,
      trainingRuntime('other'),
      trainerManager(),
      managerPolicy({ ports: tcp(9443) }),
    ]);
    expect(analysed.findings()).toEqual(['warning status-port-blocked']);
    expect(analysed.fix('status-port-blocked').findings()).toEqual([]);
  });

  test('shows a policy in any namespace that cuts its jobs apart, once for all runtimes', () => {
    const analysed = analyse([runtime, trainingRuntime('other'), ownPorts(tcp(29500), NODES, 'team/nodes')]);
    expect(analysed.findings()).toEqual(['warning job-traffic-blocked']);
    expect(analysed.finding('job-traffic-blocked').marked).toBe('ports');
    expect(analysed.fix('job-traffic-blocked').findings()).toEqual([]);
  });

  test('shows a policy for its jobs that leaves out DNS', () => {
    const egress = policy('team/nodes', NODES, { policyTypes: ['Egress'], egress: [{ to: [pods(NODES)] }] });
    expect(analyse([runtime, egress]).findings()).toEqual(['warning dns-blocked']);
  });

  test('takes a default deny for a fault only where jobs evidently run', () => {
    const findings = (...more: object[]) => analyse([runtime, defaultDeny('team'), ...more]).findings('info');
    expect(findings()).toEqual(['info job-traffic-blocked']);
    expect(findings(namespace('team', { 'trainer.kubeflow.org/trainjob-namespace': 'true' }))).toEqual([
      'warning job-traffic-blocked',
    ]);
    expect(findings(policy('team/nodes', NODES, { ingress: [{ from: [pods(NODES)] }] }))).toEqual([]);
  });
});
