import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CLI } from '../support/cli';
import { temporaryFolder } from '../support/folder';
import { describeWithPrograms } from '../support/programs';
import { commitExample, runShell } from '../support/repository';

const GUIDE = readFileSync(new URL('../../docs/guides/gate-a-pull-request.md', import.meta.url), 'utf8');

describeWithPrograms('the guide to CI', ['bash', 'git'], () => {
  test('each command exits as the page says', { timeout: 180_000 }, () => {
    const folder = commitExample(temporaryFolder());
    const script = Array.from(GUIDE.matchAll(/^```sh\n([^]*?)^```/gm), ([, block]) => block).join('');
    const commands = script.match(/.*<<EOF\n[^]*?\nEOF|.+/g) ?? [];
    expect(commands.length).toBeGreaterThan(10);
    for (const command of commands) {
      const { status, stdout, stderr } = runShell(folder, `jobnet() { node "$CLI" "$@"; }\n${command}`, { CLI });
      expect(status, `${command}\n${stdout}${stderr}`).toBe(Number(/# exits with (\d)/.exec(command)?.[1] ?? 0));
    }
  });
});
