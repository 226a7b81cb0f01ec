/** Which agent does a run. */
import { type Caller, PERSON } from '../caller.ts';
import { HubError } from '../errors.ts';
import type { Workers } from '../workers/service.ts';

/** A hub that systemd or an agent started has few of the variables that the person's shell has. */
export const ENVIRONMENT_HINT =
  "If it lacks a key or variable, set that in workers.env in config.json: a run has the hub's environment, not your shell's";

export function installedProviders(workers: Workers, { grants }: Caller = PERSON): string[] {
  return workers.providers({ ...PERSON, grants }).flatMap(({ name, installed }) => (installed ? [name] : []));
}

/** The one named, else the first that is installed. A token's card names only what it has a grant for. */
export function providerFor(workers: Workers, name: string | undefined, caller: Caller = PERSON): string {
  const installed = installedProviders(workers, caller);
  const provider = installed.find((candidate) => candidate === (name ?? candidate));
  if (provider) return provider;
  const refusal = `${name ?? 'an agent'} is not available for runs (available: ${installed.join(', ') || 'none'})`;
  const isKnown =
    name === undefined || workers.providers({ ...PERSON, grants: caller.grants }).some((each) => each.name === name);
  const remedy = `install it, or give its full path as workers.providers.${name ?? 'NAME'}.command in config.json`;
  throw new HubError('BAD_INPUT', isKnown ? `${refusal}. It is not on the hub's PATH: ${remedy}` : refusal);
}
