/** The model. Times are epoch milliseconds. Evidence with no `freshUntil` stands until something replaces it. */
import { NOWHERE, type Placement } from './placement.ts';

export type Status = 'working' | 'delegating' | 'idle' | 'permission' | 'limited' | 'error' | 'unknown';
export type Attention = 'approval' | 'user_input';

/** Where evidence came from, as `explain` prints it. Each seam names its own, apart from these two. */
export type Source = string;
export const HOOK = 'hook';
export const RESTORED = 'restored_last_known';

/** The writer that is the conversation itself; every other writer is a child's id. */
export const MAIN = 'main';

/** Whether a child's id, or a writer, is the address of one of the hub's workers. */
export function isWorker(id: string): boolean {
  return id.startsWith('worker:');
}

export interface ProcessFacts {
  readonly pid: number;
  /** With the pid, names one process for ever. */
  readonly birth: string;
  readonly startedAt: number;
  readonly agent: string;
  readonly cwd: string;
  readonly tty: string;
  readonly headless: boolean;
  readonly suspended: boolean;
  /** False for an agent process that is followed but is not, or not yet, a session: a launcher or a spare. */
  readonly listed: boolean;
  /** The address of a hub's worker that has a row of its own. */
  readonly worker?: string;
}

export interface Conversation {
  readonly id: string;
  readonly transcript?: string;
}

/** A name that Switchboard gave one conversation. It gives way once the agent's own differs from the baseline. */
export interface DisplayName {
  readonly value: string;
  readonly origin: 'generated' | 'fallback' | 'native';
  readonly nativeBaseline?: string;
}

export interface Observation {
  readonly source: Source;
  readonly at: number;
  readonly freshUntil?: number;
}

/** The agent's own word on what it is doing now. It outranks turns and prompts. */
export interface Report extends Observation {
  readonly activity: 'working' | 'idle' | Attention;
  /** It speaks for the whole tree: a child's work or wait shows in it, and idle means that no child runs. */
  readonly coversChildren?: boolean;
}

/** The newest known start or end of the main thread's turn. */
export interface Turn extends Observation {
  readonly running: boolean;
  /** Its source cannot see prompts, so an unfinished call may as well be a wait. */
  readonly blind?: boolean;
}

/** A tool call, by whatever its source says of it. Never its content. */
export interface Call {
  readonly writer: string;
  readonly callId?: string;
  readonly tool?: string;
  readonly inputHash?: string;
}

export interface OpenCall extends Call {
  readonly at: number;
  /** What it would wait for. Nothing once it is known to be running. */
  readonly mayAsk?: Attention;
}

export interface Prompt extends Call {
  readonly attention: Attention;
  readonly since: number;
  /** Until then something other than the user may still answer it, so it is not red. */
  readonly redFrom?: number;
  readonly freshUntil?: number;
  /** A question asked while work goes on. Only the user's next prompt closes it. */
  readonly sticky?: boolean;
}

export type Lifecycle =
  'unknown' | 'pending' | 'running' | 'completed' | 'interrupted' | 'errored' | 'shutdown' | 'not_found';
export type Runtime = 'unknown' | 'not_loaded' | 'idle' | 'active' | 'system_error';

export interface ChildIdentity {
  readonly id: string;
  /** Nothing for a child of the main thread. */
  readonly parentId?: string;
  readonly nickname?: string;
  readonly role?: string;
  readonly description?: string;
  readonly workflowId?: string;
  readonly startedAt?: number;
}

export interface ChildState {
  readonly lifecycle: Lifecycle;
  readonly runtime: Runtime;
  /** By the agent's own word. Waits that hooks report are prompts. */
  readonly attention?: Attention;
  readonly at: number;
  readonly freshUntil?: number;
}

export interface Child extends ChildIdentity, ChildState {
  /** Unlike `at`, it moves only when the state does. */
  readonly changedAt: number;
  /** What a worker waits to use. */
  readonly tool?: string;
}

/** A script that runs children, and counts as work between one and the next. */
export interface Workflow {
  readonly id: string;
  readonly name?: string;
  readonly startedAt: number;
}

export interface UsageLimit extends Observation {
  readonly resetsAt?: number;
}

export interface TurnFailure extends Observation {
  readonly kind: 'unreachable' | 'auth';
}

export interface QuotaWindow {
  /** The agent's name for it, like `five_hour`. */
  readonly window: string;
  readonly usedPercent?: number;
  readonly resetsAt?: number;
}

export interface Usage {
  readonly model?: string;
  readonly contextTokens?: number;
  readonly contextWindow?: number;
  readonly quota?: readonly QuotaWindow[];
}

export interface Decision {
  readonly status: Status;
  /** Moves only when the status does. */
  readonly since: number;
  readonly decidedAt: number;
  /** The next deadline, at which the same evidence may decide differently. */
  readonly reviewAt?: number;
}

export interface Session extends ProcessFacts {
  readonly conversation?: Conversation;
  /** The last few conversations that this process has left. */
  readonly retired: readonly string[];
  readonly name?: string;
  readonly displayName?: DisplayName;
  readonly report?: Report;
  readonly turn?: Turn;
  readonly calls: readonly OpenCall[];
  readonly prompts: readonly Prompt[];
  readonly children: readonly Child[];
  /** Children that the hub runs for it. The agent's own word says nothing of them, and they outlast a conversation. */
  readonly workers: readonly Child[];
  readonly workflows: readonly Workflow[];
  /** Set while the children's source is out of reach. */
  readonly childrenFreshUntil?: number;
  readonly limit?: UsageLimit;
  readonly failure?: TurnFailure;
  /** The newest sign of work, which lifts any older limit or failure. */
  readonly activeAt: number;
  readonly usage: Usage;
  readonly placement: Placement;
  /** It finished a turn while not focused, and has not been looked at since. */
  readonly unseen: boolean;
  readonly decision: Decision;
}

/** What belongs to one conversation, before anything is known of it. */
export const BLANK_CONVERSATION = {
  displayName: undefined,
  turn: undefined,
  calls: [],
  prompts: [],
  children: [],
  workflows: [],
  childrenFreshUntil: undefined,
  failure: undefined,
} as const;

export function newSession(facts: ProcessFacts): Session {
  const decision = { status: 'unknown', since: facts.startedAt, decidedAt: facts.startedAt } as const;
  return {
    ...facts,
    ...BLANK_CONVERSATION,
    retired: [],
    workers: [],
    activeAt: 0,
    usage: {},
    placement: NOWHERE,
    unseen: false,
    decision,
  };
}

export function isFresh({ freshUntil }: { readonly freshUntil?: number }, now: number): boolean {
  return freshUntil === undefined || now < freshUntil;
}

export function attentionOf(report: Report | undefined): Attention | undefined {
  return report?.activity === 'approval' || report?.activity === 'user_input' ? report.activity : undefined;
}
