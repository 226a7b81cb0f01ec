import type { Placement } from './placement.ts';
import type {
  Call,
  Child,
  ChildIdentity,
  ChildState,
  Conversation,
  DisplayName,
  OpenCall,
  ProcessFacts,
  Prompt,
  Report,
  Turn,
  TurnFailure,
  Usage,
  UsageLimit,
  Workflow,
} from './session.ts';

/** Everything the outside world can say about one session. */
export type Evidence =
  | { type: 'process_changed'; facts: Partial<Pick<ProcessFacts, 'cwd' | 'headless' | 'suspended' | 'listed'>> }
  /** A new id drops the old conversation's turn, prompts, children and display name. */
  | { type: 'conversation_seen'; conversation: Conversation }
  | { type: 'named'; name: string | undefined }
  | { type: 'display_named'; displayName: DisplayName }
  | { type: 'reported'; report: Report }
  | { type: 'report_withdrawn' }
  /** Ignored if older than the known turn. An end closes the main thread's prompts. */
  | { type: 'turn_changed'; turn: Turn }
  /** The running turn really began at `at`, before the hook that announced it arrived. */
  | { type: 'turn_redated'; at: number }
  /** What was known of the turn and its prompts can no longer be trusted. */
  | { type: 'turn_withdrawn' }
  /** Closes the main thread's earlier prompts, sticky ones too. */
  | { type: 'user_prompted'; at: number }
  | { type: 'call_started'; call: OpenCall }
  /** It is past any prompt, and running. */
  | { type: 'call_permitted'; call: Call; at: number }
  | { type: 'prompt_opened'; prompt: Prompt }
  | { type: 'call_finished'; call: Call; at: number }
  | { type: 'writer_stopped'; writer: string; at: number }
  /** The identity is merged. The state is taken unless a newer one is known. */
  | { type: 'child_seen'; child: ChildIdentity; state?: ChildState }
  /** The children's source is lost, and they are believed until then; or, with no time, it is back. */
  | { type: 'children_expire'; at: number | undefined }
  /** All of them. */
  | { type: 'workers_seen'; workers: readonly Child[] }
  | { type: 'workflow_started'; workflow: Workflow }
  | { type: 'workflow_ended'; id: string; at: number }
  | { type: 'limit_hit'; limit: UsageLimit }
  | { type: 'turn_failed'; failure: TurnFailure }
  /** Merged into what is known. */
  | { type: 'usage_seen'; usage: Usage }
  | { type: 'placed'; placement: Placement }
  /** A jump has reached it, which counts as a look even where its terminal cannot confirm the focus. */
  | { type: 'visited' };
