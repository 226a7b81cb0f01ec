import type { Agent } from '../agent.ts';
import { ClaudeAdapter } from './adapter.ts';
import { roleOf } from './command-line.ts';

export const claude: Agent = {
  name: 'claude',
  title: 'Claude Code',
  commands: ['claude'],
  paths: /\/claude\/versions\/[^/]+$|\/@anthropic-ai\/claude-code\/cli(-wrapper)?\.c?js$/,
  installPaths: ['.local/share/claude/versions', '.claude/local/node_modules/.bin/claude'],
  roleOf,
  createAdapter: () => new ClaudeAdapter(),
};
