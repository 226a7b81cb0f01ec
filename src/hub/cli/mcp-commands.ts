import type { HubCommand } from './commands.ts';

export const MCP_COMMANDS: Readonly<Record<string, HubCommand>> = {
  mcp: {
    describe: 'Serve MCP on stdio, starting the hub if none runs',
    async run() {
      (await import('../../protocol/engine.ts')).tuneEngine();
      (await import('../mcp/pipe.ts')).runPipe();
    },
  },
  token: {
    describe: 'Create, list or revoke the bearer tokens of HTTP clients',
    operands: ['<verb>', '[name]'],
    options: { providers: { type: 'string', describe: 'What a new token may reach, like claude,codex' } },
    run: async (invocation) => (await import('./token.ts')).token(invocation),
  },
};
