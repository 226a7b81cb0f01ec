/** MCP at `/mcp` on the port, for the holders of tokens. */
import { randomUUID } from 'node:crypto';
import {
  createMcpHandler,
  isLegacyRequest,
  type McpHttpHandler,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import { parseJsonOrNothing } from '../../protocol/json.ts';
import type { Caller } from '../caller.ts';
import type { HubContext } from '../context.ts';
import { textOf } from '../http/app.ts';
import { quickRead } from './quick-read.ts';
import { isToldOf, type ServerFactory } from './server.ts';

/** Few clients end their sessions, so past this many the one unused for longest goes. */
const MAX_SESSIONS = 64;

function protocolError(status: number, code: number, message: string): Response {
  return Response.json({ jsonrpc: '2.0', id: null, error: { code, message } }, { status });
}

/** All that one token has open. Another token cannot reach its sessions or its subscriptions. */
class Endpoint {
  readonly caller: Caller;
  readonly modern: McpHttpHandler;
  readonly #createServer: ServerFactory;
  /** The 2025 era needs a session for questions and subscriptions. */
  readonly #sessions = new Map<string, WebStandardStreamableHTTPServerTransport>();

  constructor(caller: Caller, createServer: ServerFactory) {
    this.caller = caller;
    this.#createServer = createServer;
    this.modern = createMcpHandler(
      ({ era, requestInfo }) => createServer({ era, caller, onlyName: requestInfo?.headers.get('mcp-name') }),
      { legacy: 'reject' },
    );
  }

  /** The session, which is now the last to go. */
  use(id: string): WebStandardStreamableHTTPServerTransport | undefined {
    const session = this.#sessions.get(id);
    if (session && this.#sessions.delete(id)) this.#sessions.set(id, session);
    return session;
  }

  /** For a request that is in none of its sessions. */
  async fetch(request: Request, id: string, parsedBody: unknown): Promise<Response> {
    if (!(await isLegacyRequest(request, parsedBody))) return this.modern.fetch(request, { parsedBody });
    return id ? protocolError(404, -32001, 'Session not found') : this.#beginSession(request, parsedBody);
  }

  async close(): Promise<void> {
    await Promise.all([this.modern, ...this.#sessions.values()].map((part) => part.close()));
  }

  async #beginSession(request: Request, parsedBody: unknown): Promise<Response> {
    const closed = new AbortController();
    const session = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
    session.onclose = () => {
      this.#sessions.delete(session.sessionId ?? '');
      closed.abort();
    };
    await (await this.#createServer({ era: 'legacy', caller: this.caller, closed: closed.signal })).connect(session);
    const response = await session.handleRequest(request, { parsedBody });
    if (session.sessionId) this.#sessions.set(session.sessionId, session);
    else await session.close();
    if (this.#sessions.size > MAX_SESSIONS) await this.#sessions.values().next().value?.close();
    return response;
  }
}

export function serveOverHttp(
  hub: Pick<HubContext, 'registry' | 'port' | 'tokens' | 'mcp'>,
  createServer: ServerFactory,
): void {
  const endpoints = new Map<string, Endpoint>();
  hub.tokens.revoked.on((address) => {
    const endpoint = endpoints.get(address);
    endpoints.delete(address);
    return endpoint?.close();
  });
  hub.mcp.resourceUpdated.on((update) => {
    for (const { caller, modern } of endpoints.values()) {
      if (isToldOf(update, caller)) modern.notify.resourceUpdated(update.uri);
    }
  });
  hub.port.app.all('/mcp', async (context) => {
    const { req } = context;
    const { caller } = context.var;
    const endpoint = endpoints.get(caller.address) ?? new Endpoint(caller, createServer);
    endpoints.set(caller.address, endpoint);
    const body = req.method === 'POST' ? parseJsonOrNothing(await textOf(context)) : null;
    if (body === undefined) return protocolError(400, -32700, 'Parse error: the body is not valid JSON');
    const id = req.header('mcp-session-id') ?? '';
    const session = endpoint.use(id);
    const answer = session || !id ? await quickRead(hub.registry, context, body, !!session) : undefined;
    const parsedBody = body ?? undefined;
    return answer ?? session?.handleRequest(req.raw, { parsedBody }) ?? endpoint.fetch(req.raw, id, parsedBody);
  });
}
