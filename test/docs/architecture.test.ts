/** Holds the architecture page to the code. The linter holds its limits on imports. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { transform } from 'esbuild';
import { expect, test } from 'vitest';
import { Workspace } from '../../server/src/analysis/workspace';
import { deployment, yaml } from '../support/manifests';

const ROOT = path.join(import.meta.dirname, '../..');
const read = (file: string) => readFileSync(path.join(ROOT, file), 'utf8');

const PAGE = read('docs/architecture.md');
const SOURCE = ['server/src', 'client']
  .flatMap((folder) =>
    readdirSync(path.join(ROOT, folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.ts'))
      .map((name) => read(`${folder}/${name}`)),
  )
  .join('\n');
const TYPES = listCaptures(SOURCE, /^export (?:interface|type|class) (\w+)/gm);
const QUOTED = listCaptures(PAGE.replace(/```[^]*?```/g, ''), /`([^`]+)`/g);

function listCaptures(text: string, pattern: RegExp) {
  return Array.from(text.matchAll(pattern), ([, captured]) => captured);
}

/** The code words in the first column of a section's table. */
function listRowNames(heading: string) {
  const section = PAGE.split(/^## /m).find((each) => each.startsWith(`${heading}\n`)) ?? '';
  return listCaptures(listCaptures(section, /^\| (.*?) \|/gm).join(), /`(\w+)`/g);
}

test('no two exported types share a name', () => {
  expect(TYPES.filter((name, at) => TYPES.indexOf(name) !== at)).toEqual([]);
});

test('each word of the glossary is an exported type', () => {
  const words = listRowNames('Glossary');
  expect(words).toContain('Finding');
  expect(words.filter((word) => !TYPES.includes(word))).toEqual([]);
});

test('the layers are the folders of the server, in the order that the linter holds', () => {
  const linted = /const LAYERS = \[([^\]]*)/.exec(read('eslint.config.mjs'))![1];
  expect(listRowNames('Layers')).toEqual(listCaptures(linted, /'(\w+)'/g));
  expect(listRowNames('Layers').sort()).toEqual(readdirSync(path.join(ROOT, 'server/src')).sort());
});

test('each path on the page exists', () => {
  const paths = QUOTED.filter((text) => /^[\w-]+\/[\w./-]*$/.test(text));
  const exists = (file: string) => ['.', 'server/src'].some((base) => existsSync(path.join(ROOT, base, file)));
  expect(paths).toContain('rules/index.ts');
  expect(paths.filter((file) => !exists(file))).toEqual([]);
});

test('each name on the page is in the source', () => {
  const names = QUOTED.filter((text) => /^[a-z]*([A-Z][a-z]+)+$/.test(text));
  expect(names).toContain('defineSystem');
  expect(names.filter((name) => !new RegExp(`\\b${name}\\b`).test(SOURCE))).toEqual([]);
});

test('the example of a rule works', async () => {
  const { code } = await transform(listCaptures(PAGE, /```ts\n([^]*?)```/g)[0], { loader: 'ts' });
  const { podOnHostNetwork } = await import(`data:text/javascript,${encodeURIComponent(code)}`);
  const workspace = new Workspace({ roots: ['/repo'], rules: [podOnHostNetwork] });
  workspace.setFile('/repo/all.yaml', yaml(deployment('agent', {}, { hostNetwork: true }), deployment('web')));
  expect(workspace.listFindings().map(({ rule }) => rule)).toEqual(['pod-on-host-network']);
});
