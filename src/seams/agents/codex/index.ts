import { join } from 'node:path';
import type { Agent } from '../agent.ts';
import { words } from '../arguments.ts';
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
  createAdapter: ({ 'codex-observer': observer, 'codex-autoname-model': model }) =>
    new CodexAdapter({ usesServer: observer !== 'off', namingModel: model === 'off' ? undefined : model }),
};
