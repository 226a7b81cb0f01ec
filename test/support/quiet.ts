import { vi } from 'vitest';

// The log writes straight to stderr. Code that a test runs in its own process would bury the report.
vi.mock('../../src/protocol/log.ts');
