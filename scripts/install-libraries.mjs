// Lets a fresh clone build without a separate install step, so this file can import nothing from node_modules.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { manifest, root } from './lib/paths.mjs';
import { findProgram } from './lib/programs.mjs';
import { run } from './lib/run.mjs';

const isInstalled = (name) => existsSync(path.join(root, 'node_modules', name, 'package.json'));

if (!Object.keys(manifest.devDependencies).every(isInstalled)) {
  console.error('Installing the libraries in package-lock.json…');
  // An outer npm hands down its own options, such as --global, which must not apply here.
  const local = ['--no-global', '--no-dry-run', '--include=dev'];
  const flags = [...local, '--no-save', '--ignore-scripts', '--no-audit', '--no-fund'];
  // Standard output belongs to the outer command: `npm pack` prints the archive's name there.
  const installed = run(findProgram('npm') ?? 'npm', ['install', ...flags], { stdio: ['ignore', 2, 2] });
  process.exitCode = installed ? 0 : 1;
}
