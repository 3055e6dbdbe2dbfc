import { describe, expect, test } from 'vitest';
import { findRefusalToGenerate, listNotesOnUnread } from '../../../server/src/analysis/generation/refusal';
import { dropRepeatedTargets, listTargetsAmong } from '../../../server/src/analysis/targets';
import { LIMITS } from '../../../server/src/manifests/limits';
import { defaultDeny, deployment, object, rayCluster, yaml } from '../../support/manifests';
import { analyse, ROOT, type Analysed, type Files } from '../../support/workspace';

const demo = rayCluster('demo');
const broken = (each: object) => `${yaml(each)}oops: [\n`;
const CHART = { apiVersion: 'v2', name: 'app', version: '1.0.0' };

function targetsIn({ workspace }: Analysed) {
  return dropRepeatedTargets(
    workspace.listEnvironments().flatMap((each) => listTargetsAmong(each.listSubjects(), each)),
  );
}

function refusalIn(analysed: Analysed) {
  return findRefusalToGenerate(analysed.workspace, targetsIn(analysed))?.join(' ');
}

const besideJob = (files: Files) => analyse({ 'ray.yaml': demo, ...files });

describe('refuses', () => {
  test('a setting that is not valid, even with its rule off', () => {
    const settings = { rules: { 'invalid-config': 'off' }, cluster: { apiServer: { address: [] } } };
    expect(refusalIn(besideJob({ '.jobnet.yaml': settings }))).toMatch(
      /\.jobnet\.yaml:\d+: .*Did you mean "addresses"/,
    );
  });

  test.each<[string, Files, string]>([
    ['a broken workload', { 'apps/a.yaml': broken(deployment('a')) }, '/apps/a.yaml'],
    ['a broken policy', { 'a.yaml': broken(defaultDeny()) }, '/a.yaml'],
    ['broken JSON', { 'a.json': JSON.stringify(deployment('a')).slice(0, -1) }, '/a.json'],
    [
      'a broken ConfigMap with an address',
      { 'a.yaml': broken(object('v1', 'ConfigMap', 'a', { data: { RAY: 'ray://demo-head-svc' } })) },
      '/a.yaml',
    ],
    ['a kustomization that lacks a file', { 'app/kustomization.yaml': { resources: ['gone.yaml'] } }, '/app/'],
    ['a chart that is not rendered', { 'app/Chart.yaml': CHART, 'app/templates/a.yaml': deployment('a') }, '/app/'],
  ])('%s, until the line that it gives excludes it', (_, files, pattern) => {
    const analysed = besideJob(files);
    const refusal = refusalIn(analysed);
    expect(refusal).toContain(` ${Object.keys(files)[0]}`);
    expect(refusal).toContain(`exclude: ["${pattern}"]`);
    expect(refusalIn(analysed.write('.jobnet.yaml', 'rules: { yaml-syntax: off, input-skipped: off }'))).toBeDefined();
    expect(refusalIn(analysed.write('.jobnet.yaml', `exclude: ["${pattern}"]`))).toBeUndefined();
  });

  test('a file that cannot be opened', () => {
    const analysed = besideJob({});
    analysed.workspace.setUnreadable(`${ROOT}/big.yaml`, 'it is larger than 20 MB');
    expect(refusalIn(analysed)).toContain('big.yaml was not analysed: it is larger than 20 MB.');
    expect(refusalIn(analysed.write('.jobnet.yaml', 'rules: { input-skipped: off }'))).toContain('big.yaml');
  });

  test('a workload that is past a limit', () => {
    const ports = Array.from({ length: LIMITS.podParts + 1 }, (_, at) => ({ containerPort: at + 1 }));
    expect(refusalIn(besideJob({ 'a.yaml': deployment('a', { ports }) }))).toContain('Deployment "a" was not analysed');
  });

  test('settings that cannot be opened', () => {
    const analysed = besideJob({});
    analysed.workspace.setUnreadable(`${ROOT}/.jobnet.yaml`, 'permission is denied');
    expect(refusalIn(analysed)).toContain('.jobnet.yaml were not read: permission is denied');
  });

  test('a workspace that is only partly read', () => {
    const analysed = besideJob({});
    analysed.workspace.setPartial(true);
    expect(refusalIn(analysed)).toContain('not all files');
  });

  test('a job in a base, when another overlay of it does not build', () => {
    const analysed = analyse({
      'base/kustomization.yaml': { resources: ['ray.yaml'] },
      'base/ray.yaml': demo,
      'dev/kustomization.yaml': { resources: ['../base'] },
      'prod/kustomization.yaml': { resources: ['../base', 'client.yaml'] },
    });
    const inDev = targetsIn(analysed).filter(({ environment }) => environment.name === 'dev');
    expect(findRefusalToGenerate(analysed.workspace, inDev)?.join(' ')).toContain('prod/kustomization.yaml');
  });
});

describe('does not refuse', () => {
  test.each<[string, Files]>([
    ['broken YAML that is not for Kubernetes', { 'ci.yaml': 'steps: [\n' }],
    ['a broken Role', { 'a.yaml': broken(object('rbac.authorization.k8s.io/v1', 'Role', 'a')) }],
    ['a broken ConfigMap with no address', { 'a.yaml': broken(object('v1', 'ConfigMap', 'a', { data: { a: 'b' } })) }],
    ['a chart of Secrets', { 'app/Chart.yaml': CHART, 'app/templates/a.yaml': object('v1', 'Secret', 'a') }],
    [
      'the missing file of a Secret',
      { 'app/kustomization.yaml': { secretGenerator: [{ name: 'a', envs: ['.env'] }] } },
    ],
  ])('%s', (_, files) => {
    expect(refusalIn(besideJob(files))).toBeUndefined();
  });

  test('a failure in an environment that lacks the job', () => {
    const analysed = analyse({
      'ml/kustomization.yaml': { resources: ['ray.yaml'] },
      'ml/ray.yaml': demo,
      'web/kustomization.yaml': { resources: ['gone.yaml'] },
    });
    expect(refusalIn(analysed)).toBeUndefined();
  });

  test('a remote base, which gets a note without its address', () => {
    const analysed = besideJob({ 'app/kustomization.yaml': { resources: ['https://me:hunter2@example.com/base'] } });
    expect(refusalIn(analysed)).toBeUndefined();
    const notes = listNotesOnUnread(analysed.workspace, targetsIn(analysed)).join();
    expect(notes).toContain('app/kustomization.yaml:2');
    expect(notes).not.toContain('hunter2');
  });
});
