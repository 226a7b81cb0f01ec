import { parseJsonOrNothing } from '../protocol/json.ts';
import type { QuickCommand } from './command.ts';

function hookCommand(agent: string, title: string): QuickCommand {
  return {
    describe: `Forward a ${title} hook from stdin`,
    operands: ['<event>'],
    async quick({ ask, operands: [event = ''], stdin }) {
      await ask({ cmd: 'agent-hook', agent, event, payload: parseJsonOrNothing(stdin) });
      return '';
    },
  };
}

/** The relay knows a hook by its name: `hook`, or one that ends in `-hook`. */
export const HOOK_COMMANDS = {
  hook: hookCommand('claude', 'Claude Code'),
  'codex-hook': hookCommand('codex', 'Codex'),
  'gemini-hook': hookCommand('gemini', 'Gemini CLI'),
  'pi-hook': hookCommand('pi', 'pi'),
};
