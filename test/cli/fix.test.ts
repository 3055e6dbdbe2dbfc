import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { Changes } from '../../server/src/cli/changes';
import { RULE_IDS } from '../../server/src/config/rule-ids';
import { loadWorkspace } from '../../server/src/sources/load';
import { jobnet } from '../support/cli';
import { temporaryFolder } from '../support/folder';
import { deployment, policy, yaml } from '../support/manifests';

const TEXT = `# Zahlungen für alle.\n${yaml(deployment('checkout'), policy('p', { app: 'chekcout' }))}`;
const FIXED = TEXT.replace('chekcout', 'checkout');

test.each([
  ['CRLF', (text: string) => Buffer.from(text.replaceAll('\n', '\r\n'))],
  ['a byte order mark', (text: string) => Buffer.from(`\uFEFF${text}`)],
  ['UTF-16', (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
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
    /^--- a.yaml\n\+\+\+ a.yaml\n[^]*\n- +app: chekcout\n\+ +app: checkout\n/,
  );
  expect(readFileSync(path.join(folder, 'a.yaml'), 'utf8')).toBe(TEXT);
});

test('shows the fixes for standard input, and says that it cannot write them', () => {
  const folder = temporaryFolder();
  expect(jobnet(folder, ['fix', '-', '--dry-run'], { input: TEXT }).stdout).toMatch(/^\+ +app: checkout$/m);
  expect(jobnet(folder, ['fix', '-'], { input: TEXT })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--dry-run'),
  });
  expect(readdirSync(folder)).toEqual([]);
});

test('--rule takes every id, and fixes only the rules that it names', () => {
  const folder = temporaryFolder({ 'a.yaml': TEXT });
  const others = RULE_IDS.filter((id) => id !== 'selector-matches-nothing').flatMap((id) => ['--rule', id]);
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
  for (const file of workspace.paths()) if (changes.admit(file)) workspace.setFile(file, FIXED);
  writeFileSync(path.join(folder, 'b.yaml'), '# Mine.\n');
  expect(() => changes.write()).toThrow('b.yaml: it changed since it was read');
  expect(['a.yaml', 'b.yaml'].map((name) => readFileSync(path.join(folder, name), 'utf8'))).toEqual([
    TEXT,
    '# Mine.\n',
  ]);
});
