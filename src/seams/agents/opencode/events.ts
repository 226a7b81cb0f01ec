/** The parts of OpenCode's plugin interface and event stream that are used, as of 1.19.5. */
import type { WaitContent } from '../plugin-report.ts';

export interface SessionInfo {
  readonly id: string;
  readonly parentID?: string;
  readonly title?: string;
  readonly agent?: string;
  readonly model?: { readonly id: string; readonly providerID: string; readonly variant?: string };
}

export type ToolInput = Readonly<Record<string, unknown>>;

export interface Part {
  readonly type: string;
  readonly tool?: string;
  readonly time?: { readonly end?: number };
  readonly text?: string;
  readonly synthetic?: boolean;
  readonly callID?: string;
  readonly state?: { readonly status: string; readonly input?: ToolInput };
}

export interface StoredMessage {
  readonly info: MessageInfo;
  readonly parts: readonly Part[];
}

interface Asked {
  readonly id: string;
  readonly tool?: { readonly callID: string };
}

export interface PermissionRequest extends Asked {
  readonly permission: string;
  readonly patterns?: readonly string[];
  /** The patterns that the reply `always` allows. */
  readonly always?: readonly string[];
  readonly metadata?: ToolInput;
}

export interface QuestionRequest extends Asked {
  readonly questions?: WaitContent['questions'];
}

export type Request = PermissionRequest | QuestionRequest;

export interface Client {
  readonly _client?: {
    request(options: {
      method: string;
      url: string;
      body?: object;
      headers: Record<string, string>;
    }): Promise<{ data?: unknown; response: { ok: boolean; status: number } }>;
  };
}

export interface MessageInfo {
  readonly role: string;
  readonly modelID?: string;
  readonly providerID?: string;
  readonly id?: string;
  readonly cost?: number;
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
  'message.part.updated': { part: Part };
  'permission.asked': PermissionRequest;
  'permission.replied': { requestID: string };
  'question.asked': QuestionRequest;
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
