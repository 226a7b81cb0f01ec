/** Joins the feed, the keys and the screen. */
import { homedir } from 'node:os';
import { messageOf } from '../protocol/errors.ts';
import type { Ask } from '../protocol/requests.ts';
import type { Snapshot, WireSession } from '../protocol/snapshot.ts';
import { answerKey, readingOf } from './answering.ts';
import { Details } from './details.ts';
import { openScreen } from './screen.ts';
import { follow, INITIAL_STATE, type Key, matching, press, select } from './state.ts';
import { disconnectedView, type Frame, liveView } from './view.ts';

const TICK_MS = 1000;
/** A key this soon after one prompt has given way to another was meant for the first. */
const REPLACED_PROMPT_MS = 700;

export async function showLive(feed: AsyncIterable<Snapshot | string>, ask: Ask): Promise<void> {
  let latest: Snapshot | string | undefined;
  let state = INITIAL_STATE;
  let frame: Frame = { lines: [], targets: [], scroll: 0 };
  let lastAsked: { id: string; seenAt: number } | undefined;
  let mayAnswerAt = 0;
  const details = new Details(ask, redraw);
  const screen = openScreen({ key: takeKey, click: takeClick, redraw });

  const sessions = () => (typeof latest === 'object' ? latest.sessions : []);
  const shown = () => matching(sessions(), state.filter);
  const selected = (): WireSession | undefined => shown()[state.selectedIndex];

  function redraw(): void {
    if (latest === undefined) return;
    const wasAsking = frame.asking?.prompt.id;
    const viewport = { ...screen.size(), now: Date.now(), home: homedir() };
    const detail = details.of(state.showsDetail && state.mode !== 'help' ? selected() : undefined);
    frame =
      typeof latest === 'string'
        ? { ...frame, lines: disconnectedView(latest, viewport.width), targets: [], asking: undefined }
        : liveView(latest, state, detail, viewport, frame.scroll);
    const now = performance.now();
    if (wasAsking) lastAsked = { id: wasAsking, seenAt: now };
    const isReplaced =
      frame.asking &&
      lastAsked &&
      frame.asking.prompt.id !== lastAsked.id &&
      now - lastAsked.seenAt < REPLACED_PROMPT_MS;
    if (isReplaced) mayAnswerAt = now + REPLACED_PROMPT_MS;
    screen.draw(frame.lines);
  }

  function complain(what: string): (error: unknown) => void {
    return (error) => {
      state = { ...state, notice: `cannot ${what}: ${messageOf(error)}` };
      redraw();
    };
  }

  /** Returns whether the key was the prompt's. */
  function answerWith({ name }: Key): boolean {
    if (!frame.asking || state.mode !== 'list') return false;
    const { prompt, page } = frame.asking;
    const step = answerKey(prompt, readingOf(prompt, state.reading), name, page);
    if (!step) return false;
    const isHasty = step.answer && performance.now() < mayAnswerAt;
    state = {
      ...state,
      reading: step.reading,
      notice: isHasty ? 'this is a new prompt; press again to answer it' : step.notice,
    };
    if (step.answer && !isHasty) {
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
