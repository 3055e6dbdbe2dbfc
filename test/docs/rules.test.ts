import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { analyse } from '../support/workspace';

const FOLDER = path.join(import.meta.dirname, '../../docs/rules');
const pages = readdirSync(FOLDER).map((name) => path.basename(name, '.md'));

/** The example under a heading, as a file. A first line such as `# .jobnet.yaml` names the file. */
function example(page: string, heading: string) {
  const [, text] = new RegExp(`^## ${heading}\\n[^]*?^\`\`\`yaml\\n([^]*?)^\`\`\``, 'm').exec(page) ?? [];
  return text === undefined ? {} : { [/^# (\S+\.yaml)$/m.exec(text)?.[1] ?? `${heading}.yaml`]: text };
}

test.each(pages)('the examples of %s do what the page says', (rule) => {
  const page = readFileSync(path.join(FOLDER, `${rule}.md`), 'utf8');
  const [faulty, fixed] = ['Faulty', 'Fixed'].map((heading) => ({
    ...example(page, 'Given'),
    ...example(page, heading),
  }));
  const isOfRule = (finding: string) => finding.endsWith(` ${rule}`);
  expect(page.split('\n', 1)).toEqual([`# ${rule}`]);
  expect(analyse(faulty).findings('hint').filter(isOfRule)).not.toEqual([]);
  expect(example(page, 'Fixed')).not.toEqual({});
  expect(analyse(fixed).findings('hint').filter(isOfRule)).toEqual([]);
  expect(analyse(fixed).findings()).toEqual([]);
});
