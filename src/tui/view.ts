/** Whole frames, as pure functions of a snapshot and the list's state. */
import { counted } from '../core/text.ts';
import type { QueuedPrompt } from '../protocol/prompts.ts';
import type { Snapshot, WireSession } from '../protocol/snapshot.ts';
import { readingOf } from './answering.ts';
import { childRows } from './child-rows.ts';
import { type Detail, detailView } from './detail-view.ts';
import { type Line, pad, span, widthOf, wrap } from './line.ts';
import { type PromptPane, promptPane } from './prompt-view.ts';
import { rowDrawer, type Viewport } from './session-rows.ts';
import { BINDINGS, type ListState, matching } from './state.ts';
import { needsUser } from './status.ts';

export interface Frame {
  readonly lines: readonly Line[];
  /** For each line, the index among the shown sessions of the one that it belongs to. */
  readonly targets: readonly (number | undefined)[];
  /** The first list line in view, to be passed back in so that the list moves only when it must. */
  readonly scroll: number;
  /** The prompt that is on screen, which is the only one that a key may answer. */
  readonly asking?: { readonly prompt: QueuedPrompt; readonly page: PromptPane['page'] };
}

interface Entry {
  readonly index: number;
  readonly isRoot: boolean;
  draw(): Line;
}

const MIN_HEIGHT_FOR_DETAIL = 16;
const MIN_HEIGHT_FOR_PROMPT = 8;
const LINES_BESIDE_PROMPT = 5;
const DETAIL_HEIGHT = { least: 6, most: 14, share: 0.35 };
const HINTS = ['? help', 'q quit', 'enter jump', '/ filter', 'tab next waiting', 'd details'];

function paragraph(text: string, width: number): Line[] {
  return wrap(text, width - 2).map((line) => [span(`  ${line}`)]);
}

function emptyHint(width: number): Line[] {
  return paragraph(
    'No agent sessions yet.\n\nRun claude, or another agent, in any other terminal and it appears here.\nNo agent installed? In the checkout, try: npm run demo',
    width,
  );
}

function header({ sessions, capabilities }: Snapshot): Line {
  const waiting = sessions.filter(needsUser).length;
  const tier = capabilities?.navigate ? `navigate · wm=${capabilities.wm} term=${capabilities.terminal}` : 'observe';
  return [
    span('switchboard', 'bold'),
    span(` · ${counted(sessions.length, 'session')}`),
    ...(waiting > 0 ? [span(' · '), span(`${waiting} waiting`, 'alarm')] : []),
    span(` · ${tier}`, 'dim'),
  ];
}

function entriesOf(
  sessions: readonly WireSession[],
  viewport: Viewport,
  selected: number,
  onlyWaiting: boolean,
): Entry[] {
  const drawRow = rowDrawer(sessions, viewport);
  return sessions.flatMap((session, index) => [
    { index, isRoot: true, draw: () => drawRow(session, index === selected) },
    ...childRows(session, viewport.width, viewport.now, onlyWaiting && index !== selected).map((line) => ({
      index,
      isRoot: false,
      draw: () => line,
    })),
  ]);
}

/** Every session and child, for output that is not a screen. */
export function plainView(snapshot: Snapshot, viewport: Viewport): Line[] {
  const rows = entriesOf(snapshot.sessions, viewport, -1, false).map((entry) => entry.draw());
  return [header(snapshot), [], ...(rows.length > 0 ? rows : emptyHint(viewport.width))];
}

export function disconnectedView(reason: string, width: number): Line[] {
  return [
    [span('switchboard', 'bold'), span(' · '), span('waiting for the daemon', 'red')],
    [],
    ...paragraph(reason, width),
  ];
}

function helpLines(): Line[] {
  const keys = [
    ...BINDINGS,
    { shown: 'y a n 1-9', help: 'answer the prompt on show' },
    { shown: 'c', help: "the hub's cards" },
    { shown: 'click', help: 'select; again to jump' },
    { shown: '*', help: 'marks the focused session' },
  ];
  return keys.map(({ shown, help }) => [span(`  ${pad(shown, 11)}`, 'accent'), span(help)]);
}

function footer({ mode, filter, notice }: ListState, width: number): Line {
  if (notice) return [span(notice, 'amber')];
  if (mode === 'help') return [span('any key closes this', 'dim')];
  if (mode === 'filter') return [span('/', 'accent'), span(filter), span('▏', 'accent')];
  const lead = filter ? [span(`/${filter}`, 'accent'), span(' · esc clears · ', 'dim')] : [];
  const room = width - lead.reduce((sum, { text }) => sum + widthOf(text), 0);
  const hints = HINTS.filter((_, index) => HINTS.slice(0, index + 1).join(' · ').length <= room);
  return [...lead, span(hints.join(' · '), 'dim')];
}

/** Says how many sessions are out of view, so that a red one is never simply hidden. */
function outOfView(arrow: string, entries: readonly Entry[], sessions: readonly WireSession[]): Line {
  const hidden = entries.flatMap(({ isRoot, index }) => (isRoot ? (sessions[index] ?? []) : []));
  const waiting = hidden.filter(needsUser).length;
  if (entries.length === 0) return [];
  return [
    span(`    ${arrow} ${hidden.length || ''} more`.replace('  more', ' more'), 'dim'),
    ...(waiting > 0 ? [span(' · ', 'dim'), span(`${waiting} waiting`, 'alarm')] : []),
  ];
}

function scrollFor(entries: readonly Entry[], selected: number, room: number, previous: number): number {
  const first = entries.findIndex(({ index }) => index === selected);
  const last = entries.findLastIndex(({ index }) => index === selected);
  return Math.max(0, Math.min(Math.max(previous, last - room + 1), first, entries.length - room));
}

function detailHeight({ showsDetail, mode }: ListState, height: number): number {
  if (!showsDetail || mode === 'help' || height < MIN_HEIGHT_FOR_DETAIL) return 0;
  const { least, most, share } = DETAIL_HEIGHT;
  return Math.max(least, Math.min(most, Math.floor(height * share)));
}

function fill(lines: readonly Line[], height: number): Line[] {
  return Array.from({ length: Math.max(0, height) }, (_, row) => lines[row] ?? []);
}

export function liveView(
  snapshot: Snapshot,
  state: ListState,
  detail: Detail,
  viewport: Viewport,
  previousScroll: number,
): Frame {
  const { width, height } = viewport;
  const sessions = matching(snapshot.sessions, state.filter);
  const selected = sessions[state.selectedIndex];
  if (state.mode === 'help' || !selected) {
    const nothing =
      snapshot.sessions.length > 0 ? paragraph('No session matches the filter.', width) : emptyHint(width);
    const body = fill([header(snapshot), [], ...(state.mode === 'help' ? helpLines() : nothing)], height - 1);
    return { lines: [...body, footer(state, width)], targets: [], scroll: previousScroll };
  }

  const [prompt, ...later] = (selected.status === 'permission' && state.showsDetail && detail.prompts) || [];
  const asked =
    prompt && height >= MIN_HEIGHT_FOR_PROMPT
      ? promptPane(prompt, readingOf(prompt, state.reading), later.length, width, height - LINES_BESIDE_PROMPT)
      : undefined;
  const usualHeight = detailHeight(state, height);
  const paneHeight = Math.max(usualHeight, asked?.lines.length ?? 0);
  const pane =
    asked?.lines ?? (paneHeight > 0 ? detailView(selected, detail, { ...viewport, height: paneHeight }) : []);
  // The header, the footer, and a line above and below for what is out of view.
  const room = Math.max(1, height - paneHeight - 4);
  const whole = sessions.length <= room && entriesOf(sessions, viewport, state.selectedIndex, false);
  const entries = whole && whole.length <= room ? whole : entriesOf(sessions, viewport, state.selectedIndex, true);
  const scroll = scrollFor(entries, state.selectedIndex, room, previousScroll);
  const visible = entries.slice(scroll, scroll + room);
  const lines = [
    header(snapshot),
    outOfView('↑', entries.slice(0, scroll), sessions),
    ...fill(
      visible.map((entry) => entry.draw()),
      room,
    ),
    outOfView('↓', entries.slice(scroll + room), sessions),
    ...fill(pane, paneHeight),
    footer(state, width),
  ];
  return {
    lines,
    targets: [undefined, undefined, ...visible.map(({ index }) => index)],
    scroll,
    asking: prompt && asked && { prompt, page: asked.page },
  };
}
