import { join } from 'node:path';
import { AFTER_SETUP, type Agent } from '../agent.ts';
import { HUB_SERVER, TOOL_TIMEOUT_S } from '../hub-server.ts';
import { GeminiAdapter } from './adapter.ts';
import { roleOf } from './command-line.ts';
import { configFolder } from './folders.ts';

export const gemini: Agent = {
  name: 'gemini',
  title: 'Gemini CLI',
  marks: { variable: 'GEMINI_CLI' },
  abilities: { status: AFTER_SETUP, read: true },
  commands: ['gemini'],
  paths: /\/gemini-cli\/(bundle\/gemini|dist\/index)\.js$/,
  roleOf,
  integration: {
    kind: 'hooks',
    command: 'gemini-hook',
    events: ['SessionStart', 'BeforeAgent', 'Notification', 'AfterTool', 'AfterAgent'],
    timeout: 2000,
    path: (environment) => join(configFolder(environment), 'settings.json'),
    adds: 'approvals and questions, and a status for every session',
    isRequired: true,
    nextStep: 'Restart Gemini CLI. It runs hooks only in folders that you have trusted.',
  },
  mcp: {
    ...HUB_SERVER,
    path: (environment) => join(configFolder(environment), 'settings.json'),
    entry: (command, args) => ({ command, args, timeout: TOOL_TIMEOUT_S * 1000 }),
    nextStep: 'Restart Gemini CLI. It starts the server only in folders that you have trusted.',
  },
  createAdapter: () => new GeminiAdapter(),
};
