import { useEffect } from 'preact/hooks';
import { Board } from './board/board.tsx';
import { Cell, useCell } from './cell.ts';
import { connection, refusal } from './hub.ts';
import { Empty, Problem } from './parts/empty.tsx';
import { Icon } from './parts/icon.tsx';
import { Notices } from './parts/notices.tsx';
import { sentence } from './parts/text.tsx';
import { Queue, useCards } from './queue/queue.tsx';
import { Sessions } from './sessions/sessions.tsx';
import { Timeline } from './timeline.tsx';

const VIEWS = [
  { hash: '#now', label: 'Now', icon: 'working' },
  { hash: '#board', label: 'Board', icon: 'board' },
  { hash: '#timeline', label: 'Timeline', icon: 'timeline' },
] as const;

const address = new Cell(location.hash);
addEventListener('hashchange', () => address.set(location.hash));

function Frame({ isGone }: { isGone: boolean }) {
  const hash = useCell(address);
  const view = VIEWS.find((candidate) => candidate.hash === hash) ?? VIEWS[0];
  const cards = useCards();
  const waiting = (!isGone && cards.value?.cards.filter(({ state }) => state === 'open').length) || 0;
  useEffect(() => {
    document.title = waiting > 0 ? `(${waiting}) Switchboard` : 'Switchboard';
    return () => {
      document.title = 'Switchboard';
    };
  }, [waiting]);

  return (
    <div class="frame">
      <header class="bar">
        <span class="brand">
          <img src="/icon.svg" alt="" width="22" height="22" />
          Switchboard
        </span>
        <nav aria-label="Views">
          {VIEWS.map(({ hash, label, icon }) => (
            <a key={hash} href={hash} aria-current={hash === view.hash ? 'page' : undefined}>
              <Icon name={icon} />
              {label}
              {hash === '#now' && waiting > 0 && (
                <span class="count">
                  {waiting}
                  <span class="unseen"> waiting</span>
                </span>
              )}
            </a>
          ))}
        </nav>
      </header>
      {isGone && (
        <Problem>
          <strong>The hub is not answering,</strong> so what you see is out of date. This page reconnects by itself;{' '}
          <code>switchboard-hub open</code> starts the hub.
        </Problem>
      )}
      <main inert={isGone}>
        {view.hash === '#board' && <Board />}
        {view.hash === '#timeline' && <Timeline />}
        {view.hash === '#now' && (
          <div class="now">
            <h1 class="unseen">Now</h1>
            <Queue cards={cards} />
            <Sessions />
          </div>
        )}
      </main>
      <Notices />
    </div>
  );
}

export function App() {
  const state = useCell(connection);
  const why = useCell(refusal);
  if (state === 'connecting') return null;
  if (state !== 'signed-out') return <Frame isGone={state === 'gone'} />;
  return (
    <main class="door">
      <Empty icon="lock" title={sentence(why || 'this browser is not signed in')}>
        Run <code>switchboard-hub open</code> in a terminal for a new link.
      </Empty>
    </main>
  );
}
