/** The parts of pi's extension interface that are used, as of 1.11.0. */

export interface Context {
  readonly mode?: 'tui' | 'rpc' | 'json' | 'print';
  readonly model?: { readonly id: string };
  readonly sessionManager: {
    getSessionId(): string;
    getSessionFile(): string | undefined;
    getSessionName(): string | undefined;
  };
  getContextUsage(): { readonly tokens: number | null; readonly contextWindow: number } | undefined;
  isIdle(): boolean;
  hasPendingMessages(): boolean;
}

export interface Message {
  readonly role: string;
  readonly content?: string | readonly { readonly text?: string }[];
  readonly stopReason?: string;
  readonly errorMessage?: string;
}

export type DialogKind = 'select' | 'confirm' | 'input' | 'editor' | 'custom';

const BARE_EVENTS = [
  'session_start',
  'session_shutdown',
  'session_info_changed',
  'session_before_compact',
  'session_compact',
  'session_compact_failed',
  'session_tree',
  'model_select',
  'agent_start',
  'agent_end',
  'turn_end',
  'ui_prompt_end',
] as const;

export type PiEvent =
  | { type: (typeof BARE_EVENTS)[number] }
  | { type: 'agent_settled'; aborted?: boolean }
  | { type: 'after_provider_response'; status: number; headers: Record<string, string> }
  | { type: 'message_end'; message: Message }
  | { type: 'tool_execution_start' | 'tool_execution_end'; toolCallId: string; toolName: string; args?: unknown }
  | { type: 'ui_prompt_start'; kind: DialogKind; title?: string }
  | { type: 'input'; text: string; streamingBehavior?: string };

export const EVENTS: readonly PiEvent['type'][] = [
  ...BARE_EVENTS,
  'agent_settled',
  'after_provider_response',
  'message_end',
  'tool_execution_start',
  'tool_execution_end',
  'ui_prompt_start',
  'input',
];

export interface ExtensionApi {
  on(type: PiEvent['type'], handler: (event: PiEvent, context: Context) => void): unknown;
  sendUserMessage(text: string, options: { deliverAs: 'steer' }): void;
}
