import type { Invocation } from '../../protocol/command-line.ts';
import { UsageError } from '../../protocol/errors.ts';
import type { TokenSummary } from '../tokens.ts';
import type { HubCommand } from './commands.ts';

async function token({ operands: [verb, name], lists, switches }: Invocation): Promise<void> {
  const { callHub } = await import('./connect.ts');
  const show = <Data>(data: Data, words: (data: Data) => string) =>
    console.log(switches.has('json') ? JSON.stringify(data) : words(data));
  const providers = lists.providers?.flatMap((list) => list.split(',')).map((provider) => provider.trim());
  if (verb === 'create' && name && providers) {
    show(await callHub<{ token: string }>('token_create', { name, providers }), ({ token }) => token);
  } else if (verb === 'revoke' && name && !providers) {
    show(await callHub('token_revoke', { name }), () => `revoked ${name}`);
  } else if (verb === 'list' && !name && !providers) {
    const row = ({ name, createdAt, providers }: TokenSummary) => `${name.padEnd(20)} ${createdAt}  ${providers}`;
    show(await callHub<TokenSummary[]>('token_list'), (tokens) => tokens.map(row).join('\n') || 'no tokens');
  } else {
    throw new UsageError('use `token create NAME --providers claude,codex`, `token list` or `token revoke NAME`');
  }
}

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
    run: token,
  },
};
