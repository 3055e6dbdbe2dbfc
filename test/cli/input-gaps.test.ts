import { execFile, spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, jobnet, jobnetJson } from '../support/cli';
import { temporaryFolder } from '../support/folder';
import { defaultDeny, deployment, object, rayCluster, yaml } from '../support/manifests';
import { startMockCluster } from '../support/mock-cluster';

const API = { 'api.yaml': deployment('api') };
const BLOCKED = yaml(rayCluster('demo'), defaultDeny());
const OUT = { '.git/HEAD': '', 'out/ns.yaml': object('v1', 'Namespace', 'ml'), 'out/a.gen.yaml': BLOCKED };
const onUnix = test.skipIf(process.platform === 'win32');
const strictly = (folder: string, ...paths: string[]) => jobnet(folder, ['check', '--strict', ...paths], { input: '' });
const gap = (text: string) => ({ status: 2, stdout: expect.stringContaining(text) });

test('a named folder that git ignores as a whole is read, though one file is taken back', () => {
  expect(strictly(temporaryFolder({ ...OUT, 'out/.gitignore': '*\n!ns.yaml\n' }), 'out').status).toBe(1);
});

test('in another named folder, an ignored policy or job is a gap', () => {
  const folder = temporaryFolder({ ...OUT, '.gitignore': '*.gen.yaml\n' });
  expect(strictly(folder, 'out')).toMatchObject(gap('What git ignores in out was not read'));
  expect(strictly(folder).status).toBe(0);
});

test.each([
  ['-', 'Standard input holds no'],
  ['blank.yaml', 'blank.yaml holds no'],
  ['docs', 'docs holds no'],
])('the empty input %s is a gap beside another', (name, text) => {
  const folder = temporaryFolder({ ...API, 'blank.yaml': '\n', 'docs/a.md': '' });
  expect(strictly(folder, 'api.yaml', name)).toMatchObject(gap(text));
});

test('other YAML that a glob names is no gap', () => {
  const folder = temporaryFolder({ ...API, 'values.yaml': 'replicas: 1' });
  expect(strictly(folder, 'api.yaml', 'values.yaml').status).toBe(0);
});

onUnix('an empty pipe is a gap', () => {
  const script = '"$0" "$1" check api.yaml <(true) --strict';
  const run = spawnSync('bash', ['-c', script, process.execPath, CLI], { cwd: temporaryFolder(API), encoding: 'utf8' });
  expect(run).toMatchObject(gap('holds no Kubernetes object'));
});

onUnix('a link that leads nowhere is a gap that hides no error, unless it is the lock of an editor', () => {
  const folder = temporaryFolder({ 'a.yaml': BLOCKED });
  for (const name of ['netpol.yaml', '.#a.yaml']) symlinkSync('gone', path.join(folder, name));
  expect(jobnetJson(folder, ['check']).coverage.gaps).toMatchObject([{ file: 'netpol.yaml' }]);
  expect(jobnet(folder, ['check']).status).toBe(1);
});

test('a cluster whose login has expired is a gap', async () => {
  const cwd = temporaryFolder(API);
  const env = { KUBECONFIG: path.join(cwd, 'kubeconfig') };
  const mock = await startMockCluster(env.KUBECONFIG);
  onTestFinished(() => mock.stop());
  mock.intercept = () => ({ status: 401 });
  const { stdout } = await promisify(execFile)(process.execPath, [CLI, 'check', '--cluster'], { cwd, env });
  expect(stdout).toMatch(/1 gap:\n {2}The cluster was not read: .* has expired/);
});

test('a named folder may have settings of its own, and lie outside the working folder', () => {
  const named = temporaryFolder({ ...API, '.jobnet.yaml': 'exclude: [old/]' });
  const home = temporaryFolder({ '.jobnet.yaml': 'exclude: [old/]' });
  expect([strictly(home, named).status, strictly(home, temporaryFolder(API)).status]).toEqual([0, 0]);
});

test('a failing chart holds a policy even if a template gives its kind', () => {
  const folder = temporaryFolder({
    ...API,
    'app/Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
    'app/templates/a.yaml': 'apiVersion: cilium.io/v2\nkind: {{ .Values.a.b }}\nspec:\n  endpointSelector: {}\n',
  });
  expect(jobnet(folder, ['check'], { env: { PATH: '' } }).status).toBe(2);
});
