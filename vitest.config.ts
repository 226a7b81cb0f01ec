import { defineConfig } from 'vitest/config';

function project(name: string, include: string[], exclude: string[], testTimeout: number, retry = 0) {
  return { extends: true as const, test: { name, include, exclude, testTimeout, hookTimeout: testTimeout, retry } };
}

export default defineConfig({
  define: { PACKAGE_VERSION: '"0.0.0"' },
  test: {
    globalSetup: 'test/support/tools.ts',
    setupFiles: ['test/support/seed.ts', 'test/support/quiet.ts'],
    // Most tests wait on other processes.
    maxWorkers: 2,
    projects: [
      project('fast', ['test/**/*.test.ts'], ['test/e2e/**', 'test/install/**'], 30_000),
      // Real agent CLIs and desktops now and then drop a key that arrives while they redraw.
      project('e2e', ['test/e2e/*.test.ts'], [], 180_000, 1),
      project('install', ['test/install/*.test.ts'], [], 300_000),
    ],
  },
});
