import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { root } from './paths.mjs';

/** Runs a program on this terminal, in the checkout unless told otherwise, and says whether it succeeded. */
export function run(program, args, options = {}) {
  // Windows starts batch files only through its shell.
  const shell = program.endsWith('.cmd');
  const quote = (word) => (shell ? `"${word}"` : word);
  const { status, error } = spawnSync(quote(program), args.map(quote), {
    cwd: root,
    stdio: 'inherit',
    shell,
    ...options,
  });
  if (error) console.error(`Could not run ${program}: ${error.message}`);
  return status === 0;
}

export function runVitest(args) {
  return run(process.execPath, [path.join(root, 'node_modules/vitest/vitest.mjs'), 'run', ...args]);
}
