import type { Call, Conversation, ProcessFacts, Prompt, Report, Turn } from './session.ts';

/** Everything the outside world can say about one session. */
export type Evidence =
  | { type: 'process_changed'; facts: Partial<Pick<ProcessFacts, 'cwd' | 'headless' | 'suspended' | 'listed'>> }
  | { type: 'conversation_seen'; conversation: Conversation }
  | { type: 'named'; name: string }
  | { type: 'reported'; report: Report }
  | { type: 'report_withdrawn' }
  | { type: 'turn_changed'; turn: Turn }
  | { type: 'call_started'; call: Call }
  | { type: 'prompt_opened'; prompt: Prompt }
  | { type: 'call_finished'; call: Call; at: number }
  | { type: 'writer_stopped'; writer: string; at: number };
