/** The terminal of a login on Windows, as far as Linux can show it: with PowerShell 7 in a pseudo-terminal. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { root } from '../../scripts/lib/paths.mjs';
import type { Launch } from '../../server/src/sources/cluster/login-shells';
import type * as LoginTerminal from '../../server/src/sources/cluster/login-terminal';
import { quoteForShell } from '../../server/src/util/words';
import { temporaryFolder } from '../support/folder';
import { describeWithPrograms } from '../support/programs';

const AWKWARD = [
  ...['', ' ', 'a b', 'a\tb', 'a\nb', '"', '""', 'say "hi"', '{"a":"b c"}', "it's", '“curly’', 'zoë 日本 🙂'],
  ...['\\', '\\"', 'a\\\\"b c', 'C:\\a b\\', 'C:\\a\\\\', '%PATH%', '--%', 'a&b|c;d', '$HOME $(1) `n', '*', 'a=b=c'],
];

/** Loads the code and its libraries as they run on Windows. */
function loadForWindows(folder: string): typeof LoginTerminal {
  const outfile = path.join(folder, 'login-terminal.cjs');
  const entryPoints = [path.join(root, 'server/src/sources/cluster/login-terminal.ts')];
  buildSync({ entryPoints, outfile, bundle: true, platform: 'node', define: { 'process.platform': '"win32"' } });
  return createRequire(import.meta.url)(outfile);
}

// The options of `script` are those of util-linux.
describe.runIf(process.platform === 'linux')('on Windows', () => {
  describeWithPrograms('a login program in a terminal', ['pwsh', 'script'], ({ pwsh, script }) => {
    function start() {
      const folder = temporaryFolder();
      const install = (name: string, text: string) => {
        const file = path.join(folder, name);
        mkdirSync(path.dirname(file), { recursive: true });
        writeFileSync(file, text, { mode: 0o700 });
        return file;
      };
      install('System32/WindowsPowerShell/v1.0/powershell.exe', `#!/bin/sh\nexec ${quoteForShell(pwsh)} "$@"`);
      const [node, temporary] = ['no de.exe', "Zoë's [temp] $x"].map((name) => path.join(folder, name));
      symlinkSync(process.execPath, node);
      mkdirSync(temporary);
      vi.stubEnv('SystemRoot', folder);
      vi.stubEnv('TMPDIR', temporary);
      const controller = new AbortController();
      onTestFinished(() => {
        controller.abort();
        vi.unstubAllEnvs();
      });

      let [screen, scriptFile] = ['', ''];
      let keyboard: NodeJS.WritableStream;
      const open: LoginTerminal.OpenTerminal = async ({ shellPath, shellArgs }, signal) => {
        scriptFile = shellArgs.at(-1)!;
        const command = `exec ${[shellPath, ...shellArgs].map(quoteForShell).join(' ')}`;
        const quiet = { POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off', TERM: 'dumb' };
        const env = { PATH: process.env.PATH, HOME: folder, ...quiet };
        const terminal = spawn(script, ['--quiet', '--command', command, '/dev/null'], { env });
        keyboard = terminal.stdin;
        terminal.stdout.on('data', (text) => (screen += text));
        signal.addEventListener('abort', () => terminal.kill('SIGKILL'));
        await once(terminal, 'exit');
      };
      const { captureInTerminal } = loadForWindows(folder);
      const capture = (launch: Partial<Launch>) =>
        captureInTerminal({ file: node, args: [], variables: {}, ...launch }, open, controller.signal);
      const see = (text: string) => expect.poll(() => screen, { timeout: 30_000 }).toContain(text);
      return {
        folder,
        controller,
        install,
        capture,
        see,
        type: (text: string) => keyboard.write(text),
        readScreen: () => screen,
        hasLeftFiles: () => existsSync(path.dirname(scriptFile)),
      };
    }

    test('asks there, gets its arguments and variables as they are, and its answer is not shown', async () => {
      const { install, capture, see, type, readScreen, hasLeftFiles } = start();
      const program = install(
        'login.js',
        `process.stderr.write('MFA code: ');
        process.stdin.once('data', (code) => {
          const { argv, env, stdin, stderr } = process;
          console.log(JSON.stringify({ code: String(code), args: argv.slice(2), env, tty: stdin.isTTY && stderr.isTTY }));
          stdin.destroy();
        });`,
      );
      const variables = Object.fromEntries(AWKWARD.map((text, at) => [`team.login-${at}`, text]));
      const capturing = capture({ args: [program, ...AWKWARD], variables });
      await see('MFA code: ');
      type('123456\r');
      const told = JSON.parse(await capturing);
      expect(told).toMatchObject({ code: '123456\n', args: AWKWARD, env: variables, tty: true });
      expect(told.env).not.toHaveProperty('PSExecutionPolicyPreference');
      expect(readScreen()).not.toContain('team.login');
      expect(hasLeftFiles()).toBe(false);
    });

    test('may be a batch file, which cmd.exe runs', async () => {
      const { install, capture } = start();
      vi.stubEnv('comspec', install('cmd.exe', '#!/bin/sh\nprintf "%s\\n" "$@"'));
      const file = install('az.cmd', '@echo off');
      expect(await capture({ file, args: ['a&b'] })).toContain(`/c\n${file}`);
    });

    test.each([
      ['fails', 'no de.exe', 'Wrong code'],
      ['cannot start', 'damaged.exe', 'Exec format error'],
    ])('that %s gives nothing, and its reason stays until Enter is pressed', async (_, name, reason) => {
      const { folder, install, capture, see, type } = start();
      install('damaged.exe', 'no program');
      const args = ['-e', 'console.log("half"); console.error("Wrong code"); process.exit(1)'];
      const capturing = capture({ file: path.join(folder, name), args });
      await see(reason);
      await see('Press Enter');
      type('still here');
      await see('still here');
      type('\r');
      expect(await capturing).toBe('');
    });

    test('ends on cancelling', async () => {
      const { folder, controller, capture, see, hasLeftFiles } = start();
      const pidFile = path.join(folder, 'pid');
      const code = `fs.writeFileSync(process.argv[1], String(process.pid)); console.error('Waiting'); setInterval(Date, 1000)`;
      const capturing = capture({ args: ['-e', code, pidFile] });
      await see('Waiting');
      controller.abort();
      await expect(capturing).rejects.toMatchObject({ name: 'AbortError' });
      const pid = Number(readFileSync(pidFile, 'utf8'));
      await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'), 30_000);
      expect(hasLeftFiles()).toBe(false);
    });
  });
});
