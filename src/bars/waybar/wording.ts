/** The words of the hover card, as plain text. None of them changes faster than once a minute. */
import { isFinished } from '../../core/children.ts';
import { formatAge } from '../../core/duration.ts';
import { workspaceOf } from '../../core/label.ts';
import { counted } from '../../core/text.ts';
import { blockOf } from '../../protocol/agent-block.ts';
import type { WireNode, WireSession } from '../../protocol/snapshot.ts';

const MINUTE_MS = 60_000;
const MAX_WRITERS = 3;
const SHORT_ID_LENGTH = 8;

function dotted(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

function coarse(ms: number): string {
  return ms < MINUTE_MS ? '<1m' : formatAge(ms);
}

function ageOf(time: string, now: number): string {
  return coarse(now - Date.parse(time));
}

function twoDigits(value: number): string {
  return String(value).padStart(2, '0');
}

/** Nothing for today. Cut from `toDateString`, because loading Intl's date formats costs megabytes. */
function otherDay(date: Date, now: number): { weekday?: string; month?: string } | undefined {
  const day = date.toDateString();
  if (day === new Date(now).toDateString()) return undefined;
  const [weekday, month] = day.split(' ');
  return { weekday, month };
}

function startTime(time: string, now: number): string {
  const date = new Date(time);
  const day = otherDay(date, now);
  return `${day ? `${day.month} ${date.getDate()} ` : ''}${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
}

function resetTime(time: string, now: number): string {
  const date = new Date(time);
  const [day, hours] = [otherDay(date, now), date.getHours()];
  return `${day ? `${day.weekday} ` : ''}${hours % 12 || 12}:${twoDigits(date.getMinutes())} ${hours < 12 ? 'AM' : 'PM'}`;
}

function headline({ status, usage_limit: limit, turn_failure: failure, claude }: WireSession, now: number): string {
  if (status === 'limited')
    return dotted('usage limit', limit?.resets_at && `resets ${resetTime(limit.resets_at, now)}`);
  if (status === 'error') return failure?.kind === 'auth' ? 'auth failed' : "can't reach API";
  const [run] = status === 'delegating' ? (claude?.workflows ?? []) : [];
  return run ? `workflow ${run.name ?? run.run_id} · ${run.agents_done}/${run.agents_started} agents` : status;
}

function childrenOf({ agent_graph: graph }: WireSession): WireNode[] {
  return graph?.nodes.filter((node) => node.parent_id !== undefined) ?? [];
}

/** Who is blocked. That goes without saying when it is the main thread alone. */
function blockedWriters(session: WireSession): string {
  const prompts = blockOf(session)?.pending_prompts ?? [];
  const writers = [...new Set(prompts.map(({ writer }) => writer))];
  if (session.status !== 'permission' || writers.every((writer) => writer === 'main')) return '';
  const names = writers.slice(0, MAX_WRITERS).map((writer) => {
    const child = childrenOf(session).find(({ id }) => id === writer);
    const shortId = writer.length > SHORT_ID_LENGTH ? `${writer.slice(0, SHORT_ID_LENGTH)}…` : writer;
    const calls = prompts.filter((prompt) => prompt.writer === writer).length;
    return (child?.nickname || child?.role || shortId) + (calls > 1 ? ` (${calls} calls)` : '');
  });
  return names.join(', ') + (writers.length > MAX_WRITERS ? ` +${writers.length - MAX_WRITERS}` : '');
}

function reach({ headless, navigable, remote, agent, observe_only }: WireSession): string {
  if (headless) return agent === 'claude' ? 'headless (claude -p)' : 'headless';
  if (navigable) return '';
  return `observe only (${observe_only ?? (remote ? 'pane not bound' : 'navigation unavailable')})`;
}

export function statusText(session: WireSession, now: number): string {
  const { suspended, status_since: since } = session;
  const age = suspended ? 'suspended' : since && ageOf(since, now);
  return dotted(headline(session, now), blockedWriters(session), age, reach(session));
}

export function processText(session: WireSession, now: number): string {
  const { started_at: start, pid } = session;
  const workspace = workspaceOf(session);
  return dotted(`up ${ageOf(start, now)}`, `started ${startTime(start, now)}`, `ws ${workspace || '-'}`, `pid ${pid}`);
}

/** Only finished children count towards the time, since each live one would add a minute a minute. */
export function childrenText(session: WireSession): string {
  const children = childrenOf(session);
  const summary = session.agent_graph?.summary;
  if (!summary || children.length === 0) return '';
  const counts = {
    live: summary.live_children,
    paused: summary.paused_children,
    waiting: summary.waiting_nodes,
    errors: summary.error_nodes,
  };
  const doneMs = children
    .filter(isFinished)
    .reduce((sum, node) => sum + (Date.parse(node.completed_at ?? '') - Date.parse(node.started_at ?? '') || 0), 0);
  return dotted(
    counted(children.length, 'agent'),
    ...Object.entries(counts).map(
      ([name, count]) => !!count && `${count} ${count === 1 ? name.replace(/s$/, '') : name}`,
    ),
    doneMs > 0 && `${coarse(doneMs)} done`,
  );
}
