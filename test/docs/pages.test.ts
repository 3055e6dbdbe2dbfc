import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { listKnownKeys } from '../../server/src/config/json-schema';
import { readConfig } from '../../server/src/config/read';
import { listSystemsFor } from '../../server/src/operators/systems';

const ROOT = path.join(import.meta.dirname, '../..');
const DOCS = readdirSync(path.join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' }).filter((name) =>
  name.endsWith('.md'),
);
const PAGES = ['README.md', 'CHANGELOG.md', ...DOCS.map((name) => `docs/${name}`)];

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
  const keys = [[], ['cluster'], ['peers'], ['destinations', 'any']].flatMap(listKnownKeys);
  expect(keys.filter((key) => !new RegExp(`\`${key}[\`.]`).test(read('docs/reference/configuration.md')))).toEqual([]);
});

test('the page of job systems gives the id of each operator of jobs', () => {
  // Kubernetes runs Jobs itself, so `batch` has no operator to configure.
  const systems = listSystemsFor({}).filter(({ id, jobTypes = [] }) => jobTypes.length > 0 && id !== 'batch');
  const page = read('docs/job-systems.md');
  expect(systems.map(({ id }) => id)).toContain('lws');
  expect(systems.map(({ id }) => id).filter((id) => !page.includes(`\`${id}\``))).toEqual([]);
});

test.each([
  ['Cold check of 1,000 jobs', /checks 1,000 jobs in (\S+ ms)/],
  ['Edit to diagnostics at 10,000 jobs', /after an edit in (\S+ ms)/],
])('the README gives the time that the benchmark measured for "%s"', (measure, claim) => {
  const measured = new RegExp(`^\\| ${measure}.*?([\\d.,]+ ms)`, 'm').exec(read('docs/performance.md'))?.[1];
  expect(measured).toBeDefined();
  expect(claim.exec(read('README.md').replace(/\s+/g, ' '))?.[1]).toBe(measured);
});

test('the README lists every guide and reference page', () => {
  const listed = PAGES.filter((page) => /^docs\/(guides\/|reference\/)?[^/]+$/.test(page));
  expect(listed.filter((page) => !read('README.md').includes(`](${page})`))).toEqual([]);
});
