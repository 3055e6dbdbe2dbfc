import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { contributes } from '../../package.json';
import { exampleFolder, root } from '../../scripts/lib/paths.mjs';
import { readFiles } from '../editor/support/files';
import { startServer } from '../support/lsp';

const example = readFiles(exampleFolder);
const { steps } = contributes.walkthroughs[0];

/** The file of the example that a step links to, if any. */
function findLinkedFile({ description }: (typeof steps)[number]): string | undefined {
  const query = /command:jobnet\.openExample\?([^)]*)/.exec(description)?.[1];
  return query && JSON.parse(decodeURIComponent(query))[0];
}

test('the walkthrough links only to files that the example has', () => {
  const linked = steps.flatMap((step) => findLinkedFile(step) ?? []);
  expect(linked).not.toEqual([]);
  expect(Object.keys(example)).toEqual(expect.arrayContaining(linked));
});

test('the walkthrough shows the first quick fix that the example gets', async () => {
  const step = steps.find(({ id }) => id === 'fix')!;
  const [page, file] = [readFileSync(path.join(root, step.media.markdown), 'utf8'), findLinkedFile(step)!];
  const editor = await startServer(example);
  await editor.problems(file).toEqual(['client-port-blocked']);
  const [fix] = await editor.codeActions(file, 'ingress:');
  await editor.apply(fix.edit!);

  const shown = /^```yaml\n([^]*?)^```/m.exec(page)![1];
  expect(editor.text(file)).toBe(example[file] + shown);
  expect(page.replace(/\s+/g, ' ')).toContain(`**${fix.title}**`);
  await editor.problems(file).toEqual([]);
});
