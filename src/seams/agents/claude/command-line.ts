/** Claude Code's command line, as of 2.1.358. */
import type { Environment } from '../../process/proc.ts';
import type { Role } from '../agent.ts';
import { type FlagSyntax, splitArguments, words } from '../arguments.ts';

const SYNTAX: FlagSyntax = {
  required: words(`--agent --agents --append-system-prompt --append-system-prompt-file --autocompact --debug-file
    --effort --environment --fallback-model --input-format --json-schema --max-budget-usd --max-turns --model -n --name
    --output-format --permission-mode --permission-prompts --permission-prompt-tool --plugin-dir --plugin-url
    --remote-control-session-name-prefix --session-id --setting-sources --settings --system-prompt
    --system-prompt-file --system-prompt-snapshot`),
  optional: words(
    '--cloud -d --debug --from-pr --prompt-suggestions --remote-control -r --resume --teleport -w --worktree',
  ),
  variadic: words(`--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file
    --mcp-config --tools`),
};

const HELPER_COMMANDS = words(`accept-program agents auth auto-mode bg-pty-host config daemon doctor gateway import
  install kill logs mcp migrate-installer plugin plugins purge remote-control respawn rm self-hosted-agent-proxy
  self-hosted-runner setup-token stop ultrareview update upgrade`);

const HELPER_FLAGS = words(`-h --help -v --version --bg --background --desktop --bg-pty-host --chrome-native-host
  --claude-in-chrome-mcp --ripgrep`);

const HEADLESS_FLAGS = words('-p -cp -pc --print --output-format --input-format');

export function roleOf(args: readonly string[], environment: Environment): Role {
  const { flags, operands } = splitArguments(args, SYNTAX);
  const [command = ''] = operands;
  if (HELPER_COMMANDS.has(command) || flags.some((flag) => HELPER_FLAGS.has(flag))) return 'helper';
  if (flags.some((flag) => HEADLESS_FLAGS.has(flag))) return 'headless';
  // It starts the real session inside tmux, unless it is there already.
  if (flags.includes('--tmux')) return 'standby';
  // A background process has a pty of its own, and may be an unused spare.
  return command === 'bg-spare' || environment.CLAUDE_CODE_SESSION_KIND === 'bg' ? 'standby' : 'interactive';
}

/** The background conversation, by id or name, that `claude attach` shows. */
export function attachedJob(args: readonly string[]): string | undefined {
  const [command, job] = splitArguments(args, SYNTAX).operands;
  return command === 'attach' ? job : undefined;
}
