import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { jobnet, jobnetJson } from '../support/cli';
import { temporaryFolder } from '../support/folder';
import { deployment, pods, policy, rayCluster, tcp, yaml } from '../support/manifests';

const OWN = { 'ray.io/cluster': 'demo' };
const POLICY = yaml(
  policy('demo', OWN, {
    ingress: [
      { from: [pods(OWN)], ports: tcp(6379) },
      { from: [{ podSelector: {} }], ports: tcp(10001) },
    ],
  }),
);
const FAULTY = { 'jobs/cluster.yaml': rayCluster('demo'), 'net #1/policy.YAML': POLICY };
const rules = (folder: string, ...args: string[]) =>
  jobnetJson(folder, ['check', ...args]).findings.map(({ rule }: { rule: string }) => rule);

describe('formats', () => {
  test('text has a code frame and the fix', () => {
    const { status, stdout } = jobnet(temporaryFolder(FAULTY), ['check']);
    expect(status).toBe(1);
    expect(stdout).toMatch(
      /^net #1\/policy.YAML:15:7: error: .* \[job-traffic-blocked\]\n {2}15 \| {7}ports:\n {5}\| {7}\^{5}\n/,
    );
    expect(stdout).toContain('  fix Allow traffic within RayCluster "demo", by label\n\n1 error.\n');
  });

  test.each([{}, { CI: 'true' }, { FORCE_COLOR: '1' }])('text has no colour in a pipe, given %o', (env) => {
    const { stdout } = jobnet(temporaryFolder(FAULTY), ['check'], { env });
    expect(stdout).toContain('1 error.');
    expect(stdout).not.toContain('\u001b');
  });

  test('JSON has places from 1, related places and proved fixes', () => {
    expect(jobnetJson(temporaryFolder(FAULTY), ['check']).findings).toMatchObject([
      {
        rule: 'job-traffic-blocked',
        severity: 'error',
        file: 'net #1/policy.YAML',
        line: 15,
        column: 7,
        related: expect.arrayContaining([expect.objectContaining({ file: 'jobs/cluster.yaml', line: 4 })]),
        fixes: ['Allow traffic within RayCluster "demo", by label'],
      },
    ]);
  });

  test('fixes are proved for the worst findings, and the output says when it leaves some out', () => {
    const folder = temporaryFolder({ ...FAULTY, 'a.yaml': [deployment('checkout'), policy('p', { app: 'chekcout' })] });
    expect(jobnetJson(folder, ['check', '--fixes', '1']).findings).toMatchObject([
      { severity: 'warning', fixes: [], fixesOmitted: true },
      { severity: 'error', fixes: [expect.any(String)], fixesOmitted: false },
    ]);
    expect(jobnet(folder, ['check', '--fixes', '1']).stdout).toContain('Not every fix is shown.');
    expect(jobnet(folder, ['check', '--fixes', 'all']).stdout.match(/^ {2}fix /gm)).toHaveLength(2);
  });

  const filler = 'apiVersion: v1\nkind: Secret\n---\n'.repeat(5000);
  const slips = yaml(deployment('checkout'), ...['p', 'q'].map((name) => policy(name, { app: 'chekcout' })));
  const overlays = ['a', 'b', 'c', 'd'].map((name) => [`${name}/kustomization.yaml`, 'resources: [../base]']);
  const base = {
    'base/kustomization.yaml': 'resources: [a.yaml, b.yaml]',
    'base/a.yaml': filler,
    'base/b.yaml': slips,
  };

  test.each([
    ['file', { 'a.yaml': filler + slips }],
    ['build', { ...base, ...Object.fromEntries(overlays) }],
  ])('a very large %s gets fewer proofs, unless a number is given', (_, files) => {
    const folder = temporaryFolder(files);
    const omitted = (...flags: string[]) =>
      jobnetJson(folder, ['check', ...flags]).findings.map(({ fixesOmitted }) => fixesOmitted);
    expect(omitted()).toEqual([false, true]);
    expect(omitted('--fixes', '20')).toEqual([false, false]);
  });

  test('SARIF has regions, related locations and encoded paths', () => {
    const { version, runs } = JSON.parse(jobnet(temporaryFolder(FAULTY), ['check', '--format', 'sarif']).stdout);
    const [{ results, tool }] = runs;
    expect(version).toBe('2.1.0');
    expect(tool.driver.rules[results[0].ruleIndex].id).toBe('job-traffic-blocked');
    expect(results[0].locations[0].physicalLocation).toEqual({
      artifactLocation: { uri: 'net%20%231/policy.YAML' },
      region: { startLine: 15, startColumn: 7, endLine: 15, endColumn: 12 },
    });
    expect(results[0].relatedLocations[0].physicalLocation.artifactLocation.uri).toBe('jobs/cluster.yaml');
  });

  test.each(['github', 'text'])('in %s, a name cannot start a line or move the cursor', (format) => {
    const hostile = {
      ...deployment('checkout'),
      metadata: { name: 'a\n::error::forged\u001b[2J%0A', namespace: 'ml' },
    };
    const folder = temporaryFolder({ 'a,b.yaml': [hostile, policy('p', { app: 'chekcout' })] });
    const { stdout } = jobnet(folder, ['check', '--format', format]);
    expect(stdout).toContain('forged');
    expect(stdout).not.toMatch(/^::error::forged/m);
    expect(stdout).not.toContain('\u001b');
    if (format === 'github')
      expect(stdout).toMatch(
        /^::warning file=a%2Cb.yaml,line=\d+,.*title=JobNet%3A selector-matches-nothing::.*%250A/m,
      );
  });
});

test.each(['prod', 'prod/', './prod'])('--environment %s keeps the findings of that environment alone', (name) => {
  const folder = temporaryFolder({
    'prod/kustomization.yaml': 'resources: [all.yaml]\n',
    'prod/all.yaml': [deployment('checkout'), policy('p', { app: 'chekcout' })],
    'test/kustomization.yaml': 'resources: [all.yaml]\n',
    'test/all.yaml': [deployment('payments'), policy('p', { app: 'paymnets' })],
  });
  const { findings } = JSON.parse(jobnet(folder, ['check', '--environment', name, '--format', 'json']).stdout);
  expect(findings).toMatchObject([{ file: 'prod/all.yaml' }]);
});

describe('exit status', () => {
  test('--fail-on moves the line', () => {
    const folder = temporaryFolder({ 'a.yaml': [deployment('checkout'), policy('p', { app: 'chekcout' })] });
    expect([[], ['--fail-on', 'warning']].map((args) => jobnet(folder, ['check', ...args]).status)).toEqual([0, 1]);
  });

  test.each([
    [['check', 'missing.yaml'], 'missing.yaml: no such file or folder'],
    [['check', '--format', 'xml'], 'xml'],
    [['check', '--environment', 'prod'], 'no environment is named "prod"'],
    [['fix', '--rule', 'dns-blokced'], 'Did you mean dns-blocked?'],
    [['reach', '--from', 'pod:ml'], 'give --from, --to and --port together'],
    [
      ['reach', '--from', 'pod:ml', '--to', 'ml/RayCluster/demo/haed', '--port', '1'],
      'Did you mean ml/RayCluster/demo/head?',
    ],
    [['reach', '--protocol', 'icmp'], 'A protocol is TCP, UDP or SCTP.'],
    [['chekc'], 'check'],
  ])('is 2 for %j', (args, message) => {
    expect(jobnet(temporaryFolder(FAULTY), args)).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });
});

describe('input', () => {
  test('is only what is named, or standard input', () => {
    const folder = temporaryFolder(FAULTY);
    expect(rules(folder, 'jobs')).not.toContain('job-traffic-blocked');
    const { findings } = jobnetJson(folder, ['check', 'jobs', '-'], { input: POLICY });
    expect(findings).toMatchObject([{ rule: 'job-traffic-blocked', file: '-' }]);
  });

  test('leaves out what git ignores, unless it is named', () => {
    const folder = temporaryFolder({ ...FAULTY, '.gitignore': '*.YAML\n' });
    expect(rules(folder)).not.toContain('job-traffic-blocked');
    expect(rules(folder, '.', 'net #1/policy.YAML')).toEqual(['job-traffic-blocked']);
  });

  test('survives link loops and binary files, and says what it skipped', () => {
    const folder = temporaryFolder({ ...FAULTY, 'blob.yaml': new Uint8Array([0x89, 0x50, 0, 0, 0, 1, 2]) });
    mkdirSync(path.join(folder, 'loop'));
    symlinkSync('..', path.join(folder, 'loop/up'));
    symlinkSync('self.yaml', path.join(folder, 'self.yaml'));
    expect(jobnetJson(folder, ['check']).findings).toMatchObject([
      { rule: 'input-skipped', file: 'blob.yaml', message: expect.stringContaining('not text') },
      { rule: 'job-traffic-blocked' },
      { rule: 'input-skipped', file: 'self.yaml', message: expect.stringContaining('link') },
    ]);
  });
});

test('the pre-commit hook checks the whole workspace', () => {
  const [hook] = parse(readFileSync(path.join(import.meta.dirname, '../../.pre-commit-hooks.yaml'), 'utf8'));
  expect(hook.pass_filenames).toBe(false);
  expect(jobnet(temporaryFolder(FAULTY), hook.entry.split(' ').slice(1)).status).toBe(1);
});

test('pods and reach print the shapes of the contract', () => {
  const folder = temporaryFolder(FAULTY);
  expect(jobnetJson(folder, ['pods']).pods[0]).toMatchObject({
    id: 'ml/RayCluster/demo/head',
    labels: OWN,
    file: 'jobs/cluster.yaml',
  });
  const one = jobnetJson(folder, ['reach', '--from', 'pod:ml', '--to', 'ml/RayCluster/demo/head', '--port', '6379']);
  expect(one).toMatchObject({
    verdict: 'denied',
    explanation: expect.arrayContaining([expect.stringContaining('policy.YAML:7')]),
  });
  expect(jobnetJson(folder, ['reach']).connections).toContainEqual(
    expect.objectContaining({
      from: 'ml/RayCluster/demo/workers',
      to: 'ml/RayCluster/demo/head',
      ports: {
        TCP: [
          [6379, 6379],
          [10001, 10001],
        ],
      },
      maybe: {},
    }),
  );
});
