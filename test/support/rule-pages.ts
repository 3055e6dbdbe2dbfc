/** The pages of the rules, and the workspaces that their examples stand for. */
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

const FOLDER = path.join(import.meta.dirname, '../../docs/rules');

export const DOCUMENTED_RULES = readdirSync(FOLDER).map((name) => path.basename(name, '.md'));

export function pageOf(rule: string) {
  return readFileSync(path.join(FOLDER, `${rule}.md`), 'utf8');
}

/** The YAML blocks of a page as files, which are fixed by its diff. A first line such as `# .jobnet.yaml` names a file. */
export function filesOf(page: string, heading: 'Faulty' | 'Fixed'): Record<string, string> {
  const texts = listBlocks(page, 'yaml');
  if (heading === 'Fixed') texts.push(applyDiff(texts.pop() ?? '', listBlocks(page, 'diff').join('')));
  return Object.fromEntries(texts.map((text) => [/^# (\S+\.yaml)$/m.exec(text)?.[1] ?? 'example.yaml', text]));
}

function listBlocks(page: string, language: string) {
  return Array.from(page.matchAll(/^```(\w+)\n([^]*?)^```/gm)).flatMap(([, each, text]) =>
    each === language ? text : [],
  );
}

/** Applies one change, whose unchanged and removed lines show where it goes. */
function applyDiff(text: string, diff: string) {
  const [before, after] = [/^\+.*\n/gm, /^-.*\n/gm].map((others) => diff.replace(others, '').replace(/^./gm, ''));
  const parts = text.split(before);
  if (parts.length !== 2) throw new Error(`The example must hold these lines once:\n${before}`);
  return parts.join(after);
}
