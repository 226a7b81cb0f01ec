/** How a session and its children read, in words as well as colour. */
import type { WireNode, WireSession } from '../protocol/snapshot.ts';
import type { Style } from './line.ts';

const STYLES: Record<WireSession['status'], Style> = {
  working: 'green',
  delegating: 'green',
  idle: 'amber',
  permission: 'alarm',
  error: 'alarm',
  limited: 'dim',
  unknown: 'dim',
};

export function statusOf({ status, suspended }: WireSession): { text: string; style: Style } {
  const style = suspended ? 'dim' : (STYLES[status] ?? 'dim');
  return { text: `${status === 'unknown' ? '○' : '●'} ${suspended ? 'suspended' : status}`, style };
}

export function needsUser({ status }: WireSession): boolean {
  return status === 'permission' || status === 'error';
}

export function clockTime(time: string, now: number): string {
  const date = new Date(time);
  const weekday = date.toDateString() === new Date(now).toDateString() ? '' : `${date.toDateString().slice(0, 3)} `;
  return weekday + date.toTimeString().slice(0, 5);
}

/** What the status alone does not say. */
export function noteOf(session: WireSession, now: number): string {
  const { status, usage_limit: limit, turn_failure: failure, waiting_for: wait } = session;
  if (limit) return limit.resets_at ? `resets ${clockTime(limit.resets_at, now)}` : 'usage limit';
  if (status === 'error') return failure?.kind === 'auth' ? 'auth failed' : "can't reach API";
  if (wait) return wait.kind === 'user_input' ? 'question' : (wait.tool ?? 'approval');
  const [run] = session.claude?.workflows ?? [];
  return run ? `workflow ${run.name ?? run.run_id} ${run.agents_done}/${run.agents_started}` : '';
}

export function childStatusOf(
  { attention, runtime, lifecycle }: WireNode,
  isPaused: boolean,
): { text: string; style: Style } {
  if (attention !== 'none') return { text: attention === 'approval' ? 'approval' : 'question', style: 'alarm' };
  if (lifecycle !== 'running') return { text: lifecycle, style: lifecycle === 'errored' ? 'red' : 'dim' };
  if (isPaused) return { text: 'paused', style: 'dim' };
  return runtime === 'active' ? { text: 'active', style: 'green' } : { text: runtime.replace('_', ' '), style: 'dim' };
}

export function childLabelOf({ nickname, role, description, id }: WireNode): string {
  return [nickname ?? role, description].filter(Boolean).join(': ') || id.slice(0, 8);
}

/** The unfinished children, or with `onlyWaiting` the blocked ones, and whoever stands between them and the root. */
export function shownNodes(nodes: readonly WireNode[], onlyWaiting: boolean): WireNode[] {
  const shown = new Set<string | undefined>();
  // Backwards, so that each node is met before its parent.
  for (const node of nodes.toReversed()) {
    const matters = onlyWaiting ? node.attention !== 'none' : !node.completed_at;
    if (matters || shown.has(node.id)) shown.add(node.id).add(node.parent_id);
  }
  return nodes.filter((node) => node.parent_id !== undefined && shown.has(node.id));
}

export function nameOf({ resolved_name, agent }: WireSession): string {
  return resolved_name ?? agent ?? '';
}

export function formatTokens(tokens: number): string {
  return tokens < 1000
    ? `${tokens}`
    : tokens < 999_500
      ? `${Math.round(tokens / 1000)}k`
      : `${Number((tokens / 1e6).toFixed(1))}M`;
}

/** A share where the window's size is known, and a count where it is not. */
export function contextOf({ context }: WireSession): string {
  if (!context) return '';
  return context.used_percent === undefined ? formatTokens(context.used_tokens) : `${context.used_percent}%`;
}
