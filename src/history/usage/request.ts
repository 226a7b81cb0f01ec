import { END_OF_TIME } from '../log/line.ts';
import type { Billable } from '../pricing/billable.ts';
import { totalTokens } from './tokens.ts';

/** One request to a model, as one line of an agent's log tells it. */
export interface Request extends Billable {
  /** The same in every fragment and copy of it, in whichever file. */
  readonly id: string;
  readonly at: number;
  /** The conversation that it counts for. A child's counts for its root. */
  readonly session: string;
  readonly cwd: string;
  /** A fork inherited it from another conversation. */
  readonly copied?: boolean;
  /** The id that a poorer record of the same request has. */
  readonly covers?: string;
}

export function isCountable({ at, usage }: Request): boolean {
  return at >= 0 && at < END_OF_TIME && totalTokens(usage) > 0;
}

/** An original beats a copy, a later fragment an earlier one, and a first telling a repeat. */
function supersedes(request: Request, known: Request): boolean {
  if (!request.copied !== !known.copied) return !request.copied;
  const growth = totalTokens(request.usage) - totalTokens(known.usage);
  return growth > 0 || (growth === 0 && request.at < known.at);
}

/** Holds each request once. */
export class RequestSet {
  readonly #byId = new Map<string, Request>();

  add(request: Request): void {
    const known = this.#byId.get(request.id);
    if (!known || supersedes(request, known)) this.#byId.set(request.id, request);
  }

  values(): Request[] {
    for (const { covers } of this.#byId.values()) if (covers) this.#byId.delete(covers);
    return [...this.#byId.values()];
  }
}
