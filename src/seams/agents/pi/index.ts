/** pi, as of 1.11.0. It overwrites its command line as it starts, so its extension has the last word on the mode. */
import { join } from 'node:path';
import { expandHome } from '../../../protocol/paths.ts';
import type { Environment } from '../../process/proc.ts';
import { AFTER_SETUP, type Agent, type Role } from '../agent.ts';
import { words } from '../arguments.ts';
import { HUB_SERVER, TOOL_TIMEOUT_S } from '../hub-server.ts';
import { assistantText } from '../last-reply.ts';
import { PluginAdapter } from '../plugin-adapter.ts';

const HELPERS = words('install remove uninstall update list config auth mcp');
const HELPER_FLAGS = words('-h --help -v --version --export --list-models');

function roleOf(args: readonly string[]): Role {
  const options = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const [first = ''] = options;
  // `pi 1000` is the program of the same name that prints digits.
  const isDigitPrinter = args.length === 1 && /^\d+$/.test(first);
  if (HELPERS.has(first) || isDigitPrinter || options.some((word) => HELPER_FLAGS.has(word))) return 'helper';
  const mode = options.includes('--mode') ? options[options.indexOf('--mode') + 1] : undefined;
  if (mode === 'rpc') return 'standby';
  return mode === 'json' || options.includes('-p') || options.includes('--print') ? 'headless' : 'interactive';
}

function agentFolder(environment: Environment): string {
  return expandHome(environment.PI_CODING_AGENT_DIR || '~/.pi/agent', environment);
}

export const pi: Agent = {
  name: 'pi',
  title: 'pi',
  marks: { variable: 'PI_SESSION_ID' },
  abilities: { status: AFTER_SETUP, read: AFTER_SETUP, send: AFTER_SETUP },
  commands: ['pi', 'pi-rpc'],
  paths: /\/pi-coding-agent\/dist\/(bundle\/)?cli\.js$/,
  roleOf,
  integration: {
    kind: 'plugin',
    source: 'pi/switchboard.js',
    path: (environment) => join(agentFolder(environment), 'extensions/switchboard.js'),
    adds: 'status, name, model, context and messages',
    isRequired: true,
    nextStep: 'Type /reload in each running pi.',
  },
  replyIn: ({ message }) => assistantText(message),
  mcp: {
    ...HUB_SERVER,
    path: (environment) => join(agentFolder(environment), 'mcp.json'),
    entry: (command, args) => ({ command, args, timeout: TOOL_TIMEOUT_S }),
  },
  createAdapter: () => new PluginAdapter('pi'),
};
