import { createHash } from 'node:crypto';

/** The store keeps these in place of tokens, logins and a card's subject, so the form must not change. */
export function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
