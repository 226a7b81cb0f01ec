import * as v from 'valibot';
import type { Invocation } from '../../protocol/command-line.ts';
import { UsageError } from '../../protocol/errors.ts';
import { type HttpSettings, httpSchema } from '../../protocol/http-settings.ts';
import { log } from '../../protocol/log.ts';
import { defaultHubSocketPath, defaultSocketPath } from '../../protocol/paths.ts';
import { VERSION } from '../../protocol/program.ts';
import { startHub } from '../hub.ts';
import { askToGiveWay } from './stop.ts';

function httpFlags({ values: { port, address } }: Invocation): Partial<HttpSettings> {
  const flags = { ...(port && { port: /^\d+$/.test(port) ? Number(port) : -1 }), ...(address && { address }) };
  const [issue] = v.safeParse(httpSchema, flags).issues ?? [];
  if (issue) throw new UsageError(`--${v.getDotPath(issue)} ${issue.message}`);
  return flags;
}

export async function serve(invocation: Invocation): Promise<void> {
  const socketPath = defaultHubSocketPath();
  const http = httpFlags(invocation);
  const isOnDemand = invocation.switches.has('on-demand');
  if (!isOnDemand) await askToGiveWay('hand');
  const { exit, url } = await startHub({ socketPath, daemonSocketPath: defaultSocketPath(), http, isOnDemand });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => exit(0));
  // Node would open a debugger port.
  process.on('SIGUSR1', () => {});
  process.on('uncaughtException', (error) => log(`internal error: ${error.stack}`));
  log(`switchboard-hub ${VERSION} started: socket=${socketPath}${url ? ` url=${url}` : ''}`);
}
