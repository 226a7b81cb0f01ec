import type { HubContext } from '../context.ts';
import type { PeersInside } from '../peers/start.ts';
import { eventActions } from './actions.ts';
import { Follows } from './follows.ts';
import { Journal } from './journal.ts';
import type { McpEvents } from './mcp-events.ts';
import { startRecording } from './recorder.ts';
import { resourcesOf } from './resources.ts';
import { WebhookStore } from './webhook-store.ts';

export async function startEvents({ store, config, registry, mcp }: HubContext, peers: PeersInside): Promise<void> {
  const journal = new Journal(store, config.events.keep);
  const follows = new Follows(peers);
  startRecording(peers, journal, follows);
  registry.add(...eventActions(peers.office, journal, follows));
  mcp.attach(resourcesOf(peers, journal));

  const webhooks = new WebhookStore(store);
  let loading: Promise<McpEvents> | undefined;
  const load = () => {
    loading ??= import('./mcp-events.ts').then(({ McpEvents }) => new McpEvents(peers.office, journal, webhooks));
    return loading;
  };
  mcp.attach(async ({ era, callerOf }) =>
    era === 'modern' ? { extensions: [(await load()).extensionFor(callerOf)] } : {},
  );
  // Before the hub listens, so that no client's refresh can cross the hub's own.
  if (webhooks.all().length > 0) await (await import('./resume.ts')).resumeWebhooks(await load(), webhooks);
}
