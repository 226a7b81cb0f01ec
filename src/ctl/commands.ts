import { printableJson } from '../core/text.ts';
import { type Program, SOCKET_OPTION } from '../protocol/command-line.ts';
import { parseJsonOrNothing } from '../protocol/json.ts';
import type { CtlCommand, QuickCommand } from './command.ts';
import { formatList, summarize } from './views.ts';

function hookCommand(agent: string, title: string): QuickCommand {
  return {
    describe: `Forward a ${title} hook, with its payload on stdin. Always silent, always exits 0`,
    operands: ['<event>'],
    async quick({ ask, operands: [event = ''], stdin }) {
      await ask({ cmd: 'agent-hook', agent, event, payload: parseJsonOrNothing(stdin) });
      return '';
    },
  };
}

export const CTL: Program<CtlCommand> = {
  name: 'switchboard-ctl',
  describe: 'Talks to the Switchboard daemon.',
  options: { socket: SOCKET_OPTION, json: { type: 'boolean', describe: 'Print JSON' } },
  commands: {
    list: {
      describe: 'List the sessions',
      async quick({ ask, switches }) {
        const { snapshot } = await ask({ cmd: 'list-all' });
        return switches.has('json') ? `${printableJson(snapshot, 2)}\n` : formatList(snapshot);
      },
    },
    status: {
      describe: 'Count the sessions',
      async quick({ ask, switches }) {
        const { snapshot } = await ask({ cmd: 'list-all' });
        return switches.has('json')
          ? `${JSON.stringify(summarize(snapshot))}\n`
          : `${snapshot.sessions.length} session(s)\n`;
      },
    },
    watch: {
      describe: 'Print a snapshot as one line of JSON, now and on every change',
      local: async (invocation) => (await import('./watch.ts')).watch(invocation),
    },
    hook: hookCommand('claude', 'Claude Code'),
    completion: {
      describe: 'Print the completion script for your shell',
      local: async () => (await import('../protocol/help.ts')).printCompletionScript(CTL),
    },
  },
};
