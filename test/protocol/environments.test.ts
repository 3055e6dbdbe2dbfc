import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jobnet, jobnetJson } from '../support/cli';
import { temporaryFolder, writeFiles } from '../support/folder';
import { startServer } from '../support/lsp';
import {
  defaultDeny,
  deployment,
  env,
  policy,
  rayCluster,
  service,
  tcp,
  webhookConfiguration,
  yaml,
} from '../support/manifests';
import { describeWithPrograms } from '../support/programs';

const OVERLAYS = {
  '.gitignore': 'vendor/\n',
  'vendor/kustomization.yaml': { resources: ['deny.yaml'] },
  'vendor/deny.yaml': defaultDeny(),
  'base/Kustomization': { resources: ['job.yaml'] },
  'base/job.yaml': rayCluster('demo'),
  'dev/kustomization.yaml': { resources: ['../base'] },
  'prod/kustomization.yaml': { resources: ['../base', '../vendor'] },
};

const POLICY = 'chart/templates/policy.yaml';
const templated = (...objects: object[]) =>
  yaml(...objects).replaceAll('namespace: ml', 'namespace: {{ .Release.Namespace }}');
const CHART = {
  'chart/Chart.yaml': { apiVersion: 'v2', name: 'gate', version: '1.0.0' },
  'chart/values.yaml': { enabled: true },
  'chart/templates/server.yaml': templated(
    deployment('gate', { ports: [{ containerPort: 9443 }] }),
    service('gate', [{ port: 443, targetPort: 9443 }]),
    webhookConfiguration('gate'),
  ),
  [POLICY]: `{{- if .Values.enabled }}\n${templated(policy('gate', { app: 'gate' }, { ingress: [{ ports: tcp(8080) }] }))}{{- end }}\n`,
};

function errorsOf(folder: string, ...args: string[]) {
  const { findings } = jobnetJson(folder, ['check', ...args]) as { findings: Record<string, string>[] };
  return findings.filter(({ severity }) => severity === 'error');
}

test('the command line reads what a kustomization refers to, and nothing else', () => {
  const folder = temporaryFolder(OVERLAYS);
  expect(errorsOf(folder, 'prod')).toMatchObject([{ rule: 'job-traffic-blocked' }]);
  expect(errorsOf(folder, 'dev')).toEqual([]);
  expect(errorsOf(folder, '--environment', 'dev')).toEqual([]);
});

test('the .gitignore of the repository applies to a folder below it, unless it ignores that folder', () => {
  const broken = [rayCluster('demo'), defaultDeny()];
  const folder = temporaryFolder({ '.git/HEAD': '', '.gitignore': 'out/\n', 'deploy/out/all.yaml': broken });
  expect(errorsOf(folder, 'deploy')).toEqual([]);
  expect(errorsOf(folder, 'deploy/out')).toHaveLength(1);
});

test('a loose job gets its policies once, and they admit its clients in whichever environment those are', () => {
  const client = deployment('client', env({ RAY_ADDRESS: 'ray://demo-head-svc:10001' }));
  const folder = temporaryFolder({
    'job.yaml': rayCluster('demo'),
    'app/kustomization.yaml': { resources: ['client.yaml'] },
    'app/client.yaml': client,
  });
  const generated = (...args: string[]) => jobnet(folder, ['generate', ...args]).stdout;
  expect(generated()).toBe(generated('--environment', 'app'));
  expect(generated('--environment', 'workspace')).toContain('app: client');
});

test('the server follows an ignored base on disk, and switches environments', async () => {
  const editor = await startServer(OVERLAYS);
  const blocked = () => [...editor.diagnostics.values()].flat().filter(({ code }) => code === 'job-traffic-blocked');
  await expect.poll(blocked, { timeout: 30_000 }).toHaveLength(1);
  writeFiles(editor.folder, { 'vendor/deny.yaml': defaultDeny('other') });
  await editor.onChangedOnDisk({ 'vendor/deny.yaml': 'changed' });
  await expect.poll(blocked, { timeout: 30_000 }).toHaveLength(0);

  const ask = () => editor.request('jobnet/environments', { uri: editor.uri('base/job.yaml') });
  expect(await ask()).toEqual({ names: ['dev', 'prod'], current: 'dev' });
  await editor.request('jobnet/chooseEnvironment', { name: 'prod' });
  expect(await ask()).toMatchObject({ current: 'prod' });
});

test.for([false, undefined, 'true', 1])('runs no Helm when trusted is %j, and says so once', async (trusted) => {
  const editor = await startServer(CHART, { trusted });
  await expect
    .poll(() => [...editor.diagnostics.values()].flat(), { timeout: 30_000 })
    .toMatchObject([{ code: 'input-skipped', message: expect.stringContaining('only runs in a trusted workspace') }]);
});

describeWithPrograms('a chart', ['helm'], () => {
  test('is fixed in its template by the command line', () => {
    const folder = temporaryFolder(CHART);
    expect(errorsOf(folder)).toMatchObject([{ rule: 'webhook-port-blocked', file: POLICY }]);
    jobnet(folder, ['fix', '--unsafe']);
    expect(readFileSync(join(folder, POLICY), 'utf8')).toMatch(/port: 9443\n\{\{- end \}\}\n$/);
    expect(errorsOf(folder)).toEqual([]);
  });

  test('is one environment for each set of values', () => {
    const charts = (values: string[]) => ({ charts: [{ path: 'chart', values }] });
    const folder = temporaryFolder({
      ...CHART,
      'open.yaml': { enabled: false },
      '.jobnet.yaml': { environments: { open: charts(['open.yaml']), closed: charts([]) } },
    });
    expect(errorsOf(folder)).toMatchObject([{ message: expect.stringMatching(/\(In closed\.\)$/) }]);
  });

  test('is rendered again when a dependency is saved', async () => {
    const { [POLICY]: template, ...rest } = CHART;
    const dependencies = [{ name: 'fence', version: '1.0.0', repository: 'file://../fence' }];
    const editor = await startServer({
      ...rest,
      'chart/Chart.yaml': { ...CHART['chart/Chart.yaml'], dependencies },
      'fence/Chart.yaml': { apiVersion: 'v2', name: 'fence', version: '1.0.0' },
      'fence/templates/_on.tpl': '{{ define "on" }}yes{{ end }}',
      'fence/templates/policy.yaml': template.replace('.Values.enabled', 'include "on" .'),
    });
    await editor.problems('fence/templates/policy.yaml').toEqual(['webhook-port-blocked']);
    writeFiles(editor.folder, { 'fence/templates/_on.tpl': '{{ define "on" }}{{ end }}' });
    await editor.onChangedOnDisk({ 'fence/templates/_on.tpl': 'changed' });
    await editor.problems('fence/templates/policy.yaml').toEqual([]);
  });

  test('follows unsaved edits, and is rendered again when a file is saved', async () => {
    const editor = await startServer(CHART);
    const line = () => editor.diagnostics.get(editor.uri(POLICY))?.[0]?.range.start.line;
    await editor.problems(POLICY).toEqual(['webhook-port-blocked']);
    const before = line()!;

    await editor.type(POLICY, `{{/* A note. */}}\n${CHART[POLICY]}`);
    await expect.poll(line, { timeout: 30_000 }).toBe(before + 1);
    await editor.type(POLICY, CHART[POLICY].replace('8080', '9443'));
    await editor.problems(POLICY).toEqual([]);
    await editor.close(POLICY);
    await editor.problems(POLICY).toEqual(['webhook-port-blocked']);

    writeFiles(editor.folder, { 'chart/values.yaml': { enabled: false } });
    await editor.onChangedOnDisk({ 'chart/values.yaml': 'changed' });
    await editor.problems(POLICY).toEqual([]);
  });
});
