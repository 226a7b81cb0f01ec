/** A token reaches only the providers that it was made for. Every other caller reaches them all. */
import type { Caller } from './caller.ts';
import { HubError } from './errors.ts';
import type { Tokens } from './tokens.ts';
import type { Workers } from './workers/service.ts';

/** For lists: leave out what this refuses. */
export function isGranted({ grants }: Caller, provider: string): boolean {
  return grants?.includes(provider) ?? true;
}

export function requireGrant(caller: Caller, provider: string): void {
  if (isGranted(caller, provider)) return;
  throw new HubError('FORBIDDEN', `this token is for ${caller.grants?.join(', ')}, not ${provider.slice(0, 100)}`);
}

/** A worker reaches no further than whoever started it. A token or worker that has gone reaches nothing. */
export function grantsAt(address: string, tokens: Tokens, workers: Workers): Caller['grants'] {
  if (address.startsWith('token:')) return tokens.at(address)?.grants ?? [];
  if (!address.startsWith('worker:')) return undefined;
  const parent = workers.list().find((worker) => worker.address === address)?.parent;
  return parent === undefined ? [] : grantsAt(parent, tokens, workers);
}
