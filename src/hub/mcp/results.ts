import type { CallToolResult } from '@modelcontextprotocol/server';
import { asHubError } from '../errors.ts';

/** JSON in one text block. A structured copy would make some clients put it in the model's context twice. */
export function toolResult(data: unknown): CallToolResult {
  return { content: [{ type: 'text', text: JSON.stringify(data ?? null) }] };
}

export function toolError(error: unknown): CallToolResult {
  return { ...toolResult(asHubError(error).body), isError: true };
}
