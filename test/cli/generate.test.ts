import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { searchPath } from '../../scripts/lib/programs.mjs';
import { jobnet, jobnetJson } from '../support/cli';
import { temporaryFolder, writeFiles } from '../support/folder';
import { defaultDeny, deployment, env, object, rayCluster, rayClusterSpec, yaml } from '../support/manifests';
import { describeWithPrograms } from '../support/programs';
import type { Files } from '../support/workspace';

const FILE = 'raycluster-demo-network-policy.yaml';
const demo = rayCluster('demo');
const etl = object('ray.io/v1', 'RayJob', 'etl', { spec: { rayClusterSpec: rayClusterSpec() } });

function workspace(files: Files) {
  const folder = temporaryFolder(files);
  const options = { env: { ...process.env, PATH: searchPath() } };
  return {
    folder,
    generate: (...args: string[]) => jobnet(folder, ['generate', ...args], options),
    read: (name: string) => readFileSync(path.join(folder, name), 'utf8'),
    /** Errors and warnings, and the jobs that no policy selects. */
    problems: () =>
      jobnetJson(folder, ['check'], options)
        .findings.filter(({ severity }: { severity: string }) => severity !== 'info')
        .map(({ message }: { message: string }) => message),
  };
}

test('prints policies, and says which label they need without adding it', () => {
  const { generate, read } = workspace({ 'job.yaml': etl });
  const { status, stdout, stderr } = generate();
  expect(status).toBe(0);
  const need = /add the label "jobnet\/job: rayjob-etl" to the pods in job\.yaml \(lines \d+ and \d+\)/;
  expect(stdout).toMatch(need);
  expect(stderr).toMatch(need);
  expect(read('job.yaml')).toBe(yaml(etl));
});

test.each([
  [['--for', 'RayCluster/none'], 'no resource with pods is named RayCluster/none'],
  [['--any', 'RayCluster'], '--any needs --namespace'],
  [['--namespace', 'ml', '--any', 'Pod'], '--any takes RayCluster'],
  [['--namespace', 'Not Valid'], 'is not the name of a namespace'],
  [['--namespace', 'ml', '--profile', 'native'], 'fits none of these resources'],
])('refuses %j', (args, message) => {
  expect(workspace({ 'ray.yaml': demo }).generate(...args)).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test.each<[string, Files]>([
  ['.jobnet.yaml:1', { '.jobnet.yaml': 'generate: { egres: true }' }],
  ['it is not text', { '.jobnet.yaml': new Uint8Array([0, 1, 255, 0, 0, 254, 7]) }],
  ['client.yaml', { 'client.yaml': `${yaml(deployment('client'))}oops: [` }],
])('neither prints nor writes while it has to say "%s"', (message, files) => {
  const { generate, folder } = workspace({ 'ray.yaml': demo, ...files });
  for (const args of [[], ['--force']]) {
    expect(generate(...args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
  }
  expect(readdirSync(folder)).toHaveLength(2);
});

test('adds the flag to a note on standard error, and to no comment', () => {
  const spec = { rayClusterSpec: rayClusterSpec(), runtimeEnvYAML: 'pip: [torch]' };
  const { stdout, stderr } = workspace({ 'job.yaml': { ...etl, spec } }).generate('--egress');
  expect(stderr).toContain('with the internet allowed (--internet)');
  expect(stdout).toContain('cannot download Python packages');
  expect(stdout).not.toContain('--internet');
});

describe('--write', () => {
  test('saves beside each job with its label, and a second run changes nothing', () => {
    const { generate, read, problems } = workspace({ 'a/job.yaml': `# Mine.\n${yaml(etl)}`, 'b/ray.yaml': demo });
    expect(generate('--write', '--egress').stdout).toContain('create a/rayjob-etl-network-policy.yaml');
    expect(read('a/job.yaml')).toMatch(/^# Mine\.\n[^]*jobnet\/job: rayjob-etl/);
    expect(read(`b/${FILE}`)).toContain('Egress');
    expect(problems()).toEqual([]);
    expect(generate('--write')).toMatchObject({
      status: 0,
      stdout: 'RayJob "etl": up to date\nRayCluster "demo": up to date\n',
    });
  });

  test('only prints a diff in a dry run', () => {
    const { generate, folder } = workspace({ 'job.yaml': etl });
    expect(generate('--dry-run').stdout).toMatch(/\+kind: NetworkPolicy[^]*\+ +jobnet\/job: rayjob-etl/);
    expect(readdirSync(folder)).toEqual(['job.yaml']);
  });

  test("shows a diff in place of replacing a person's edit, until it is forced", () => {
    const { generate, read, folder } = workspace({ 'ray.yaml': demo });
    generate('--write');
    const [saved, mine] = [read(FILE), `---\n# Mine.\n${yaml(defaultDeny())}`];
    const edited = saved.replace('port: 8265', 'port: 8266') + mine;
    writeFiles(folder, { [FILE]: edited });
    expect(generate('--write')).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/- +port: 8266\n\+ +port: 8265/),
    });
    expect(read(FILE)).toBe(edited);
    expect(generate('--force').status).toBe(0);
    expect(read(FILE)).toBe(saved + mine);
  });

  test('finds policies that were moved and commented on, and leaves them be', () => {
    const { generate, folder } = workspace({ 'ray.yaml': demo });
    writeFiles(folder, { 'policies/all.yaml': `# Reviewed.\n${generate().stdout}`.replaceAll('\n', '\r\n') });
    expect(generate('--write').stdout).toBe('RayCluster "demo": up to date\n');
  });

  test('takes another name where a file has the usual one', () => {
    const { generate, read } = workspace({ 'ray.yaml': demo, [FILE]: '# Mine.\n' });
    expect(generate('--force').stdout).toContain('create raycluster-demo-network-policy-2.yaml');
    expect(read(FILE)).toBe('# Mine.\n');
  });

  test('does not replace a native policy unasked', () => {
    const mine = rayCluster('demo', { networkPolicy: { mode: 'DenyAllIngress' } });
    const { generate, read } = workspace({ 'ray.yaml': mine });
    expect(generate('--write', '--profile', 'native').status).toBe(1);
    expect(read('ray.yaml')).toBe(yaml(mine));
    generate('--force', '--profile', 'native');
    expect(read('ray.yaml')).toContain('ingressRules');
  });
});

describeWithPrograms('--write with Kustomize', ['kustomize'], ({ kustomize }) => {
  const overlays = (job: object, prod: object) => ({
    'base/kustomization.yaml': '# The jobs.\nresources:\n  - jobs/job.yaml\n',
    'base/jobs/job.yaml': job,
    'dev/kustomization.yaml': { resources: ['../base'], namespace: 'dev' },
    'prod/kustomization.yaml': { resources: ['../base'], namespace: 'prod', ...prod },
  });

  test('lists the file in the base when every overlay needs the same, in a form that commonLabels leaves alone', () => {
    const { generate, read, problems, folder } = workspace(overlays(etl, { commonLabels: { stage: 'prod' } }));
    expect(generate('--write').status).toBe(0);
    expect(read('base/kustomization.yaml')).toBe(
      '# The jobs.\nresources:\n  - jobs/job.yaml\n  - jobs/rayjob-etl-network-policy.yaml\n',
    );
    expect(problems()).toEqual([]);
    const built = execFileSync(kustomize, ['build', 'prod'], { cwd: folder, encoding: 'utf8', stdio: 'pipe' });
    expect(built).toContain('name: jobnet-rayjob-etl\n  namespace: prod');
    expect(built).not.toContain('matchLabels');
    expect(generate('--write').stdout).toBe('RayJob "etl": up to date\n');
  });

  test.each([demo, etl])('writes to each overlay when one renames the $kind', (job) => {
    const { generate, read, problems } = workspace(overlays(job, { namePrefix: 'big-' }));
    expect(generate('--write').status).toBe(0);
    expect(read('base/kustomization.yaml')).not.toContain('network-policy');
    expect(read('prod/kustomization.yaml')).toMatch(/- ray\w+-big-\w+-network-policy.yaml/);
    expect(problems()).toEqual([]);
    expect(generate('--write').stdout).toMatch(/^(.*: up to date\n){2}$/);
  });

  test('leaves out a policy that the kustomization would move, and says so', () => {
    const client = deployment('lab/notebook', env({ RAY_ADDRESS: 'ray://demo-head-svc.ml' }));
    const { generate, read } = workspace({
      'app/kustomization.yaml': { resources: ['ray.yaml'], namespace: 'ml' },
      'app/ray.yaml': demo,
      'lab.yaml': [client, defaultDeny('lab', ['Egress'])],
    });
    expect(generate('--write').stderr).toContain('lab/Deployment/notebook needs an egress rule too');
    expect(read(`app/${FILE}`)).not.toContain('Egress');
  });
});

describeWithPrograms('--write in a chart', ['helm'], () => {
  test('does not admit an operator from every namespace because its chart names none', () => {
    const operator = deployment('operator', { image: 'quay.io/kuberay/operator:v1.5.0' });
    const { generate } = workspace({
      'job.yaml': etl,
      'chart/Chart.yaml': { apiVersion: 'v2', name: 'kuberay', version: '1.0.0' },
      'chart/templates/operator.yaml': { ...operator, metadata: { name: 'operator' } },
    });
    expect(generate().stdout).toMatch(/values: \[ray-system, default\]\s+podSelector:\s+matchLabels:\s+app: operator/);
  });

  test('adds a template that leaves the namespace to the release', () => {
    const { generate, read, problems } = workspace({
      'chart/Chart.yaml': { apiVersion: 'v2', name: 'demo', version: '1.0.0' },
      'chart/templates/ray.yaml': yaml(demo).replace('namespace: ml', 'namespace: {{ .Release.Namespace }}'),
    });
    expect(generate('--write').stderr).toContain('those of this release');
    expect(read(`chart/templates/${FILE}`)).not.toContain('namespace:');
    expect(problems()).toEqual([]);
    expect(generate('--write').stdout).toBe('RayCluster "demo": up to date\n');
  });
});

test.each(['.', 'base'])('saves nothing that would stop an overlay from building, when %s is named', (named) => {
  const patch = JSON.stringify([{ op: 'add', path: '/spec/egress/-', value: {} }]);
  const folder = temporaryFolder({
    'base/kustomization.yaml': 'resources: [ray.yaml]\n',
    'base/ray.yaml': yaml(rayCluster('demo')),
    'prod/kustomization.yaml': yaml({
      resources: ['../base'],
      patches: [{ target: { kind: 'NetworkPolicy' }, patch }],
    }),
  });
  expect(jobnet(folder, ['generate', named, '--write'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('prod would no longer build'),
  });
  expect(readdirSync(path.join(folder, 'base')).sort()).toEqual(['kustomization.yaml', 'ray.yaml']);
});
