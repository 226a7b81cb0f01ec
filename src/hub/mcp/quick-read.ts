/**
 * Over HTTP the SDK spends twice as long on streams and a server instance as the hub does on a whole read. So a plainly
 * well-formed read that cannot wait is answered here. Whatever else comes, or is in doubt, is left to the SDK.
 */
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  PROTOCOL_VERSION_META_KEY,
  SERVER_INFO_META_KEY,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/server';
import type { Context } from 'hono';
import * as z from 'zod';
import { callOf, type HttpEnv } from '../http/app.ts';
import type { Registry } from '../registry.ts';
import { toolError, toolResult } from './results.ts';
import { SERVER_INFO } from './server.ts';
import { toolsOf } from './tools.ts';

const MODERN = '2026-07-28';
const MODERN_FIELDS = { resultType: 'complete', _meta: { [SERVER_INFO_META_KEY]: SERVER_INFO } };

function toolCall(meta: z.ZodType) {
  return z.strictObject({
    jsonrpc: z.literal('2.0'),
    id: z.union([z.string(), z.int()]),
    method: z.literal('tools/call'),
    params: z.strictObject({ name: z.string(), arguments: z.looseObject({}).optional(), _meta: meta }),
  });
}

const SESSION_CALL = toolCall(z.object({ [PROTOCOL_VERSION_META_KEY]: z.never().optional() }).optional());
const MODERN_CALL = toolCall(
  z.object({
    [PROTOCOL_VERSION_META_KEY]: z.literal(MODERN),
    [CLIENT_CAPABILITIES_META_KEY]: z.object({}),
    [CLIENT_INFO_META_KEY]: z.object({ name: z.string(), version: z.string() }).optional(),
  }),
);

function wellFormed({ env }: Context<HttpEnv>, body: unknown, hasSession: boolean) {
  const { accept = '', 'content-type': type, 'mcp-protocol-version': version, ...headers } = env.incoming.headers;
  const call = (hasSession ? SESSION_CALL : MODERN_CALL).safeParse(body).data;
  const isRouted = hasSession
    ? version === undefined || SUPPORTED_PROTOCOL_VERSIONS.includes(String(version))
    : version === MODERN && headers['mcp-method'] === call?.method && headers['mcp-name'] === call?.params.name;
  const isJson = type === 'application/json' && accept.includes(type) && accept.includes('text/event-stream');
  return isRouted && isJson ? call : undefined;
}

export async function quickRead(
  registry: Registry,
  context: Context<HttpEnv>,
  body: unknown,
  hasSession: boolean,
): Promise<Response | undefined> {
  const call = wellFormed(context, body, hasSession);
  if (!call) return undefined;
  const { name, arguments: input } = call.params;
  const action = toolsOf(registry).find((tool) => tool.name === name);
  if (!action?.readOnly || action.long || action.givesToolResult || input?.timeoutMs) return undefined;
  const result = await registry.call(name, input, callOf(context)).then(toolResult, toolError);
  return context.json({ jsonrpc: '2.0', id: call.id, result: hasSession ? result : { ...result, ...MODERN_FIELDS } });
}
