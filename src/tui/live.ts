/** Joins the feed, the keys and the screen. */
import { homedir } from 'node:os';
import { messageOf } from '../protocol/errors.ts';
import { defaultHubSocketPath } from '../protocol/paths.ts';
import type { Ask } from '../protocol/requests.ts';
import type { Snapshot, WireSession } from '../protocol/snapshot.ts';
import { answerKey, readingOf } from './answering.ts';
import { CardsPanel } from './cards/panel.ts';
import { Details } from './details.ts';
import { KeyGuard } from './key-guard.ts';
import { openScreen } from './screen.ts';
import { follow, INITIAL_STATE, type Key, matching, press, select } from './state.ts';
import { disconnectedView, type Frame, liveView } from './view.ts';

const TICK_MS = 1000;

export async function showLive(feed: AsyncIterable<Snapshot | string>, ask: Ask): Promise<void> {
  let latest: Snapshot | string | undefined;
  let state = INITIAL_STATE;
  let frame: Frame = { lines: [], targets: [], scroll: 0 };
  const guard = new KeyGuard();
  const details = new Details(ask, redraw);
  const cards = new CardsPanel(defaultHubSocketPath(), redraw);
  const screen = openScreen({ key: takeKey, click: takeClick, redraw });

  const sessions = () => (typeof latest === 'object' ? latest.sessions : []);
  const shown = () => matching(sessions(), state.filter);
  const selected = (): WireSession | undefined => shown()[state.selectedIndex];

  function redraw(): void {
    if (latest === undefined) return;
    const viewport = { ...screen.size(), now: Date.now(), home: homedir() };
    const detail = details.of(state.showsDetail && state.mode !== 'help' ? selected() : undefined);
    frame =
      typeof latest === 'string'
        ? { ...frame, lines: disconnectedView(latest, viewport.width), targets: [], asking: undefined }
        : liveView(latest, state, detail, viewport, frame.scroll);
    const [header = [], ...rest] = frame.lines;
    const desk = cards.view({ ...viewport, height: viewport.height - 1 });
    if (desk) frame = { ...frame, targets: [], asking: undefined };
    guard.drawn(frame.asking?.prompt.id, performance.now());
    screen.draw([[...header.slice(0, -1), ...cards.badge(), ...header.slice(-1)], ...(desk ?? rest)]);
  }

  function complain(what: string): (error: unknown) => void {
    return (error) => {
      state = { ...state, notice: `cannot ${what}: ${messageOf(error)}` };
      redraw();
    };
  }

  /** Returns whether the key was the prompt's. */
  function answerWith({ name }: Key): boolean {
    const isStray = guard.isStray(name, performance.now());
    if (!frame.asking || state.mode !== 'list') return false;
    const { prompt, page } = frame.asking;
    const step = answerKey(prompt, readingOf(prompt, state.reading), name, page);
    if (!step) return false;
    state = isStray
      ? { ...state, notice: 'this is a new prompt; press again to answer it' }
      : { ...state, reading: step.reading, notice: step.notice };
    if (step.answer && !isStray) {
      ask({ cmd: 'answer', id: prompt.id, answer: step.answer })
        .catch(complain('answer'))
        .finally(() => {
          details.forget();
          redraw();
        });
    }
    redraw();
    return true;
  }

  function jump(): void {
    const session = selected();
    if (!session) return;
    const { hostname, pid, started_at } = session;
    ask({ cmd: 'focus-session', hostname, pid, started_at }).catch(complain('jump'));
  }

  function takeKey(key: Key): void {
    if (cards.take(key, state.mode === 'list')) return;
    // Pasted text is never a command: any `y` in it would allow the prompt on show.
    if (key.isPasted && (state.mode !== 'filter' || /\p{Cc}/u.test(key.text ?? '\n'))) return;
    if (answerWith(key)) return;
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
