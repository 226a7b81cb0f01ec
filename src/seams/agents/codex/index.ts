import { join } from 'node:path';
import { LOCATION_VARIABLES } from '../../../protocol/paths.ts';
import type { Agent } from '../agent.ts';
import { words } from '../arguments.ts';
import { HUB_SERVER, TOOL_TIMEOUT_S } from '../hub-server.ts';
import { CodexAdapter } from './adapter.ts';
import { codexHome, roleOf } from './command-line.ts';
import { replyIn } from './rollout-content.ts';

export const codex: Agent = {
  name: 'codex',
  title: 'Codex',
  marks: { variable: 'CODEX_THREAD_ID', metaKey: 'threadId', sharesProcess: true },
  abilities: {
    status: true,
    read: true,
    send: 'with its shared server, or else after the first prompt',
    answer: 'with its shared server',
  },
  commands: ['codex'],
  paths: /\/@openai\/codex\/bin\/codex\.js$|(^|\/)codex-(x86_64|aarch64)-unknown-linux-(musl|gnu)$/,
  roleOf,
  replyIn,
  options: {
    'codex-observer': {
      type: 'string',
      default: 'auto',
      choices: ['auto', 'off'],
      describe: "Read status from Codex's shared server",
    },
    'codex-autoname-model': {
      type: 'string',
      default: 'gpt-5.6-luna',
      describe: 'The model that names a Codex conversation which has no name, or "off"',
    },
  },
  integration: {
    kind: 'hooks',
    command: 'codex-hook',
    events: [
      ...words(`SessionStart UserPromptSubmit PreToolUse PermissionRequest PostToolUse Stop Interrupt SubagentStart
        SubagentStop`),
    ],
    timeout: 2,
    path: (environment) => join(codexHome(environment, process.cwd()), 'hooks.json'),
    adds: "status where Codex's shared server cannot be read",
    isRequired: false,
    nextStep: 'Start Codex and trust the new hooks when it asks, or in /hooks.',
  },
  mcp: {
    ...HUB_SERVER,
    syntax: 'toml',
    key: 'mcp_servers',
    path: (environment) => join(codexHome(environment, process.cwd()), 'config.toml'),
    entry: (command, args) => ({
      command,
      args,
      // Codex passes on only the variables that are named, and these say where the hub is.
      env_vars: [...LOCATION_VARIABLES, 'CODEX_HOME'],
      startup_timeout_sec: 30,
      tool_timeout_sec: TOOL_TIMEOUT_S,
    }),
  },
  createAdapter: ({ 'codex-observer': observer, 'codex-autoname-model': model }) =>
    new CodexAdapter({ usesServer: observer !== 'off', namingModel: model === 'off' ? undefined : model }),
};
