import { vi } from 'vitest';

/** Records what a driver tells. */
export function listening(withdraw = () => {}) {
  const asks = vi.fn((_request) => withdraw);
  return { said: vi.fn(), usedTool: vi.fn(), spent: vi.fn(), measured: vi.fn(), broke: vi.fn(), asks };
}
