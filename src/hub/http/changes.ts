/** Tells a page or a list what to read again, so that neither polls. */
import { setTimeout as sleep } from 'node:timers/promises';
import { streamSSE } from 'hono/streaming';
import { CHANGE_TOPICS, type ChangeTopic } from '../../protocol/cards.ts';
import type { HubContext } from '../context.ts';
import type { App } from './app.ts';

/** A burst of changes costs a reader one read in this long. */
const PAUSE_MS = 25;

export function serveChanges(app: App, { stale }: HubContext): void {
  app.get('/changes', (context) =>
    streamSSE(context, async (stream) => {
      const unsent = new Set<ChangeTopic>(CHANGE_TOPICS);
      let wake = () => {};
      const stop = stale.on((topic) => {
        unsent.add(topic);
        wake();
      });
      stream.onAbort(() => {
        stop();
        wake();
      });
      while (!stream.aborted) {
        const topics = [...unsent];
        unsent.clear();
        for (const data of topics) await stream.writeSSE({ data });
        await (topics.length > 0 ? sleep(PAUSE_MS) : new Promise<void>((resolve) => (wake = resolve)));
      }
    }),
  );
}
