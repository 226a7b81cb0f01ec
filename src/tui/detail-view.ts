/** The pane under the list: one session's facts, the reason for its status, and its last reply. */
import { formatAge } from '../core/duration.ts';
import { folderOf, workspaceOf } from '../core/label.ts';
import { counted } from '../core/text.ts';
import type { Explanation } from '../protocol/diagnosis.ts';
import type { QueuedPrompt } from '../protocol/prompts.ts';
import type { WireSession } from '../protocol/snapshot.ts';
import { clip, type Line, span, widthOf, wrap } from './line.ts';
import type { Viewport } from './session-rows.ts';
import { clockTime, formatTokens, nameOf, noteOf, statusOf } from './status.ts';

/** What is fetched for the selected session alone. */
export interface Detail {
  readonly explanation?: Explanation;
  readonly reply?: string;
  /** The cost so far, in words. */
  readonly cost?: string;
  /** This session's open prompts, oldest first. */
  readonly prompts?: readonly QueuedPrompt[];
  /** Why there is no reply to show. */
  readonly absence?: string;
}

const REASONS: Readonly<Record<string, string>> = {
  graph_authority: 'the agent says so',
  event_authority: 'its last hook says so',
  transcript_authority: 'its transcript says so',
  terminal_authority: 'its terminal says so',
  last_known: 'as it was before the daemon restarted',
  attention_held: 'a question or approval is still open',
  descendants_live: 'its child agents are still running',
  usage_limit_overlay: 'it hit a usage limit',
  turn_failure_overlay: 'its last turn failed',
  binding_missing: 'it has reported nothing; try switchboard-ctl doctor',
  observation_pending: 'it has not reported a status yet',
  observation_expired: 'its last report is too old',
  coverage_unsupported: 'nothing here can tell work from a wait',
};

const MAX_REPLY_CHARACTERS = 4000;

function factsOf(session: WireSession, cost: string | undefined, now: number): string {
  const { agent, model, context, quota = [], started_at, pid, agent_graph: graph } = session;
  const children = (graph?.nodes.length ?? 1) - 1;
  const facts = [
    model ?? agent,
    context &&
      `context ${formatTokens(context.used_tokens)}${context.window_tokens ? `/${formatTokens(context.window_tokens)}` : ''}`,
    cost,
    children > 0 && `${counted(children, 'agent')}, ${graph?.summary.live_children} live`,
    `up ${formatAge(now - Date.parse(started_at))}`,
    workspaceOf(session) && `ws ${workspaceOf(session)}`,
    `pid ${pid}`,
    ...quota.map(
      ({ window, used_percent: used, resets_at: resets }) =>
        used !== undefined &&
        (!resets || Date.parse(resets) > now) &&
        `${window} ${Math.round(used)}%${resets ? ` until ${clockTime(resets, now)}` : ''}`,
    ),
  ];
  return facts.filter(Boolean).join(' · ');
}

/** The end of a reply is where it asks its question, so a long one loses its start. */
function replyLines({ reply, absence = '' }: Detail, width: number, room: number): Line[] {
  if (!reply) return [[span(`  ${absence}`, 'dim')]];
  const lines = wrap(reply.trim().slice(-MAX_REPLY_CHARACTERS), width - 4).filter(Boolean);
  return lines
    .slice(-room)
    .map((text, index) => [span(index === 0 && lines.length > room ? '  ┆ ' : '  │ ', 'dim'), span(text)]);
}

export function detailView(session: WireSession, detail: Detail, { width, height, now, home }: Viewport): Line[] {
  const { text, style } = statusOf(session);
  const name = clip(nameOf(session), Math.floor(width / 2));
  const folder = clip(folderOf(session, home), width - widthOf(name) - 10, 'start');
  const { reason = '', source } = detail.explanation ?? {};
  const note = noteOf(session, now);
  const top: Line[] = [
    [
      span('── ', 'dim'),
      span(name, 'accent'),
      span(` · ${folder} `.padEnd(folder.length + 4 + Math.max(0, width - widthOf(name + folder) - 7), '─'), 'dim'),
    ],
    [
      span(`  ${text}`, style),
      span(note && ` (${note})`),
      span(reason && `: ${REASONS[reason] ?? reason}`),
      span(source ? ` · ${source}` : '', 'dim'),
    ],
    [span(`  ${factsOf(session, detail.cost, now)}`, 'dim')],
  ];
  if (session.observe_only) {
    const lines = wrap(`observe only: ${session.observe_only}`, width - 2);
    return [...top, ...lines.map((line) => [span(`  ${line}`, 'dim')])];
  }
  return [...top, ...replyLines(detail, width, height - top.length)];
}
