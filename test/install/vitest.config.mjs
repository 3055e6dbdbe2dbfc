import { defineConfig } from 'vitest/config';
import editor from '../editor/vitest.config.mjs';

export default defineConfig({
  test: {
    ...editor.test,
    include: ['test/install/*.spec.ts'],
    // An install keeps only one core busy, and Vitest itself has little to do.
    fileParallelism: true,
    maxWorkers: 2,
    // Each step may have to fetch every library.
    testTimeout: 900_000,
    hookTimeout: 900_000,
  },
});
