/** The parts of OpenCode's plugin interface that are used, as of 1.19.5. */

export interface SessionInfo {
  readonly id: string;
  readonly parentID?: string;
  readonly title?: string;
  readonly agent?: string;
}

export interface MessageInfo {
  readonly role: string;
  readonly modelID?: string;
  /** True on the reply that compacts a conversation. */
  readonly summary?: unknown;
  readonly tokens?: {
    readonly input: number;
    readonly output: number;
    readonly reasoning: number;
    readonly cache: { readonly read: number; readonly write: number };
  };
}

export interface Retry {
  readonly type: 'retry';
  readonly attempt: number;
  readonly message: string;
  readonly next: number;
  /** An offer to buy more, when OpenCode's own plan is used up. */
  readonly action?: { readonly reason: string };
}

export interface SessionError {
  readonly name: string;
  readonly data?: {
    readonly message?: string;
    readonly statusCode?: number;
    readonly responseBody?: string;
    readonly responseHeaders?: Record<string, string>;
  };
}

interface Properties {
  'session.created': { info: SessionInfo };
  'session.updated': { info: SessionInfo };
  'session.deleted': { info: SessionInfo };
  'session.status': { status: { type: 'busy' | 'idle' } | Retry };
  'session.error': { error?: SessionError };
  'message.updated': { info: MessageInfo };
  'message.part.updated': { part: { type: string; callID?: string; state?: { status: string } } };
  'permission.asked': { id: string; permission: string; tool?: { callID: string } };
  'permission.replied': { requestID: string };
  'question.asked': { id: string; tool?: { callID: string } };
  'question.replied': { requestID: string };
  'question.rejected': { requestID: string };
}

export type BusEvent = {
  [Type in keyof Properties]: { type: Type; properties: Properties[Type] & { sessionID?: string } };
}[keyof Properties];

export interface ModelCall {
  readonly model: { readonly id: string; readonly limit?: { readonly context?: number } };
}

export interface Hooks {
  event(input: { event: BusEvent }): Promise<void>;
  'chat.params'(input: ModelCall): Promise<void>;
  dispose(): Promise<void>;
}
