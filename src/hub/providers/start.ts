/** Other MCP servers, named in config.json, whose tools the hub calls for its clients. */
import type { Tool } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { action } from '../action.ts';
import type { HubContext } from '../context.ts';
import { HubError } from '../errors.ts';
import { isGranted } from '../grants.ts';
import { Connections } from './connections.ts';

const SUMMARY_CHARS = 200;
const DEFAULT_TIMEOUT_MS = 15 * 60_000;
const MAX_TIMEOUT_MS = 8 * 3_600_000;

const name = z.string().min(1).max(200);

function summaryOf({ name, description, annotations }: Tool) {
  return { name, description: description?.slice(0, SUMMARY_CHARS), readOnly: annotations?.readOnlyHint };
}

export function startProviders({ registry, config: { providers }, stopping }: HubContext): void {
  const connections = new Connections(providers);
  stopping.addEventListener('abort', () => connections.closeAll());
  // With nothing to call, they would only take up each agent's context.
  const isTool = providers.size > 0;
  registry.add(
    action({
      name: 'provider_tools_list',
      description:
        "List the MCP servers that the hub can call. With provider: that server's tools. With tool too: that tool's schema.",
      input: z
        .object({ provider: name.optional(), tool: name.optional() })
        .refine(({ provider, tool }) => provider || !tool, 'tool needs provider'),
      readOnly: true,
      tool: isTool,
      async run({ provider, tool }, { caller, signal }) {
        if (!provider) return { providers: [...providers.keys()].filter((provider) => isGranted(caller, provider)) };
        const tools = await connections.use(provider, caller, (upstream) => upstream.tools(signal));
        if (!tool) return { tools: tools.map(summaryOf) };
        const found = tools.find(({ name }) => name === tool);
        if (!found) throw new HubError('NOT_FOUND', `${provider} has no tool named ${tool}`);
        return { tool: found };
      },
    }),
    action({
      name: 'provider_call',
      description: 'Call a tool from provider_tools_list. Any question that it asks goes to the user.',
      input: z.object({
        provider: name,
        tool: name,
        arguments: z.looseObject({}).default({}),
        timeoutMs: z.int().min(1).max(MAX_TIMEOUT_MS).default(DEFAULT_TIMEOUT_MS),
      }),
      readOnly: false,
      tool: isTool,
      long: true,
      givesToolResult: true,
      run: (order, call) => connections.use(order.provider, call.caller, (upstream) => upstream.call(order, call)),
    }),
  );
}
