import type { Option } from '../../protocol/command-line.ts';
import type { HubCommand } from '../cli/commands.ts';

const load = () => import('./cli.ts');
const REQUEST_ID: Option = { type: 'string', describe: 'Makes a retry safe' };

export const WORKER_COMMANDS: Record<string, HubCommand> = {
  ask: {
    describe: 'Give a task to a new worker of a provider, or to a running worker. With "-" it is read from stdin',
    operands: ['<to>', '<prompt>'],
    options: {
      async: { type: 'boolean', describe: 'Print the ticket and return' },
      timeout: { type: 'string', default: '15m', describe: 'Stop waiting after this long; the worker carries on' },
      cwd: { type: 'string', describe: 'Where a new worker works (default: here)' },
      worktree: { type: 'boolean', describe: 'Give a new worker its own git worktree' },
      model: { type: 'string', describe: "A new worker's model" },
      name: { type: 'string', describe: "A new worker's name" },
      'request-id': REQUEST_ID,
    },
    run: async (invocation) => (await load()).ask(invocation),
  },
  tickets: {
    describe: "List tickets, or print one's result",
    operands: ['[ticket]'],
    options: {
      wait: { type: 'string', describe: 'Wait this long for the result, like 10m' },
      limit: { type: 'string', describe: 'List at most this many (default: 20)' },
    },
    run: async (invocation) => (await load()).tickets(invocation),
  },
  worker: {
    describe: 'Act on a running worker: steer TO TEXT, abort TO, new-session TO or stop TO',
    operands: ['<verb>', '<to>', '[text]'],
    options: { 'request-id': REQUEST_ID },
    run: async (invocation) => (await load()).worker(invocation),
  },
};
