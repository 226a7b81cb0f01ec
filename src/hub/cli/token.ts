import type { Invocation } from '../../protocol/command-line.ts';
import { UsageError } from '../../protocol/errors.ts';
import type { TokenSummary } from '../tokens.ts';
import { callHub } from './connect.ts';
import { columns, print } from './print.ts';

/** A misspelt grant would make a token that sees nothing, and does not say why. */
async function checkProviders(wanted: readonly string[]): Promise<void> {
  const agents = await callHub<{ providers: { provider: string }[] }>('agents_list');
  const servers = await callHub<{ providers: string[] }>('provider_tools_list');
  const known = [...agents.providers.map(({ provider }) => provider), ...servers.providers];
  const unknown = wanted.find((provider) => !known.includes(provider));
  if (unknown !== undefined) throw new UsageError(`no provider is named "${unknown}"; there are ${known.join(', ')}`);
}

export async function token(invocation: Invocation): Promise<void> {
  const [verb, name] = invocation.operands;
  const providers = invocation.lists.providers?.flatMap((list) => list.split(',')).map((provider) => provider.trim());
  if (verb === 'create' && name && providers) {
    await checkProviders(providers);
    const made = await callHub<{ token: string }>('token_create', { name, providers });
    print(invocation, made, [made.token]);
  } else if (verb === 'revoke' && name && !providers) {
    print(invocation, await callHub('token_revoke', { name }), [`revoked ${name}`]);
  } else if (verb === 'list' && !name && !providers) {
    const tokens = await callHub<TokenSummary[]>('token_list');
    const rows = tokens.map(({ name, createdAt, providers }) => columns(name.padEnd(20), createdAt, providers.join()));
    print(invocation, tokens, rows.length > 0 ? rows : ['no tokens']);
  } else {
    throw new UsageError('use `token create NAME --providers claude,codex`, `token list` or `token revoke NAME`');
  }
}
