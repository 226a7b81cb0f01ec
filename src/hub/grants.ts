/** A token reaches only the providers that it was made for. Every other caller reaches them all. */
import type { Caller } from './caller.ts';
import { HubError } from './errors.ts';

/** For lists: leave out what this refuses. */
export function isGranted({ grants }: Caller, provider: string): boolean {
  return grants?.includes(provider) ?? true;
}

export function requireGrant(caller: Caller, provider: string): void {
  if (isGranted(caller, provider)) return;
  throw new HubError('FORBIDDEN', `this token is for ${caller.grants?.join(', ')}, not ${provider.slice(0, 100)}`);
}
