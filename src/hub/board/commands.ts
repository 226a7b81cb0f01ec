import { ROLES } from '../../protocol/board.ts';
import type { HubCommand } from '../cli/commands.ts';

const load = () => import('./cli.ts');

export const BOARD_COMMANDS: Record<string, HubCommand> = {
  init: {
    describe: 'Give this git repository a board, with its plans in .switchboard/plans',
    operands: ['[folder]'],
    run: async (invocation) => (await load()).init(invocation),
  },
  board: {
    describe: 'Show the board',
    run: async (invocation) => (await load()).board(invocation),
  },
  seats: {
    describe: 'List the sessions and workers, with their roles and cards',
    run: async (invocation) => (await load()).seats(invocation),
  },
  seat: {
    describe: 'Set the name, role or team of a session or worker; by default, of the one that runs this',
    operands: ['[session]'],
    options: {
      name: { type: 'string', describe: 'Its name on the board' },
      role: { type: 'string', choices: [...ROLES, 'none'], describe: 'Which cards are routed to it' },
      team: { type: 'string', describe: 'The name of its lead, or "none"' },
    },
    run: async (invocation) => (await load()).seat(invocation),
  },
  reports: {
    describe: 'Show how turns on cards ended, newest first',
    options: {
      kind: { type: 'string', choices: ['blocked', 'finished', 'stalled'], describe: 'Only these' },
      limit: { type: 'string', default: '50', describe: 'At most this many' },
    },
    run: async (invocation) => (await load()).reports(invocation),
  },
  api: {
    describe: 'Call a route and print the response. With "-" the JSON is read from stdin. Try: api GET /catalog',
    operands: ['<method>', '<path>', '[json]'],
    run: async (invocation) => (await load()).api(invocation),
  },
};
