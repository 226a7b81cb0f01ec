/** A hub that was started on demand gives way to a newer install or config.json, or to one started by hand. */
import { readFileSync } from 'node:fs';
import { Hono } from 'hono';
import type { AboutHub } from '../protocol/hub-client.ts';
import { installedBuild } from '../protocol/installation.ts';
import { log } from '../protocol/log.ts';
import { defaultConfigPath } from '../protocol/paths.ts';
import { isOlder, VERSION } from '../protocol/program.ts';
import { attempt } from '../seams/process/files.ts';
import type { App } from './http/app.ts';

/** The unit restarts a hub that exits with this, and so runs the new code. */
const EXIT_OUTDATED = 75;

/** What a hub reads only when it starts. */
export function foundations(): string {
  return `${installedBuild()} ${attempt(() => readFileSync(defaultConfigPath(), 'utf8'))}`;
}

export interface Tenure {
  readonly startedWith: string;
  readonly isOnDemand: boolean;
  readonly url: string | undefined;
  /** Whether stopping would cost a worker or a mutation. */
  isBusy(): boolean;
  exit(code: number): void;
}

/** These need no daemon, and so no caller. Whoever can reach the socket could as well send a signal. */
export function successionRoutes({ startedWith, isOnDemand, url, isBusy, exit }: Tenure): App {
  const about = (askersVersion = VERSION): AboutHub => ({
    pid: process.pid,
    version: VERSION,
    url,
    isOutdated: foundations() !== startedWith || isOlder(VERSION, askersVersion),
  });
  const app: App = new Hono();
  app.get('/about', (context) => context.json(about(context.req.query('version'))));
  app.post('/give-way', (context) => {
    const { version, to } = context.req.query();
    const isReplaced = to === 'hand';
    if (isOnDemand && (isReplaced || about(version).isOutdated) && !isBusy()) {
      log(`giving way to ${isReplaced ? 'a hub started by hand' : 'the installed build and config.json'}`);
      exit(isReplaced ? 0 : EXIT_OUTDATED);
    }
    return context.body(null, 204);
  });
  return app;
}
