import { defineConfig } from 'vitest/config';
import { noCache } from './scripts/lib/paths.mjs';
import { searchPath } from './scripts/lib/programs.mjs';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // The code under test looks for programs on PATH, and must find the same ones as the tests.
    env: { PATH: searchPath(), ...noCache },
    setupFiles: ['test/support/require-cel.ts'],
    testTimeout: 60_000,
    hookTimeout: 120_000,
    isolate: false,
  },
});
