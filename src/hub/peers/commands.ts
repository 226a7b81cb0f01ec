import type { HubCommand } from '../cli/commands.ts';

const load = () => import('./cli.ts');

export const PEER_COMMANDS: Record<string, HubCommand> = {
  sessions: {
    describe: 'List the sessions and workers, with their addresses',
    run: async (invocation) => (await load()).sessions(invocation),
  },
  send: {
    describe: 'Send a message to a session or worker, or to "*". With "-" the text is read from stdin',
    operands: ['<to>', '<text>'],
    options: {
      now: { type: 'boolean', describe: "Do not wait for the end of the recipient's turn" },
      'request-id': { type: 'string', describe: 'Makes a retry safe' },
    },
    run: async (invocation) => (await load()).send(invocation),
  },
  inbox: {
    describe: 'Take your unread messages and ticket results',
    options: {
      wait: { type: 'string', describe: 'Wait this long for the first, like 30s' },
      limit: { type: 'string', default: '100', describe: 'At most this many' },
      show: { type: 'string', default: 'new', choices: ['new', 'aside', 'past'], describe: 'Which messages' },
    },
    run: async (invocation) => (await load()).inbox(invocation),
  },
};
