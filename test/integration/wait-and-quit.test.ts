/** Runs the command that the fix writes in a real shell, with a stub in place of curl. */
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { INJECTED, job, written } from '../support/admission';
import { temporaryFolder } from '../support/folder';
import { describeWithPrograms } from '../support/programs';
import { analyse } from '../support/workspace';

/** Logs each call. The proxy is not ready at the first, and the call to quit fails. */
const CURL = `#!/bin/sh
case "$*" in
  *POST*quitquitquit) echo quit >> log; exit 7 ;;
  *healthz/ready) [ -e log ] && echo ready >> log && exit 0; echo waiting >> log; exit 7 ;;
esac
`;

function wrapped(container: object, spec: object = {}): string[] {
  const analysed = analyse([INJECTED, job(container, {}, spec)]).fix('sidecar-blocks-completion', 'Wrap');
  const [{ command, args = [] }] = written(analysed, 'Job').spec.template.spec.containers;
  return [...command, ...args];
}

function pod() {
  const cwd = temporaryFolder({ curl: CURL, sleep: '#!/bin/sh\n' });
  for (const stub of ['curl', 'sleep']) chmodSync(path.join(cwd, stub), 0o755);
  const calls = () => readFileSync(path.join(cwd, 'log'), 'utf8').trim().split('\n');
  return { calls, options: { cwd, env: { PATH: cwd + path.delimiter + process.env.PATH } } };
}

describeWithPrograms('the wait-and-quit wrapper', ['sh'], ({ sh }) => {
  test.each([
    ['Never', 0, ['quit']],
    ['Never', 42, ['quit']],
    ['OnFailure', 0, ['quit']],
    ['OnFailure', 42, []],
  ])('with restartPolicy %s keeps exit code %i', (restartPolicy, code, ending) => {
    const [, ...args] = wrapped({ command: ['sh', '-c', `echo work >> log; exit ${code}`] }, { restartPolicy });
    const { calls, options } = pod();
    expect(spawnSync(sh, args, options).status).toBe(code);
    expect(calls()).toEqual(['waiting', 'ready', 'work', ...ending]);
  });

  test('leaves the proxy to the last of several containers', () => {
    const containers = [3, 0].map((code) => ({ name: `c${code}`, image: 'x', command: ['sh', '-c', `exit ${code}`] }));
    const analysed = analyse([INJECTED, job({}, {}, { containers })]).fix('sidecar-blocks-completion', 'Wrap');
    const { spec } = written(analysed, 'Job').spec.template;
    const { calls, options } = pod();
    const run = ({ command, volumeMounts: [{ name, mountPath }] }: (typeof spec.containers)[number]) => {
      expect(spec.volumes).toEqual([{ name, emptyDir: {} }]);
      const args = command.slice(1).map((word: string) => word.replaceAll(mountPath, '.'));
      return [spawnSync(sh, args, options).status, calls().at(-1)];
    };
    expect(spec.containers.map(run)).toEqual([
      [3, 'ready'],
      [0, 'quit'],
    ]);
  });

  test('passes every word as it was written', () => {
    const words = ['two words', `it's "quoted"`, '$HOME', '`date`', '; echo no', '*', '', 'a\nb', 'yes', '010'];
    const [, ...args] = wrapped({ command: ['printf', '%s|', ...words], args: words });
    expect(String(spawnSync(sh, args, pod().options).stdout)).toBe([...words, ...words, ''].join('|'));
  });

  test('passes on the signal to stop', async () => {
    const work = "process.on('SIGTERM', () => process.exit(3)); console.log('started'); setTimeout(() => {}, 30000)";
    const [, ...args] = wrapped({ command: [process.execPath, '-e', work] });
    const shell = spawn(sh, args, pod().options);
    onTestFinished(() => void shell.kill());
    await once(shell.stdout, 'data');
    shell.kill('SIGTERM');
    expect(await once(shell, 'exit')).toEqual([3, null]);
  });

  test('says so instead of waiting for ever when there is no curl', () => {
    const [, ...args] = wrapped({ command: ['work'] });
    const { status, stderr } = spawnSync(sh, args, { env: { PATH: temporaryFolder() } });
    expect([status, String(stderr)]).toEqual([127, 'curl is needed to reach the Istio proxy\n']);
  });
});
