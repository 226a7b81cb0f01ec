import type { Agent } from '../agent.ts';
import { splitArguments, words } from '../arguments.ts';

const SYNTAX = { required: words('-c --config -m --model -p --profile -s --sandbox -a --ask-for-approval -C --cd') };
const HELPER_COMMANDS = words('exec e review app-server exec-server queue mcp plugin sandbox login logout');

export const codex: Agent = {
  name: 'codex',
  title: 'Codex',
  commands: ['codex'],
  roleOf: (args) => (HELPER_COMMANDS.has(splitArguments(args, SYNTAX).operands[0] ?? '') ? 'helper' : 'interactive'),
};
