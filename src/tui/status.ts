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

function clockTime(time: string, now: number): string {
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
