import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { knownKeys } from '../../server/src/config/json-schema';
import { readConfig } from '../../server/src/config/read';

const ROOT = path.join(import.meta.dirname, '../..');
const DOCS = readdirSync(path.join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' }).filter((name) =>
  name.endsWith('.md'),
);
const PAGES = ['README.md', ...DOCS.map((name) => `docs/${name}`)];

const read = (page: string) => readFileSync(path.resolve(ROOT, page), 'utf8');

function anchorsOf(page: string) {
  return Array.from(read(page).matchAll(/^#+ (.*)/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test('every link within the docs leads somewhere', () => {
  const links = PAGES.flatMap((page) =>
    Array.from(read(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g), ([link, file, anchor]) => ({
      link: `${page}: ${link}`,
      target: file ? path.resolve(ROOT, path.dirname(page), file) : page,
      anchor,
    })),
  );
  const broken = links.filter(
    ({ target, anchor }) => !existsSync(path.resolve(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(links.length).toBeGreaterThan(50);
  expect(broken.map(({ link }) => link)).toEqual([]);
});

test('every example of .jobnet.yaml outside the rules is valid', () => {
  const examples = PAGES.filter((page) => !page.includes('rules/')).flatMap((page) =>
    Array.from(read(page).matchAll(/^```yaml\n(# \.jobnet\.yaml\n[^]*?)^```/gm), ([, text]) => ({ path: page, text })),
  );
  expect(examples.length).toBeGreaterThan(2);
  expect(
    examples.flatMap((file) => readConfig(file).problems.map(({ message }) => `${file.path}: ${message}`)),
  ).toEqual([]);
});

test('the configuration page names every key of its own sections', () => {
  const keys = [[], ['cluster'], ['peers'], ['destinations', 'any']].flatMap(knownKeys);
  expect(keys.filter((key) => !new RegExp(`\`${key}[\`.]`).test(read('docs/reference/configuration.md')))).toEqual([]);
});
