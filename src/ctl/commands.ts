import { printableJson } from '../core/text.ts';
import { type Program, SOCKET_OPTION } from '../protocol/command-line.ts';
import { AGENT_COMMANDS } from './agent-commands.ts';
import type { CtlCommand } from './command.ts';
import { DISPLAY_COMMANDS } from './display-commands.ts';
import { HISTORY_COMMANDS } from './history-commands.ts';
import { NAVIGATION_COMMANDS } from './navigation-commands.ts';
import { PROMPT_COMMANDS } from './prompt-commands.ts';
import { REMOTE_COMMANDS } from './remote-commands.ts';
import { USAGE_COMMANDS } from './usage-commands.ts';
import { formatList, summarize } from './views.ts';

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
    ...NAVIGATION_COMMANDS,
    ...PROMPT_COMMANDS,
    ...AGENT_COMMANDS,
    ...REMOTE_COMMANDS,
    ...USAGE_COMMANDS,
    ...HISTORY_COMMANDS,
    ...DISPLAY_COMMANDS,
    completion: {
      describe: 'Print the completion script for your shell',
      local: async () => (await import('../protocol/help.ts')).printCompletionScript(CTL),
    },
  },
};
