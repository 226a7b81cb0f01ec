/** OpenCode, as of 1.19.5. */

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { configHome } from '../../../protocol/paths.ts';
import { attempt, readSmallFile } from '../../process/files.ts';
import type { Environment } from '../../process/proc.ts';
import { AFTER_SETUP, type Agent, type Role } from '../agent.ts';
import { splitArguments, words } from '../arguments.ts';
import { HUB_SERVER, TOOL_TIMEOUT_S } from '../hub-server.ts';
import { type Manner, PluginAdapter } from '../plugin-adapter.ts';

const SYNTAX = {
  required: words(
    '--log-level --port --hostname --mdns-domain -m --model -s --session --prompt --agent --replay-limit',
  ),
  variadic: words('--cors'),
};

const SERVERS = words('serve web acp');
/** `pr` starts the real thing as its child. */
const HELPERS = words(`agent auth completion console db debug export generate github import mcp models plug plugin pr
  providers session stats uninstall upgrade`);
const HELPER_FLAGS = words('-h --help -v --version --get-yargs-completions');

function roleOf(args: readonly string[]): Role {
  const { flags, operands } = splitArguments(args, SYNTAX);
  const [command = ''] = operands;
  if (HELPERS.has(command) || flags.some((flag) => HELPER_FLAGS.has(flag))) return 'helper';
  if (SERVERS.has(command)) return 'standby';
  return command === 'run' ? 'headless' : 'interactive';
}

const SCREEN_PLUGIN = 'switchboard-tui.js';
const UNKNOWN = 'it is not known which conversation is on the screen';

function withoutScreen(role: Role, args: readonly string[]): string | undefined {
  // A run has only one conversation.
  if (role === 'headless') return undefined;
  if (role === 'standby') return `${UNKNOWN}: a server is not told what its clients show`;
  if (args.includes('--mini')) return `${UNKNOWN}: --mini loads no screen plugin`;
  return `${UNKNOWN}: its screen plugin is not running. Run \`switchboard-ctl setup\`, then restart it`;
}

function mannerOf(args: readonly string[]): Manner {
  const role = roleOf(args);
  return {
    mode: role === 'standby' ? 'server' : undefined,
    answersItself: role === 'headless' || args.includes('--auto'),
    tellsReplies: true,
    withoutScreen: withoutScreen(role, args),
  };
}

/** OpenCode merges both files, and the user may add the second after setup. */
function settingsPath(environment: Environment): string {
  const usual = join(configHome(environment), 'opencode/opencode.json');
  const present = [usual, `${usual}c`].filter((path) => existsSync(path));
  return present.find((path) => attempt(() => readSmallFile(path))?.includes('switchboard-hub')) ?? present[0] ?? usual;
}

export const opencode: Agent = {
  name: 'opencode',
  title: 'OpenCode',
  marks: { variable: 'OPENCODE' },
  abilities: { status: AFTER_SETUP, read: AFTER_SETUP, send: AFTER_SETUP, answer: AFTER_SETUP },
  commands: ['opencode'],
  installPaths: ['.opencode/bin/opencode'],
  // With BUN_BE_BUN it is plain Bun, running a language server or a formatter.
  roleOf: (args, environment) => (environment.BUN_BE_BUN ? 'helper' : roleOf(args)),
  integration: {
    kind: 'plugin',
    source: 'opencode/switchboard.js',
    path: (environment) => join(configHome(environment), 'opencode/plugins/switchboard.js'),
    adds: 'status, child agents, name, model, context, answers and messages',
    isRequired: true,
    nextStep: 'Restart OpenCode. Its first start with any plugin downloads a package from npm.',
  },
  companions: [
    {
      kind: 'plugin',
      source: `opencode/${SCREEN_PLUGIN}`,
      // Whatever is in `plugins` is loaded into the server.
      path: (environment) => join(configHome(environment), 'opencode', SCREEN_PLUGIN),
      adds: 'the conversation on the screen',
      isRequired: true,
    },
    {
      kind: 'entry',
      key: 'plugin',
      value: `./${SCREEN_PLUGIN}`,
      // OpenCode reads this besides `tui.json`, whose existence would stop it moving an older theme and keys there.
      path: (environment) => join(configHome(environment), 'opencode/tui.jsonc'),
      adds: 'the screen plugin',
      isRequired: true,
    },
  ],
  mcp: {
    ...HUB_SERVER,
    key: 'mcp',
    path: settingsPath,
    entry: (command, args) => ({ type: 'local', command: [command, ...args], timeout: TOOL_TIMEOUT_S * 1000 }),
  },
  createAdapter: () => new PluginAdapter('opencode', mannerOf),
};
