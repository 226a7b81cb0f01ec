import { onTestFinished, vi } from 'vitest';
import type { Send } from '../../integrations/shared/daemon-link.ts';
import type { Agent } from '../../src/seams/agents/agent.ts';
import { readRecording, replaySession } from './replay.ts';

/** When the recordings were made, since they hold reset times. */
const RECORDED_AT = Date.UTC(2027, 0, 2, 15, 12);

const SCREEN_STATUS: Record<string, string> = { waiting_permission: 'approval', waiting_question: 'user_input' };

/** An agent's real adapter under a virtual clock, with `send` in place of the plugin's socket. */
export function pluginSession(agent: Agent, args: string[] = []) {
  vi.useFakeTimers({ now: RECORDED_AT });
  onTestFinished(() => void vi.useRealTimers());
  const process = { pid: 7, innerPid: 7, startTicks: '1', startedAt: RECORDED_AT, cwd: '/p', args, environment: {} };
  const session = replaySession(agent.name, process);
  const observer = agent.createAdapter?.({}).observe(process, session);
  const sent: string[] = [];
  /** The status, or what it waits for. */
  const shown = () => session.row().waiting_for?.kind ?? session.row().status;
  const history: string[] = [];
  const send: Send = (report) => {
    sent.push(JSON.stringify(report));
    observer?.hook({ event: 'report', payload: JSON.parse(JSON.stringify(report)), at: Date.now() });
    if (shown() !== history.at(-1)) history.push(shown());
  };
  return { ...session, observer, send, sent, shown, history };
}

/** Returns what the screen showed at each sample, and what the session did. */
export function replayPlugin(recording: string, emit: (event: never) => void, shown: () => string) {
  const [screen, session]: [string[], string[]] = [[], []];
  for (const { t_ms, source, data } of readRecording(recording)) {
    vi.advanceTimersByTime(RECORDED_AT + t_ms - Date.now());
    if (source === 'plugin') emit(data as never);
    if (source !== 'truth' || !data.status) continue;
    screen.push(SCREEN_STATUS[data.status] ?? data.status);
    session.push(shown());
  }
  return { screen, session };
}
