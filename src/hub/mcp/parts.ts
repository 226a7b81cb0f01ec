/** How other parts of the hub add resources and extensions to its MCP server. Tools come from the registry. */
import type { McpServer, ServerContext, ServerExtension } from '@modelcontextprotocol/server';
import type { Caller } from '../caller.ts';
import { Signal } from '../signal.ts';

/** One instance of the server: it lasts for a stdio connection, a 2025 HTTP session, or one 2026 HTTP request. */
export interface McpConnection {
  readonly era: 'legacy' | 'modern';
  /** Ask on each request: one connection may serve several sessions. */
  callerOf(request: ServerContext): Promise<Caller>;
}

export interface McpAttachment {
  readonly extensions?: readonly ServerExtension[];
  /** Registers resources, for one. Subscriptions to them are already handled. */
  setup?(server: McpServer): void;
}

export interface ResourceUpdate {
  readonly uri: string;
  /** Whose session it is about. A token without that grant is not told. */
  readonly provider?: string;
  /** The one address that it concerns. No other token is told. */
  readonly audience?: string;
}

/** Called for each instance, so it must be cheap. */
export type McpPart = (connection: McpConnection) => McpAttachment | Promise<McpAttachment>;

export class McpParts {
  /** Emit here to tell the resource's subscribers, in either era and on any transport. */
  readonly resourceUpdated = new Signal<ResourceUpdate>();
  readonly #parts: McpPart[] = [];

  attach(part: McpPart): void {
    this.#parts.push(part);
  }

  attachmentsFor(connection: McpConnection): Promise<McpAttachment[]> {
    return Promise.all(this.#parts.map((part) => part(connection)));
  }
}
