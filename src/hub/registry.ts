/** The one way to run an action, whichever way the request came. */
import * as z from 'zod';
import type { Action, Call } from './action.ts';
import { HubError } from './errors.ts';
import type { Operations } from './operations.ts';

const RETRIABLE = z.looseObject({ requestId: z.string().min(1).max(200).optional() });

function describeIssue({ path, message }: z.core.$ZodIssue): string {
  return path.length > 0 ? `${path.join('.')}: ${message}` : message;
}

export class Registry {
  readonly #actions = new Map<string, Action>();
  readonly #visitors: ((action: Action) => void)[] = [];
  readonly #operations: Operations;
  #mutations = 0;

  constructor(operations: Operations) {
    this.#operations = operations;
  }

  add(...actions: readonly Action[]): void {
    for (const action of actions) {
      if (this.#actions.has(action.name)) throw new Error(`two actions are named ${action.name}`);
      this.#actions.set(action.name, { ...action, input: action.input.strict() });
      for (const visit of this.#visitors) visit(action);
    }
  }

  /** Visits every action, now and as each is added. */
  each(visit: (action: Action) => void): void {
    const present = this.list();
    this.#visitors.push(visit);
    for (const action of present) visit(action);
  }

  get isMutating(): boolean {
    return this.#mutations > 0;
  }

  list(): Action[] {
    return [...this.#actions.values()];
  }

  get(name: string): Action {
    const action = this.#actions.get(name);
    if (!action) throw new HubError('NOT_FOUND', `no action is named ${name.slice(0, 200)}`);
    return action;
  }

  parse({ input: schema }: Pick<Action, 'input'>, input: unknown): Record<string, unknown> {
    const parsed = schema.safeParse(input ?? {});
    if (!parsed.success) throw new HubError('BAD_INPUT', parsed.error.issues.slice(0, 5).map(describeIssue).join('; '));
    return parsed.data;
  }

  async call(name: string, input: unknown, call: Call): Promise<unknown> {
    const action = this.get(name);
    if ((action.access ?? 'chore') !== 'chore' && call.caller.kind !== 'person') {
      const hint = action.access === 'press' ? `; an agent can ask for it with propose_${name}` : '';
      throw new HubError('FORBIDDEN', `only a person may run ${name}${hint}`);
    }
    if (action.readOnly) return action.run(this.parse(action, input), call);
    const { requestId, ...rest } = this.parse({ input: RETRIABLE }, input);
    const parsed = this.parse(action, rest);
    this.#mutations++;
    try {
      return await (requestId
        ? this.#operations.once(String(requestId), action, parsed, call)
        : action.run(parsed, call));
    } finally {
      this.#mutations--;
    }
  }
}
