/** The web page's own actions. All are for a person alone. */
import { homedir } from 'node:os';
import * as z from 'zod';
import { select } from '../../core/selector.ts';
import { messageOf } from '../../protocol/errors.ts';
import { log } from '../../protocol/log.ts';
import type { PageLink, PageReply, PageSessions } from '../../protocol/page.ts';
import { currentUid } from '../../protocol/paths.ts';
import { action } from '../action.ts';
import type { HubContext } from '../context.ts';
import { HubError } from '../errors.ts';
import type { Workers } from '../workers/service.ts';
import { directOrigin, pageApp } from './app.ts';
import { diffAction } from './diff.ts';
import { PageListener } from './listener.ts';
import { LINK_MS, Logins } from './logins.ts';
import { drawTimeline } from './timeline.ts';

function originOf(url: string): string {
  const { origin, href, protocol } = URL.canParse(url) ? new URL(url) : ({} as Partial<URL>);
  if (origin && /^https?:$/.test(protocol ?? '') && href === `${origin}/`) return origin;
  throw new HubError('BAD_INPUT', `the URL must be like https://name or http://name:port, with no path, not "${url}"`);
}

function sessionActions({ daemon }: HubContext, workers: Workers) {
  const input = z.object({ address: z.string().startsWith('host:').max(400) });
  const identityOf = (address: string) => {
    const { hostname, pid, started_at } = select(daemon.sessions(), address);
    return { hostname, pid, started_at };
  };
  return [
    action({
      name: 'page_sessions',
      description: 'Every session, as the daemon publishes it.',
      input: z.object({}),
      readOnly: true,
      access: 'out',
      run: (): PageSessions => ({ sessions: daemon.sessions(), home: homedir(), now: Date.now() }),
    }),
    action({
      name: 'page_reply',
      description: "A session's last reply.",
      input,
      readOnly: true,
      access: 'out',
      async run({ address }): Promise<PageReply> {
        const { worker, remote } = select(daemon.sessions(), address);
        if (worker && !remote) return { reply: workers.replies(worker, 1).at(-1) };
        const { replies } = await daemon.ask({ cmd: 'replies', ...identityOf(address), count: 1 });
        return { reply: replies.at(-1) };
      },
    }),
    action({
      name: 'page_jump',
      description: "Focus a session's window and pane.",
      input,
      readOnly: false,
      access: 'out',
      run: ({ address }) => daemon.ask({ cmd: 'focus-session', ...identityOf(address) }),
    }),
  ];
}

/** No port is open until a link is asked for, unless a login is left from before. */
export async function startPage(hub: HubContext, workers: Workers): Promise<void> {
  const logins = new Logins(hub.store);
  const listener = new PageListener(hub.store, pageApp(hub, logins));
  hub.daemon.changed.on(() => hub.stale.emit('sessions'));
  hub.registry.add(
    ...sessionActions(hub, workers),
    diffAction(hub.registry),
    action({
      name: 'page_open',
      description: 'Serve the web page, and make a link that signs one browser in.',
      input: z.object({ port: z.int().min(1).max(65_535).optional(), url: z.string().max(400).optional() }),
      readOnly: false,
      access: 'out',
      async run(input): Promise<PageLink> {
        const proxied = input.url === undefined ? undefined : originOf(input.url);
        const port = await listener.listen(input.port);
        const origin = proxied ?? directOrigin(port);
        const code = logins.invite(origin, proxied ? undefined : currentUid());
        // A browser sends no fragment, so no proxy logs the code and no link preview spends it.
        return { link: `${origin}/#login=${code}`, port, expiresInSeconds: LINK_MS / 1000 };
      },
    }),
    action({
      name: 'page_revoke',
      description: 'Sign every browser out of the web page.',
      input: z.object({}),
      readOnly: false,
      access: 'out',
      run() {
        const revoked = logins.revokeAll();
        listener.hangUp();
        return { revoked };
      },
    }),
    action({
      name: 'page_timeline',
      description: 'The timeline of some days, drawn.',
      input: z.object({ day: z.iso.date().optional(), days: z.int().min(1).max(31).default(1) }),
      readOnly: true,
      access: 'out',
      run: ({ day, days }, { signal }) => drawTimeline(day, days, signal),
    }),
  );
  if (logins.origins().length > 0) await listener.listen(listener.lastPort).catch((error) => log(messageOf(error)));
}
