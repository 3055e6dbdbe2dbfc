import { defineConfig } from 'vitest/config';
import { noCache } from './scripts/lib/paths.mjs';
import { searchPath } from './scripts/lib/programs.mjs';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // The code under test looks for programs on PATH, and must find the same ones as the tests.
    // The blank variables keep a test from reaching the cluster that it runs in.
    env: { PATH: searchPath(), ...noCache, KUBERNETES_SERVICE_HOST: '', KUBERNETES_MASTER: '' },
    setupFiles: ['test/support/require-cel.ts'],
    testTimeout: 60_000,
    hookTimeout: 120_000,
    isolate: false,
  },
});
