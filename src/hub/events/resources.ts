/** MCP resources. A subscriber is only told to read again, and reading claims nothing. */

import type { Call } from '../action.ts';
import type { McpPart } from '../mcp/parts.ts';
import { MAX_WAITING } from '../peers/post.ts';
import type { PeersInside } from '../peers/start.ts';
import type { Journal } from './journal.ts';

const SESSIONS = 'switchboard://sessions';
const INBOX = 'switchboard://inbox';
const EVENTS = 'switchboard://events';

export function resourcesOf({ office, post, changed }: PeersInside, journal: Journal): McpPart {
  const { hub, mailbox } = office;
  const updated = hub.mcp.resourceUpdated;
  changed.on(({ before, after }) => updated.emit({ uri: SESSIONS, provider: (after ?? before)?.provider }));
  post.arrived.on(({ recipient }) => updated.emit({ uri: INBOX, audience: recipient }));
  journal.appended.on(({ event: { type, provider }, audience }) => {
    updated.emit({ uri: EVENTS, provider, audience });
    if (type.startsWith('observation.')) updated.emit({ uri: SESSIONS });
  });

  const resources: [uri: string, description: string, read: (call: Call) => unknown][] = [
    [SESSIONS, 'The live sessions and workers', (call) => hub.registry.call('agent_sessions', {}, call)],
    [
      INBOX,
      'How many messages wait for you. Take them with agent_inbox',
      ({ caller: { address } }) => ({ address, waiting: mailbox.count('waiting', address, MAX_WAITING) }),
    ],
    [EVENTS, "The journal's newest cursor. Read up to it with events_watch", () => ({ cursor: journal.head })],
  ];
  const mimeType = 'application/json';
  return ({ callerOf }) => ({
    setup(server) {
      for (const [uri, description, read] of resources) {
        server.registerResource(new URL(uri).host, uri, { description, mimeType }, async (_, request) => {
          const value = await read({ caller: await callerOf(request), signal: request.mcpReq.signal });
          return { contents: [{ uri, mimeType, text: JSON.stringify(value) }] };
        });
      }
    },
  });
}
