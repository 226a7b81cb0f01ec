import { join } from 'node:path';
import { homeOf } from '../../../protocol/paths.ts';
import { AFTER_SETUP, type Agent } from '../agent.ts';
import { HUB_SERVER, TOOL_TIMEOUT_S } from '../hub-server.ts';
import { assistantText } from '../last-reply.ts';
import { ClaudeAdapter } from './adapter.ts';
import { roleOf } from './command-line.ts';
import { configFolder } from './folders.ts';
import { ALWAYS_ASKING } from './tools.ts';

export const claude: Agent = {
  name: 'claude',
  title: 'Claude Code',
  marks: { variable: 'CLAUDE_CODE_SESSION_ID' },
  abilities: { status: true, read: true, send: true, answer: AFTER_SETUP },
  commands: ['claude'],
  paths: /\/claude\/versions\/[^/]+$|\/@anthropic-ai\/claude-code\/cli(-wrapper)?\.c?js$/,
  installPaths: ['.local/share/claude/versions', '.claude/local/node_modules/.bin/claude'],
  roleOf,
  integration: {
    kind: 'hooks',
    command: 'hook',
    events: [
      'SessionStart',
      'UserPromptSubmit',
      'PreToolUse',
      'PermissionRequest',
      'PostToolUse',
      'Stop',
      'StopFailure',
      'SubagentStart',
      'SubagentStop',
    ],
    matchers: { PreToolUse: [...ALWAYS_ASKING].join('|') },
    timeout: 2,
    held: { event: 'PermissionRequest', timeout: 7 * 24 * 3600 },
    path: (environment) => join(configFolder(environment, process.cwd()), 'settings.json'),
    adds: 'answering from anywhere, exactly which subagent asks, and the size of the context window',
    isRequired: false,
  },
  replyIn: ({ message, isSidechain }) => (isSidechain ? undefined : assistantText(message)),
  mcp: {
    ...HUB_SERVER,
    path: (environment) =>
      join(
        environment.CLAUDE_CONFIG_DIR ? configFolder(environment, process.cwd()) : homeOf(environment),
        '.claude.json',
      ),
    entry: (command, args) => ({ type: 'stdio', command, args, timeout: TOOL_TIMEOUT_S * 1000 }),
  },
  createAdapter: () => new ClaudeAdapter(),
};
