/** An entry in the `providers` section of config.json: an MCP server that the hub calls for its clients. */
import * as v from 'valibot';
import { commandWords, homePath, variables } from './worker-settings.ts';

const NOT_A_URL = 'must be an https:// URL with no password in it, or an http:// one on this machine';

function isSafeUrl(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, hostname, username, password } = new URL(text);
  const isLocal = ['localhost', '127.0.0.1', '[::1]'].includes(hostname);
  return !username && !password && (protocol === 'https:' || (protocol === 'http:' && isLocal));
}

export const providerSchema = v.pipe(
  v.strictObject({
    command: v.optional(commandWords),
    env: variables,
    cwd: v.optional(homePath),
    url: v.optional(v.pipe(v.string(NOT_A_URL), v.check(isSafeUrl, NOT_A_URL))),
    token_file: v.optional(homePath),
  }),
  v.check(({ command, url }) => !command !== !url, 'needs either "command" or "url"'),
  v.check(
    ({ url, env, cwd }) => !url || (!cwd && Object.keys(env).length === 0),
    'takes "env" and "cwd" only with "command"',
  ),
  v.check(({ url, token_file }) => !!url || !token_file, 'takes "token_file" only with "url"'),
);

export type ProviderSettings = v.InferOutput<typeof providerSchema>;
