import { createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { TestHub } from './hub.ts';
import { type McpOptions, mcpAsSession } from './mcp.ts';
import { entries, type StandInClaude } from './stand-in-claude.ts';
import { until } from './wait.ts';
import type { World } from './world.ts';

/** Gives a stand-in Claude Code's message socket. Returns what is put into its conversation, as it comes. */
export function takeMessages(world: World, claude: StandInClaude, { confirms = true } = {}): string[] {
  const heard: string[] = [];
  const messagingSocketPath = world.path(`run/${claude.pid}.sock`);
  const server = createServer(async (socket) => {
    const { content } = JSON.parse(await text(socket)).message;
    heard.push(content);
    if (confirms) claude.log(entries.user(content));
  }).listen(messagingSocketPath);
  onTestFinished(() => void server.close());
  claude.record({ messagingSocketPath });
  return heard;
}

const RECORDED = { idle: 'idle', working: 'busy', permission: 'waiting' };

/** An idle stand-in session with this name, an MCP client under it, and a message socket. */
export async function peer(
  world: World,
  hub: TestHub,
  name: string,
  options: McpOptions & { confirms?: boolean } = {},
) {
  const { confirms, ...mcpOptions } = options;
  const session = await mcpAsSession(world, mcpOptions);
  const heard = takeMessages(world, session.claude, { confirms });
  session.claude.record({ name });
  const row = async () => (await hub.call('agent_sessions')).sessions.find((candidate) => candidate.name === name);
  const { address } = await until(row);
  /** Waits until the hub has seen it. */
  async function become(status: keyof typeof RECORDED): Promise<void> {
    session.claude.record({
      status: RECORDED[status],
      ...(status === 'permission' && { waitingFor: 'permission prompt' }),
    });
    await until(async () => (await row()).status === status);
  }
  return { ...session, address, heard, become };
}
