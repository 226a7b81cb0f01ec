/** After a restart the SDK delivers to a stored webhook only once it is refreshed, so the hub refreshes each itself. */
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import type { WebhookSubscriptionRecord } from '@modelcontextprotocol/server/ext/events';
import * as z from 'zod';
import { messageOf } from '../../protocol/errors.ts';
import { log } from '../../protocol/log.ts';
import { SERVER_INFO } from '../mcp/server.ts';
import type { McpEvents } from './mcp-events.ts';
import type { WebhookStore } from './webhook-store.ts';

async function refresh(events: McpEvents, record: WebhookSubscriptionRecord, cursor: string | null): Promise<void> {
  const { principal, name, url, secret, expiresAt } = record;
  const extension = events.extensionFor(async () => ({ address: principal }));
  const handler = createMcpHandler(() => new McpServer(SERVER_INFO, { extensions: [extension] }));
  const client = new Client(SERVER_INFO, { versionNegotiation: { mode: { pin: '2026-07-28' } } });
  // The request never leaves this process.
  const fetch = (input: string | URL, init?: RequestInit) => handler.fetch(new Request(input, init));
  try {
    await client.connect(new StreamableHTTPClientTransport(new URL('http://localhost/'), { fetch }));
    const ttlMs = Math.max(1, expiresAt - Date.now());
    const params = { name, arguments: record.arguments, cursor, ttlMs, delivery: { mode: 'webhook', url, secret } };
    await client.request({ method: 'events/subscribe', params }, z.object({}));
  } finally {
    await Promise.all([client.close(), handler.close()]);
  }
}

export async function resumeWebhooks(events: McpEvents, webhooks: WebhookStore): Promise<void> {
  for (const record of webhooks.all()) {
    if (record.expiresAt <= Date.now()) continue;
    await refresh(events, record, webhooks.cursorOf(record.id)).catch((error) =>
      log(`webhook ${record.id} is not resumed: ${messageOf(error)}`),
    );
    // A refresh grants at least a minute, and only the subscriber may extend it.
    await webhooks.put(record);
  }
}
