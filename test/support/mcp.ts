/** The official MCP client, connected to the hub in each way that an agent can be. */
import { randomUUID } from 'node:crypto';
import {
  Client,
  type ClientOptions,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { onTestFinished } from 'vitest';
import type { TestHub } from './hub.ts';
import { pipeUnder } from './mcp-pipe.ts';
import { type LaunchOptions, StandInClaude } from './stand-in-claude.ts';
import type { World } from './world.ts';

export const ERAS = ['legacy', 'modern'] as const;

export interface McpOptions extends ClientOptions {
  readonly era?: (typeof ERAS)[number];
  readonly name?: string;
}

export interface Mcp {
  readonly client: Client;
  /** The tool's JSON. Rejects with an error that has the hub's `code`. */
  call<Output>(tool: string, input?: Record<string, unknown>, meta?: Record<string, unknown>): Promise<Output>;
}

export async function connectMcp(
  transport: Transport,
  { era, name = 'test', ...options }: McpOptions = {},
): Promise<Mcp> {
  const mode = era === 'modern' ? { pin: '2026-07-28' } : 'legacy';
  const client = new Client({ name, version: '1.0.0' }, { versionNegotiation: { mode }, ...options });
  await client.connect(transport);
  onTestFinished(() => client.close());
  return {
    client,
    async call(tool, input = {}, meta) {
      const { content, isError } = await client.callTool({ name: tool, arguments: input, _meta: meta });
      const body = JSON.parse(content[0].text);
      if (isError) throw Object.assign(new Error(body.error), body);
      return body;
    },
  };
}

/** Through `switchboard-hub mcp`, as an agent that is no known session. It starts a hub if none runs. */
export async function mcpAsAgent(world: World, { env, ...options }: McpOptions & { env?: NodeJS.ProcessEnv } = {}) {
  const pipe = world.spawn('switchboard-hub', ['mcp'], { env });
  return { ...(await connectMcp(new StdioServerTransport(pipe.stdout, pipe.stdin), options)), pipe };
}

/** Through a `switchboard-hub mcp` that is the child of a stand-in. The stand-in stays free to run hooks. */
export function mcpUnder(
  world: World,
  { terminal }: Pick<StandInClaude, 'terminal'>,
  options?: McpOptions,
): Promise<Mcp> {
  const ends = pipeUnder(world, terminal);
  onTestFinished(() => {
    for (const end of ends) end.destroy();
  });
  return connectMcp(new StdioServerTransport(...ends), options);
}

/** As a new, idle stand-in session that the daemon knows. */
export async function mcpAsSession(world: World, { command, folder, ...options }: McpOptions & LaunchOptions = {}) {
  const claude = await StandInClaude.launch(world, { command, folder });
  claude.record({ status: 'idle' });
  await world.row(claude.pid);
  return { ...(await mcpUnder(world, claude, options)), claude };
}

/** Where a hub that was started with `--port 0` listens. */
export function urlOf(hub: Pick<TestHub, 'log'>): string {
  return /url=(\S+)/.exec(hub.log())?.[1] ?? '';
}

export function mcpOverHttp(url: string, token: string, options?: McpOptions): Promise<Mcp> {
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  return connectMcp(new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit }), options);
}

/** Over HTTP, with a new token. Start the hub with `['--port', '0']`. */
export async function mcpByToken(hub: TestHub, providers: string[], options: McpOptions = {}) {
  const name = options.name ?? `t${randomUUID().slice(0, 8)}`;
  const { token } = await hub.call<{ token: string }>('token_create', { name, providers });
  return { ...(await mcpOverHttp(urlOf(hub), token, options)), token, name };
}
