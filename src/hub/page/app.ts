/** The page's files, its login, and the registry behind that login. Nothing else of the hub is on this port. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Context } from 'hono';
import * as z from 'zod';
import { DIST } from '../../protocol/installation.ts';
import { KEY_HEADER } from '../../protocol/page.ts';
import { type Caller, PERSON } from '../caller.ts';
import type { HubContext } from '../context.ts';
import { HubError } from '../errors.ts';
import { type App, bodyOf, createApp, type HttpEnv } from '../http/app.ts';
import { serveChanges } from '../http/changes.ts';
import type { Logins, Visitor } from './logins.ts';
import { peerUidOf } from './peer-uid.ts';

const FILES: Readonly<Record<string, readonly [name: string, type: string]>> = {
  '/': ['index.html', 'text/html'],
  '/page.js': ['page.js', 'text/javascript'],
  '/style.css': ['style.css', 'text/css'],
  '/icon.svg': ['icon.svg', 'image/svg+xml'],
};

const HEADERS = new Map([
  [
    'content-security-policy',
    [
      "default-src 'none'",
      ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
      ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
      "require-trusted-types-for 'script'",
      'trusted-types timeline',
    ].join('; '),
  ],
  ['cross-origin-opener-policy', 'same-origin'],
  ['cross-origin-resource-policy', 'same-origin'],
  ['x-content-type-options', 'nosniff'],
  ['x-frame-options', 'DENY'],
  ['referrer-policy', 'same-origin'],
  ['cache-control', 'no-store'],
]);

/** May fetch the page's files, which hold no data, and try a link. */
const STRANGER: Caller = { kind: 'agent', address: 'agent:stranger', label: 'a stranger' };

async function visitorOf({ req, env }: Context<HttpEnv>): Promise<Visitor> {
  return { host: req.header('host') ?? '', uid: await peerUidOf(env.incoming.socket) };
}

export function directOrigin(port: number): string {
  return new URL(`http://127.0.0.1:${port}`).origin;
}

export function pageApp(hub: HubContext, logins: Logins): App {
  const app = createApp(hub.registry, async (context) => {
    const { req, env } = context;
    env.outgoing.setHeaders(HEADERS);
    const origins = [directOrigin(env.incoming.socket.localPort ?? 0), ...logins.origins()].filter(
      (origin) => new URL(origin).host === req.header('host'),
    );
    if (origins.length === 0) {
      throw new HubError('FORBIDDEN', 'the page is not served under this name; see `switchboard-hub open --url`');
    }
    if (['GET', 'HEAD'].includes(req.method) && Object.hasOwn(FILES, req.path)) return STRANGER;

    const [origin, site = 'same-origin'] = [req.header('origin'), req.header('sec-fetch-site')];
    if ((origin !== undefined && !origins.includes(origin)) || site !== 'same-origin') {
      throw new HubError('FORBIDDEN', 'another origin may not use the page');
    }
    if (req.path === '/login') return STRANGER;
    if (logins.admits(req.header(KEY_HEADER) ?? '', await visitorOf(context))) return PERSON;
    throw new HubError('UNAUTHORIZED', 'this browser is not signed in');
  });

  for (const [path, [name, type]] of Object.entries(FILES)) {
    app.get(path, async (context) =>
      context.body(await readFile(join(DIST, 'web', name)), 200, { 'content-type': `${type}; charset=utf-8` }),
    );
  }
  app.post('/login', async (context) => {
    const code = z.object({ code: z.string() }).safeParse(await bodyOf(context)).data?.code ?? '';
    return context.json({ success: true, data: logins.redeem(code, await visitorOf(context)) });
  });
  serveChanges(app, hub);
  return app;
}
