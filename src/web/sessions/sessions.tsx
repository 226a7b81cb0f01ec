import { selectorOf } from '../../core/selector.ts';
import type { PageSessions } from '../../protocol/page.ts';
import { needsUser } from '../../tui/status.ts';
import { Cell } from '../cell.ts';
import { call } from '../hub.ts';
import { setHubTime } from '../parts/age.tsx';
import { Empty, Problem } from '../parts/empty.tsx';
import { useLoaded } from '../resource.ts';
import { Session } from './session.tsx';

/** The hub's home folder, which is written `~`. */
export const home = new Cell('');

async function readSessions(): Promise<PageSessions> {
  const answer = await call<PageSessions>('page_sessions');
  setHubTime(answer.now);
  home.set(answer.home);
  return answer;
}

function summaryOf({ sessions }: PageSessions): string {
  const awake = sessions.filter(({ suspended }) => !suspended);
  const counts = {
    waiting: awake.filter(needsUser).length,
    working: awake.filter(({ status }) => status === 'working' || status === 'delegating').length,
    idle: awake.filter(({ status }) => status === 'idle').length,
  };
  return Object.entries(counts)
    .flatMap(([word, count]) => (count > 0 ? `${count} ${word}` : []))
    .join(' · ');
}

export function Sessions() {
  const { value, error } = useLoaded(readSessions, [], ['sessions']);
  const isDaemonGone = error?.code === 'DAEMON_UNAVAILABLE';
  return (
    <section aria-labelledby="sessions">
      <div class="toolbar">
        <h2 id="sessions">Sessions</h2>
        {value && <span class="hint">{summaryOf(value)}</span>}
      </div>
      {isDaemonGone && (
        <Empty icon="warning" title="The daemon is not running">
          Start it with <code>switchboard</code>, and your sessions will show here by themselves.
        </Empty>
      )}
      {error && !isDaemonGone && <Problem>{error.message}</Problem>}
      {value?.sessions.length === 0 && (
        <Empty icon="working" title="No agent is running">
          Start <code>claude</code>, <code>codex</code> or another agent in any terminal.
        </Empty>
      )}
      {!!value?.sessions.length && (
        <ul class="sessions panel">
          {value.sessions.map((session) => (
            <Session key={selectorOf(session)} session={session} home={value.home} />
          ))}
        </ul>
      )}
    </section>
  );
}
