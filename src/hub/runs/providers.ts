/** Which agent does a run. */
import { type Caller, PERSON } from '../caller.ts';
import { HubError } from '../errors.ts';
import type { Workers } from '../workers/service.ts';

export function installedProviders(workers: Workers, { grants }: Caller = PERSON): string[] {
  return workers.providers({ ...PERSON, grants }).flatMap(({ name, installed }) => (installed ? [name] : []));
}

/** The one named, else the first that is installed. A token's card names only what it has a grant for. */
export function providerFor(workers: Workers, name: string | undefined, caller: Caller = PERSON): string {
  const installed = installedProviders(workers, caller);
  const provider = installed.find((candidate) => candidate === (name ?? candidate));
  if (provider) return provider;
  throw new HubError(
    'BAD_INPUT',
    `${name ?? 'an agent'} is not available for runs (available: ${installed.join(', ') || 'none'})`,
  );
}
