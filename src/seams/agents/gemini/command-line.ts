/** Gemini CLI's command line and processes, as of 0.72.0. */
import type { Environment } from '../../process/proc.ts';
import type { Role } from '../agent.ts';
import { type FlagSyntax, splitArguments, words } from '../arguments.ts';

const SYNTAX: FlagSyntax = {
  required:
    words(`-m --model -p --prompt -i --prompt-interactive --approval-mode --policy --admin-policy -e --extensions
    --allowed-mcp-server-names --allowed-tools --session-file --session-id --delete-session --include-directories
    -o --output-format`),
  optional: words('-r --resume -w --worktree'),
};

const HELPERS = words('mcp extensions extension skills skill hooks hook gemma models');
const HELPER_FLAGS = words(`-h --help -v --version -l --list-extensions --list-models --list-sessions --delete-session
  --acp --experimental-acp`);

/**
 * `gemini` runs itself again as a child with a larger heap, and once more after each restart that it asks for. The row
 * is the parent's, which lasts. Users and nested runs may have the first variable too, but not the channel.
 */
export function isRelaunched(environment: Environment): boolean {
  return !!environment.GEMINI_CLI_NO_RELAUNCH && !!environment.NODE_CHANNEL_FD;
}

export function roleOf(args: readonly string[], environment: Environment): Role {
  const { flags, operands } = splitArguments(args, SYNTAX);
  const isHelper = HELPERS.has(operands[0] ?? '') || flags.some((flag) => HELPER_FLAGS.has(flag));
  if (isHelper || isRelaunched(environment)) return 'helper';
  return flags.includes('-p') || flags.includes('--prompt') ? 'headless' : 'interactive';
}
