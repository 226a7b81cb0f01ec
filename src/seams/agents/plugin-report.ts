/**
 * What a plugin inside an agent sends: its whole state, each time. So a lost message or a new daemon needs no catching
 * up. An installed plugin may be older than the daemon, so fields are only ever added.
 */
import * as v from 'valibot';
import type { Evidence } from '../../core/evidence.ts';
import { type ChildState, MAIN, type Session } from '../../core/session.ts';
import { lenient, parseOrNothing } from '../../protocol/json.ts';
import { VERDICTS } from '../../protocol/prompts.ts';
import { troubleEvidence } from './trouble-evidence.ts';

const word = v.pipe(v.string(), v.maxLength(256));
const amount = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

const contentSchema = v.object({
  text: v.string(),
  questions: v.optional(
    v.array(
      v.object({
        question: v.string(),
        options: v.array(v.object({ label: v.string(), description: lenient(v.string()) })),
        multiple: lenient(v.boolean()),
      }),
    ),
  ),
  /** Absent where only the terminal can answer. */
  answers: v.optional(v.array(v.picklist([...VERDICTS, 'choose']))),
  sessionGrant: v.optional(v.string()),
});

const waitSchema = v.object({
  id: word,
  kind: v.picklist(['approval', 'user_input']),
  tool: lenient(word),
  since: amount,
  /** For the queue of prompts alone. It must never become evidence, which is written to disk. */
  content: lenient(contentSchema),
});

const threadFields = {
  name: lenient(word),
  state: v.picklist(['working', 'idle', 'interrupted', 'errored']),
  /** When the state or the waits last changed. */
  since: amount,
  waits: v.array(waitSchema),
};

const childSchema = v.object({ ...threadFields, id: word, parentId: lenient(word), role: lenient(word) });

const reportSchema = v.object({
  /** It polls for commands. */
  takesCommands: lenient(v.boolean()),
  /** `root` is what the screen shows. */
  seesScreen: lenient(v.boolean()),
  /** Set where the command line cannot tell. */
  mode: lenient(v.picklist(['interactive', 'one_shot', 'server'])),
  /** Absent once the plugin is unloaded. */
  root: v.optional(v.object({ ...threadFields, id: lenient(word) })),
  children: v.array(childSchema),
  transcript: lenient(v.pipe(v.string(), v.startsWith('/'), v.maxLength(4096))),
  model: lenient(word),
  contextTokens: lenient(amount),
  contextWindow: lenient(amount),
  trouble: lenient(
    v.object({ kind: v.picklist(['limit', 'auth', 'unreachable']), at: amount, resetsAt: lenient(amount) }),
  ),
});

export type PluginReport = v.InferOutput<typeof reportSchema>;
export type ReportedWait = v.InferOutput<typeof waitSchema>;
export type WaitContent = v.InferOutput<typeof contentSchema>;
export type ReportedChild = v.InferOutput<typeof childSchema>;
export type ReportedThread = Omit<ReportedChild, 'id' | 'parentId' | 'role'>;

export function parseReport(payload: unknown): PluginReport | undefined {
  return parseOrNothing(reportSchema, payload);
}

export function threadsOf({ root, children }: PluginReport): ReportedThread[] {
  return root ? [root, ...children] : children;
}

export function isBusy({ state, waits }: ReportedThread): boolean {
  return state === 'working' || waits.length > 0;
}

function promptsOf(writer: string, { waits }: ReportedThread): Evidence[] {
  return waits.map(({ id: callId, kind: attention, tool, since }) => ({
    type: 'prompt_opened',
    prompt: { writer, callId, tool, attention, since },
  }));
}

function childState(child: ReportedChild, at: number): ChildState {
  if (isBusy(child)) return { lifecycle: 'running', runtime: 'active', attention: child.waits[0]?.kind, at };
  const lifecycle = child.state === 'interrupted' || child.state === 'errored' ? child.state : 'completed';
  return { lifecycle, runtime: 'idle', at };
}

function childrenEvidence({ children, root }: PluginReport, session: Session, now: number): Evidence[] {
  const known = root?.id && root.id !== session.conversation?.id ? [] : session.children;
  const dropped = known.filter(({ id, lifecycle }) => lifecycle === 'running' && !children.some((c) => c.id === id));
  return [
    ...dropped.map(
      ({ id }): Evidence => ({
        type: 'child_seen',
        child: { id },
        state: { lifecycle: 'shutdown', runtime: 'idle', at: now },
      }),
    ),
    ...children.flatMap((child): Evidence[] => {
      const { id, parentId, role, name: description, since } = child;
      // The report is the newest word, even if the clock has been set back.
      const at = Math.max(since, known.find((other) => other.id === id)?.at ?? 0);
      return [
        { type: 'child_seen', child: { id, parentId, role, description }, state: childState(child, at) },
        ...promptsOf(id, child),
      ];
    }),
  ];
}

export function evidenceFromReport(report: PluginReport, session: Session, now: number): Evidence[] {
  const { root, transcript, model, contextTokens, contextWindow } = report;
  const source = `${session.agent}_hook`;
  const replaced: Evidence[] = [{ type: 'turn_withdrawn' }, ...childrenEvidence(report, session, now)];
  if (!root) return [...replaced, { type: 'report_withdrawn' }, ...troubleEvidence(undefined, source, session)];
  const activity = root.waits[0]?.kind ?? (root.state === 'working' ? 'working' : 'idle');
  // A limit covers a red, and something that asks is not held up by it.
  const trouble = threadsOf(report).some(({ waits }) => waits.length > 0) ? undefined : report.trouble;
  return [
    ...(root.id ? [{ type: 'conversation_seen', conversation: { id: root.id, transcript } } as const] : []),
    { type: 'named', name: root.name },
    { type: 'usage_seen', usage: { model, contextTokens, contextWindow } },
    ...replaced,
    { type: 'reported', report: { activity, source, at: root.since } },
    ...troubleEvidence(trouble && { ...trouble, at: Math.max(trouble.at, root.since) }, source, session),
    ...promptsOf(MAIN, root),
  ];
}
