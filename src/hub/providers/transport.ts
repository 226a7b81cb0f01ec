import { readFileSync } from 'node:fs';
import { StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expandHome, homeOf } from '../../protocol/paths.ts';
import type { ProviderSettings } from '../../protocol/provider-settings.ts';
import { attempt } from '../../seams/process/files.ts';
import { findProgram, withInstallFolders } from '../workers/environment.ts';

const LAST_WORDS_CHARS = 300;

export interface Line {
  readonly transport: Transport;
  /** The end of what a program wrote on stderr. */
  lastWords(): string;
  /** At once, for a hub that is about to exit. */
  kill(): void;
}

function overHttp(url: string, tokenFile: string | undefined): Line {
  // Read for each request, so that whatever renews it need not restart the hub.
  const authProvider = tokenFile
    ? { token: async () => readFileSync(expandHome(tokenFile), 'utf8').trim() }
    : undefined;
  const transport = new StreamableHTTPClientTransport(new URL(url), {
    authProvider,
    requestInit: { redirect: 'error' },
  });
  return { transport, lastWords: () => '', kill() {} };
}

/** The SDK passes on only a few harmless variables, so the program sees none of the hub's keys. */
function overStdio({ command: [name = '', ...args] = [], env, cwd }: ProviderSettings): Line {
  const environment = { PATH: withInstallFolders(process.env).PATH ?? '', ...env };
  const command = findProgram(name, environment);
  if (!command) throw new Error(`there is no program ${name}`);
  const transport = new StdioClientTransport({
    command,
    args,
    env: environment,
    cwd: cwd ? expandHome(cwd) : homeOf(process.env),
    stderr: 'pipe',
  });
  let said = '';
  transport.stderr?.on('data', (chunk) => {
    said = `${said}${chunk}`.slice(-LAST_WORDS_CHARS);
  });
  return {
    transport,
    lastWords: () => said.trim(),
    kill: () => attempt(() => transport.pid && process.kill(transport.pid)),
  };
}

export function lineTo(settings: ProviderSettings): Line {
  return settings.url ? overHttp(settings.url, settings.token_file) : overStdio(settings);
}
