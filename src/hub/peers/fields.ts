/** Arguments that several actions share. */
import * as z from 'zod';

const MAX_WAIT_MS = 3_600_000;

export const addressField = z.string().min(1).max(500);

export function waitField(defaultMs: number) {
  return z.int().min(0).max(MAX_WAIT_MS).default(defaultMs);
}
