import { describe, expect, test } from 'vitest';
import { expectLeastPrivilege } from '../../support/generated';
import { trainerManager, trainJob } from '../../support/jobs';
import { DNS_RULE, object, pods, policy, tcp } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const MANAGER = 'kubeflow-system/Deployment/manager';
const JOBSET_NAME = 'jobset.sigs.k8s.io/jobset-name';
const JOB = { [JOBSET_NAME]: 'llm' };
const NODES = { 'jobset.sigs.k8s.io/replicatedjob-name': 'node' };
const TORCH = trainJob('llm', 'torch-distributed');

const ownEgress = (...more: object[]) =>
  policy('out', JOB, { policyTypes: ['Egress'], egress: [{ to: [pods(JOB)] }, DNS_RULE, ...more] });
const managerPolicy = (...ingress: object[]) => policy('kubeflow-system/manager', { app: 'manager' }, { ingress });
const statusRule = (labels: Record<string, string>, port = 10443) => ({
  from: [{ ...pods(labels), namespaceSelector: {} }],
  ports: tcp(port),
});

describe('the status server', () => {
  const closed = managerPolicy({ ports: tcp(9443) });
  const mounted = { volumes: [{ name: 'config', configMap: { name: 'config' } }] };
  const configMap = (text: string) =>
    object('v1', 'ConfigMap', 'kubeflow-system/config', { data: { 'config.yaml': `kind: Configuration\n${text}` } });
  const status = (...objects: object[]) =>
    analyse(objects)
      .findings('info')
      .filter((text) => text.includes('status-port'));
  const [on, off] = ['featureGates: {TrainJobStatus: true}', 'featureGates: {TrainJobStatus: false}'];

  test.each([
    [['--feature-gates', 'Other=false,TrainJobStatus=true'], undefined, 'warning'],
    [[], undefined, 'info'],
    [['--config=/config.yaml'], undefined, 'warning'],
    [['--config=/config.yaml'], '', 'info'],
    [['--config=/config.yaml'], on, 'warning'],
    [['--config=/config.yaml', '--feature-gates=TrainJobStatus=false'], on, 'info'],
    [['--config=/config.yaml', '--feature-gates=TrainJobStatus=true'], off, 'warning'],
    [['--config=/config.yaml'], 'featureGates: [', 'warning'],
  ])('with %j and the settings %j is blocked at %s', (args, settings, severity) => {
    const maps = settings === undefined ? [] : [configMap(settings)];
    expect(status(TORCH, trainerManager(args, mounted), ...maps, closed)).toEqual([`${severity} status-port-blocked`]);
  });

  test('listens where the settings say', () => {
    const manager = [
      trainerManager(['--config=/config.yaml'], mounted),
      configMap(`${on}\nstatusServer: {port: 11443}`),
    ];
    expect(status(TORCH, ...manager, managerPolicy(statusRule(JOB)))).toEqual(['warning status-port-blocked']);
    expect(status(TORCH, ...manager, managerPolicy(statusRule(JOB, 11443)))).toEqual([]);
  });

  test('is only noted as exposed while the gate is off', () => {
    const open = managerPolicy({ ports: tcp(10443) });
    expect(analyse([trainerManager(), open]).findings('info')).toEqual(['warning status-server-exposed']);
    expect(analyse([trainerManager([]), open]).findings('info')).toEqual(['info status-server-exposed']);
  });

  test('is not in v2.1', () => {
    expect(status(TORCH, trainerManager([], {}, 'v2.1.0'), closed)).toEqual([]);
  });

  test('is called by the launcher of an MPI job, and not by its nodes', () => {
    const job = trainJob('llm', 'deepspeed-distributed');
    const launchers = { 'jobset.sigs.k8s.io/replicatedjob-name': 'launcher' };
    expect(status(job, trainerManager(), managerPolicy(statusRule(launchers)))).toEqual([]);
    expect(status(job, trainerManager(), managerPolicy(statusRule(NODES)))).toEqual(['warning status-port-blocked']);
  });

  test('gives a note when the manager is elsewhere, and only if no rule could admit it', () => {
    expect(status(TORCH, ownEgress())).toEqual(['info status-port-blocked']);
    expect(status(TORCH, ownEgress({ to: [{ namespaceSelector: { matchLabels: { any: 'label' } } }] }))).toEqual([]);
  });

  test('stays open to TrainJobs alone when the workspace holds none', () => {
    const analysed = expectLeastPrivilege([trainerManager()], 'Deployment/manager');
    expect(analysed.reach(`pod:team:${JOBSET_NAME}=a`, MANAGER, 10443)).toBe('allowed');
  });
});
