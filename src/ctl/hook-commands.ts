import { parseJsonOrNothing } from '../protocol/json.ts';
import type { QuickCommand } from './command.ts';

function hookCommand(agent: string, title: string): QuickCommand {
  return {
    describe: `Forward a ${title} hook from stdin`,
    operands: ['<event>'],
    options: { hold: { type: 'boolean', describe: 'Stay until the prompt is answered, and print the answer' } },
    async quick({ ask, operands: [event = ''], switches, stdin }) {
      const payload = parseJsonOrNothing(stdin);
      return (await ask({ cmd: 'agent-hook', agent, event, payload, hold: switches.has('hold') })).output ?? '';
    },
  };
}

const statusLine: QuickCommand = {
  describe: "Forward Claude Code's status-line input, for its quota",
  quick: (call) => hookCommand('claude', '').quick({ ...call, operands: ['StatusLine'] }),
};

/** The relay knows a hook by the end of its name: `hook` or `statusline`. */
export const HOOK_COMMANDS = {
  hook: hookCommand('claude', 'Claude Code'),
  'codex-hook': hookCommand('codex', 'Codex'),
  'gemini-hook': hookCommand('gemini', 'Gemini CLI'),
  'pi-hook': hookCommand('pi', 'pi'),
  'billing-statusline': statusLine,
};
