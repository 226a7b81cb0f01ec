/** Joins the feed, the keys and the screen. */
import { homedir } from 'node:os';
import { messageOf } from '../protocol/errors.ts';
import type { Ask } from '../protocol/requests.ts';
import type { Snapshot, WireSession } from '../protocol/snapshot.ts';
import { Details } from './details.ts';
import { openScreen } from './screen.ts';
import { follow, INITIAL_STATE, type Key, matching, press, select } from './state.ts';
import { detailHeight, disconnectedView, type Frame, liveView } from './view.ts';

const TICK_MS = 1000;

export async function showLive(feed: AsyncIterable<Snapshot | string>, ask: Ask): Promise<void> {
  let latest: Snapshot | string | undefined;
  let state = INITIAL_STATE;
  let frame: Frame = { lines: [], targets: [], scroll: 0 };
  const details = new Details(ask, redraw);
  const screen = openScreen({ key: takeKey, click: takeClick, redraw });

  const sessions = () => (typeof latest === 'object' ? latest.sessions : []);
  const shown = () => matching(sessions(), state.filter);
  const selected = (): WireSession | undefined => shown()[state.selectedIndex];

  function redraw(): void {
    if (latest === undefined) return;
    const viewport = { ...screen.size(), now: Date.now(), home: homedir() };
    const detail = details.of(detailHeight(state, viewport.height) > 0 ? selected() : undefined);
    frame =
      typeof latest === 'string'
        ? { ...frame, lines: disconnectedView(latest, viewport.width), targets: [] }
        : liveView(latest, state, detail, viewport, frame.scroll);
    screen.draw(frame.lines);
  }

  function jump(): void {
    const session = selected();
    if (!session) return;
    const { hostname, pid, started_at } = session;
    ask({ cmd: 'focus-session', hostname, pid, started_at }).catch((error) => {
      state = { ...state, notice: `cannot jump: ${messageOf(error)}` };
      redraw();
    });
  }

  function takeKey(key: Key): void {
    const step = press(state, key, sessions(), Math.max(1, new Set(frame.targets).size - 2));
    state = step.state;
    if (step.effect === 'quit') process.exit(0);
    if (step.effect === 'suspend') screen.suspend();
    if (step.effect === 'jump') jump();
    redraw();
  }

  function takeClick(row: number): void {
    const index = frame.targets[row];
    if (index === undefined) return;
    if (index === state.selectedIndex) jump();
    state = select({ ...state, notice: undefined }, shown(), index);
    redraw();
  }

  setInterval(redraw, TICK_MS);
  for await (latest of feed) {
    state = follow(state, sessions());
    redraw();
  }
}
