import * as z from 'zod';
import { type Action, action } from '../action.ts';
import type { Delegation } from './delegation.ts';

const MAX_PROMPT_CHARS = 500_000;
const DEFAULT_WAIT_MS = 15 * 60_000;
const MAX_WAIT_MS = 8 * 3_600_000;

const prompt = z.string().max(MAX_PROMPT_CHARS).regex(/\S/, 'is empty');
const wait = z.int().min(0).max(MAX_WAIT_MS);
const worker = z.string().max(200).describe("A worker's address or name");

/** It may become an argument, so it cannot pass for a flag. */
export const modelName = z
  .string()
  .max(200)
  .regex(/^\w[^\s\0]*$/, 'is not the name of a model');

const order = z.object({
  to: z
    .string()
    .max(200)
    .describe(
      "A provider (claude, codex, opencode, pi…) for a new worker, or a worker's address or name to continue with it",
    ),
  prompt: prompt.describe('Self-contained: the worker sees nothing of your conversation'),
  cwd: z.string().min(1).max(4096).optional().describe('Default: yours'),
  worktree: z.boolean().optional().describe('Give it its own git worktree and branch'),
  model: modelName.optional(),
  name: z.string().min(1).max(60).optional(),
});

export type Order = z.output<typeof order>;

export function workerActions(delegation: Delegation): Action[] {
  return [
    action({
      name: 'agent_ask',
      description:
        'Give a task to another coding agent, and wait for its text, tools used and cost. If the wait times out it carries on: await its ticket with agent_tickets.',
      input: order.extend({ timeoutMs: wait.optional().describe('Default: 15 minutes') }),
      readOnly: false,
      long: true,
      run: ({ timeoutMs = DEFAULT_WAIT_MS, ...input }, call) => delegation.ask(input, timeoutMs, call),
    }),
    action({
      name: 'agent_ask_async',
      description:
        'Like agent_ask, but returns a ticket at once. The result comes to you as a message, so do not poll.',
      input: order,
      readOnly: false,
      run: (input, call) => delegation.ask(input, 0, call),
    }),
    action({
      name: 'agent_tickets',
      description: "List your tickets, or get one's result, waiting up to timeoutMs for it.",
      input: z.object({
        ticket: z.string().max(200).optional(),
        timeoutMs: wait.optional(),
        limit: z.int().min(1).max(1000).optional(),
      }),
      readOnly: true,
      run: async ({ ticket, timeoutMs = 0, limit = 20 }, call) =>
        ticket === undefined
          ? { tickets: delegation.list(call.caller, limit) }
          : delegation.result(ticket, timeoutMs, call),
    }),
    action({
      name: 'agent_steer',
      description: 'Add to the task that your worker is doing now.',
      input: z.object({ to: worker, text: prompt }),
      readOnly: false,
      run: ({ to, text }, { caller }) => delegation.steer(to, text, caller),
    }),
    action({
      name: 'agent_abort',
      description: "Stop your worker's task and drop those that wait. It keeps its conversation.",
      input: z.object({ to: worker }),
      readOnly: false,
      run: ({ to }, call) => delegation.control('abort', to, call),
    }),
    action({
      name: 'agent_new_session',
      description: "Abort your worker's tasks and empty its conversation.",
      input: z.object({ to: worker }),
      readOnly: false,
      run: ({ to }, call) => delegation.control('newSession', to, call),
    }),
    action({
      name: 'agent_stop',
      description: 'End your worker, and every process that it started.',
      input: z.object({ to: worker }),
      readOnly: false,
      run: ({ to }, call) => delegation.control('stop', to, call),
    }),
  ];
}
