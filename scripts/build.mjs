import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { build } from 'esbuild';
import { thirdPartyNotices } from './lib/notices.mjs';
import { root } from './lib/paths.mjs';

const require = createRequire(import.meta.url);
const yamlFolder = path.dirname(require.resolve('yaml/package.json'));
const dist = path.join(root, 'dist');

const common = {
  absWorkingDir: root,
  bundle: true,
  minify: true,
  metafile: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  outdir: dist,
  logLevel: 'warning',
  alias: {
    // The Node build of `yaml` reads a debugging variable from the environment for every token, which is slow.
    yaml: path.join(yamlFolder, 'browser/index.js'),
  },
};

/** Leaves a dynamic import to a bundle of its own, so that start-up does not pay for it. */
const apart = (filter, name) => ({
  name: `${name}-apart`,
  setup: ({ onResolve }) => onResolve({ filter }, () => ({ path: `./${name}.js`, external: true })),
});
const analysing = {
  plugins: [apart(/^\.\/transport$/, 'cluster'), apart(/\/cel-js$/, 'cel'), apart(/^\.\.\/lsp\/server$/, 'server')],
  supported: { 'dynamic-import': false },
};

const bundles = [
  { entryPoints: { cli: 'server/src/cli/main.ts' }, banner: { js: '#!/usr/bin/env node' }, ...analysing },
  { entryPoints: { server: 'server/src/lsp/server.ts' }, ...analysing },
  { entryPoints: { cluster: 'server/src/sources/cluster/transport.ts' } },
  { entryPoints: { cel: '@marcbachmann/cel-js' } },
  { entryPoints: { extension: 'client/src/extension.ts' }, external: ['vscode'] },
  { entryPoints: { webview: 'client/webview/main.ts' }, platform: 'browser', format: 'iife', target: 'es2023' },
];

// Everything in dist/ is shipped, so nothing of an earlier build may stay.
rmSync(dist, { recursive: true, force: true });
const results = await Promise.all(bundles.map((bundle) => build({ ...common, ...bundle })));
chmodSync(path.join(dist, 'cli.js'), 0o755);
writeFileSync(path.join(dist, 'THIRD-PARTY-NOTICES.txt'), thirdPartyNotices(results.map(({ metafile }) => metafile)));
