import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { newSession } from '../../src/core/session.ts';
import { wireSession } from '../../src/daemon/projection.ts';
import { Store } from '../../src/daemon/store.ts';
import type { WireSession } from '../../src/protocol/snapshot.ts';
import type { AgentProcess, SessionHandle } from '../../src/seams/agents/agent.ts';
import { ROOT } from './tools.ts';

/** One session in a real store, for driving an adapter in process. Under fake timers its deadlines are virtual too. */
export function replaySession(
  agent: string,
  { pid, startedAt, cwd }: AgentProcess,
): SessionHandle & { row(): WireSession } {
  const store = new Store();
  const session = newSession({
    pid,
    birth: 'replay',
    startedAt,
    agent,
    cwd,
    tty: '',
    headless: false,
    suspended: false,
    listed: true,
  });
  const current = () => store.get(pid) ?? session;
  store.add(session);
  return { current, tell: (...batch) => store.apply(pid, batch), row: () => wireSession(current()) };
}

/** A recording under test/fixtures: one `{ t_ms, source, data }` a line. */
export function readRecording(relative: string) {
  const lines = readFileSync(join(ROOT, 'test/fixtures', relative), 'utf8')
    .trim()
    .split('\n');
  return lines.map((line) => JSON.parse(line));
}
