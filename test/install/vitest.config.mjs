import { defineConfig } from 'vitest/config';
import editor from '../editor/vitest.config.mjs';

export default defineConfig({
  // Each step may have to fetch every library.
  test: { ...editor.test, include: ['test/install/*.spec.ts'], testTimeout: 900_000, hookTimeout: 900_000 },
});
