import { chmodSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { build } from 'esbuild';

const require = createRequire(import.meta.url);
const yamlFolder = path.dirname(require.resolve('yaml/package.json'));

const common = {
  bundle: true,
  minify: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  outdir: 'dist',
  logLevel: 'warning',
  // The Node build of `yaml` reads a debugging variable from the environment for every token, which is slow.
  alias: { yaml: path.join(yamlFolder, 'browser/index.js') },
};

await build({ ...common, entryPoints: { cli: 'server/src/cli/main.ts' }, banner: { js: '#!/usr/bin/env node' } });
chmodSync('dist/cli.js', 0o755);
