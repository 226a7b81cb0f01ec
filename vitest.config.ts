import { defineConfig } from 'vitest/config';

function project(name: string, include: string[], exclude: string[], testTimeout: number) {
  return { extends: true as const, test: { name, include, exclude, testTimeout, hookTimeout: testTimeout } };
}

export default defineConfig({
  define: { PACKAGE_VERSION: '"0.0.0"' },
  test: {
    globalSetup: 'test/support/tools.ts',
    setupFiles: 'test/support/seed.ts',
    // Most tests wait on other processes.
    maxWorkers: 2,
    projects: [
      project('fast', ['test/**/*.test.ts'], ['test/e2e/**', 'test/install/**'], 30_000),
      project('e2e', ['test/e2e/*.test.ts'], [], 180_000),
      project('install', ['test/install/*.test.ts'], [], 300_000),
    ],
  },
});
