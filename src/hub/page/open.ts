/** `switchboard-hub open`. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { counted } from '../../core/text.ts';
import { countOf, type Invocation } from '../../protocol/command-line.ts';
import { messageOf, UsageError } from '../../protocol/errors.ts';
import type { PageLink } from '../../protocol/page.ts';
import { callHub } from '../cli/connect.ts';
import { print } from '../cli/print.ts';

async function startBrowser(link: string): Promise<void> {
  const { DISPLAY, WAYLAND_DISPLAY, BROWSER } = process.env;
  // With no screen, xdg-open would start a text browser.
  if (!DISPLAY && !WAYLAND_DISPLAY && !BROWSER) return;
  const browser = spawn('xdg-open', [link], { detached: true, stdio: 'ignore' });
  browser.unref();
  await once(browser, 'spawn').catch((error) => console.error(`No browser was opened: ${messageOf(error)}`));
}

export async function open(invocation: Invocation): Promise<void> {
  const { values, switches } = invocation;
  if (switches.has('revoke')) {
    if (values.url || values.port) throw new UsageError('--revoke makes no link, so it takes no --url or --port');
    const result = await callHub<{ revoked: number }>('page_revoke');
    const words = `Signed out ${counted(result.revoked, 'browser')}.`;
    return print(invocation, result, [words]);
  }
  const page = await callHub<PageLink>('page_open', { port: countOf(invocation, 'port'), url: values.url });
  print(invocation, page, [page.link]);
  if (switches.has('json')) return;
  console.error(`This link works once, within ${page.expiresInSeconds / 60} minutes.`);
  // Anyone who had a link made with --url could use it, so that one never goes on a command line.
  if (values.url) console.error(`Forward ${values.url} to 127.0.0.1:${page.port}.`);
  else if (!switches.has('no-browser')) await startBrowser(page.link);
}
