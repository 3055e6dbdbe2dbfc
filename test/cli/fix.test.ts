import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { Changes } from '../../server/src/cli/changes';
import { RULE_IDS } from '../../server/src/config/rule-ids';
import { loadWorkspace } from '../../server/src/sources/load';
import { writeTogether } from '../../server/src/sources/write';
import { jobnet } from '../support/cli';
import { temporaryFolder } from '../support/folder';
import { deployment, env, neededInDevOnly, pods, policy, rayCluster, service, tcp, yaml } from '../support/manifests';

const database = (...ports: number[]) =>
  `# Zahlungen für alle.\n${yaml(
    deployment('checkout', env({ DB: 'postgres://db:5432' })),
    deployment('db'),
    service('db', [{ port: 5432 }]),
    policy('p', { app: 'db' }, { ingress: [{ from: [pods({ app: 'checkout' })], ports: tcp(...ports) }] }),
  )}`;
const [TEXT, FIXED] = [database(22), database(22, 5432)];

test.each([
  ['CRLF', (text: string) => Buffer.from(text.replaceAll('\n', '\r\n'))],
  ['a lone CR', (text: string) => Buffer.from(text.replaceAll('\n', '\r'))],
  ['a byte order mark', (text: string) => Buffer.from(`\uFEFF${text}`)],
  ['UTF-16', (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['Windows-1252', (text: string) => Buffer.from(`# caf\xe9 \x96 5 \x80\n${text}# d\xe9j\xe0\n`, 'latin1')],
])('keeps %s and the mode of the file, and leaves nothing behind', (_, encode) => {
  const folder = temporaryFolder({ 'a.yaml': encode(TEXT) });
  const file = path.join(folder, 'a.yaml');
  chmodSync(file, 0o640);
  expect(jobnet(folder, ['fix'])).toMatchObject({ status: 0, stdout: expect.stringContaining('Applied 1 fix.') });
  expect(readFileSync(file)).toEqual(encode(FIXED));
  expect(statSync(file).mode & 0o777).toBe(0o640);
  expect(readdirSync(folder)).toEqual(['a.yaml']);
});

test('--dry-run prints a diff and writes nothing', () => {
  const folder = temporaryFolder({ 'a.yaml': TEXT });
  expect(jobnet(folder, ['fix', '--dry-run']).stdout).toMatch(
    /^--- a.yaml\n\+\+\+ a.yaml\n[^]*\n\+ +- protocol: TCP\n\+ +port: 5432\n/,
  );
  expect(readFileSync(path.join(folder, 'a.yaml'), 'utf8')).toBe(TEXT);
});

test('shows the fixes for standard input, and says that it cannot write them', () => {
  const folder = temporaryFolder();
  expect(jobnet(folder, ['fix', '-', '--dry-run'], { input: TEXT }).stdout).toMatch(/^\+ +port: 5432$/m);
  expect(jobnet(folder, ['fix', '-'], { input: TEXT })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--dry-run'),
  });
  expect(readdirSync(folder)).toEqual([]);
});

test('--rule takes every id, and fixes only the rules that it names', () => {
  const folder = temporaryFolder({ 'a.yaml': TEXT });
  const others = RULE_IDS.filter((id) => id !== 'service-traffic-blocked').flatMap((id) => ['--rule', id]);
  expect(jobnet(folder, ['fix', ...others])).toMatchObject({ status: 0, stdout: 'Applied 0 fixes.\n' });
});

test('does not follow a link out of the workspace', () => {
  const [folder, outside] = [temporaryFolder(), temporaryFolder({ 'a.yaml': TEXT })];
  symlinkSync(path.join(outside, 'a.yaml'), path.join(folder, 'a.yaml'));
  expect(jobnet(folder, ['fix']).stderr).toContain('a.yaml: left alone, as it lies outside the workspace');
  expect(readFileSync(path.join(outside, 'a.yaml'), 'utf8')).toBe(TEXT);
  expect(lstatSync(path.join(folder, 'a.yaml')).isSymbolicLink()).toBe(true);
});

test('writes nothing if a file changed since it was read', async () => {
  const folder = temporaryFolder({ 'a.yaml': TEXT, 'b.yaml': TEXT });
  const workspace = await loadWorkspace([folder], folder);
  const changes = new Changes({ workspace, paths: [folder], environments: [] });
  for (const file of workspace.listPaths()) if (changes.admit(file)) workspace.setFile(file, FIXED);
  writeFileSync(path.join(folder, 'b.yaml'), '# Mine.\n');
  expect(() => changes.write()).toThrow('b.yaml: it changed since it was read');
  expect(['a.yaml', 'b.yaml'].map((name) => readFileSync(path.join(folder, name), 'utf8'))).toEqual([
    TEXT,
    '# Mine.\n',
  ]);
});

describe('a fix that isolates pods', () => {
  const files = { 'a.yaml': yaml(deployment('checkout'), policy('p', { app: 'chekcout' })) };
  const textAfter = (...flags: string[]) => {
    const folder = temporaryFolder(files);
    const { stdout } = jobnet(folder, ['fix', ...flags]);
    return { stdout, text: readFileSync(path.join(folder, 'a.yaml'), 'utf8') };
  };

  test('is counted, with what it would give up, and not applied', () => {
    const { stdout, text } = textAfter();
    expect(text).toBe(files['a.yaml']);
    expect(stdout).toMatch(
      /not applied: Change to "checkout" \(unsafe: cuts any address off from Deployment "checkout"/,
    );
    expect(stdout).toContain('Applied 0 fixes.\nLeft 1 unsafe fix.');
  });

  test.each([['--unsafe'], ['--rule', 'selector-matches-nothing']])('is applied with %s', (...flags) => {
    const { stdout, text } = textAfter(...flags);
    expect(text).toBe(files['a.yaml'].replace('chekcout', 'checkout'));
    expect(stdout).toMatch(/\(unsafe: .*\nApplied 1 fix\.\n$/);
  });
});

describe('when only a part of the overlays is named', () => {
  test.each([
    ['', 'dev'],
    ['dev', '.'],
  ])('a base that was read by reference stays as it is (in "%s", fixing "%s")', (cwd, named) => {
    const files = neededInDevOnly();
    const folder = temporaryFolder(files);
    expect(jobnet(path.join(folder, cwd), ['fix', named]).stdout).toContain('in dev only');
    expect(readFileSync(path.join(folder, 'base/all.yaml'), 'utf8')).toBe(files['base/all.yaml']);
    expect(jobnet(folder, ['check']).stdout).not.toContain('service-traffic-blocked');
  });

  test.each(['base', 'base/all.yaml'])('the overlays of %s still build', (named) => {
    const cluster = { 'ray.io/cluster': 'demo' };
    const patch = JSON.stringify([{ op: 'add', path: '/spec/ingress/0/ports/-', value: { port: 8265 } }]);
    const folder = temporaryFolder({
      'base/kustomization.yaml': 'resources: [all.yaml]\n',
      'base/all.yaml': yaml(
        rayCluster('demo'),
        policy('p', cluster, { ingress: [{ from: [pods(cluster)], ports: tcp(6379) }] }),
      ),
      'prod/kustomization.yaml': yaml({
        resources: ['../base'],
        patches: [{ target: { kind: 'NetworkPolicy' }, patch }],
      }),
    });
    expect(jobnet(folder, ['fix', named]).stdout).toContain('Applied 1 fix.');
    expect(jobnet(folder, ['check']).stdout).not.toMatch(/input-skipped|job-traffic-blocked/);
  });
});

describe('writing several files', () => {
  const namesIn = (folder: string) => readdirSync(folder, { recursive: true }).sort();
  const changeOf = (folder: string, name: string, before: string) => ({
    path: path.join(folder, name),
    before,
    after: 'new',
  });

  test('leaves all as they were if one cannot be made', () => {
    const folder = temporaryFolder({ 'a.yaml': 'old' });
    const changes = [
      changeOf(folder, 'a.yaml', 'old'),
      changeOf(folder, 'b.yaml', ''),
      changeOf(folder, 'a.yaml/c.yaml', ''),
    ];
    expect(writeTogether(changes)?.path).toBe(changes[2].path);
    expect(namesIn(folder)).toEqual(['a.yaml']);
    expect(readFileSync(changes[0].path, 'utf8')).toBe('old');
  });

  test('takes back those that were replaced if the last cannot be', () => {
    // A folder reads as no file, so the obstacle only shows when the new file is moved into its place.
    const folder = temporaryFolder({ 'a.yaml': Buffer.from('\uFEFFold'), 'c.yaml/inside': '' });
    const changes = [changeOf(folder, 'a.yaml', 'old'), changeOf(folder, 'b.yaml', ''), changeOf(folder, 'c.yaml', '')];
    expect(writeTogether(changes)?.path).toBe(changes[2].path);
    expect(namesIn(folder)).toEqual(['a.yaml', 'c.yaml', path.join('c.yaml', 'inside')]);
    expect(readFileSync(changes[0].path, 'utf8')).toBe('\uFEFFold');
  });
});

test('corrects a misspelt ignore comment, and leaves alone what that comment is about', () => {
  const text = yaml(deployment('trainer'), policy('p', { app: 'trianer' })).replace(
    'trianer',
    '$& # jobnet-ignore: selector-matches-nothnig',
  );
  const folder = temporaryFolder({ 'all.yaml': text });
  expect(jobnet(folder, ['check']).stdout).toContain('There is no rule "selector-matches-nothnig"');
  expect(jobnet(folder, ['fix']).status).toBe(0);
  expect(readFileSync(path.join(folder, 'all.yaml'), 'utf8')).toBe(text.replace('nothnig', 'nothing'));
});
