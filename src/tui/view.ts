/** The list, as a pure function of a snapshot. */
import { formatAge } from '../core/duration.ts';
import { abbreviateHome } from '../core/text.ts';
import type { Snapshot, WireSession } from '../protocol/snapshot.ts';
import { childRows } from './child-rows.ts';
import { clip, type Line, pad, span, widthOf } from './line.ts';
import { needsUser, noteOf, statusOf } from './status.ts';

export interface Viewport {
  readonly width: number;
  readonly height: number;
  readonly now: number;
  readonly home: string;
}

const GAP = '  ';
const MAX_NAME_WIDTH = 40;
const MAX_NOTE_WIDTH = 28;
const MIN_FOLDER_WIDTH = 12;
const MIN_WIDTH_FOR_DETAILS = 72;

const EMPTY_HINT: Line[] = [
  [span('  No agent sessions yet.')],
  [],
  [span('  Run '), span('claude', 'bold'), span(', or another agent, in any other terminal and it appears here.')],
  [span('  No agent installed? In the checkout, try ', 'dim'), span('npm run demo', 'bold')],
];

function header({ sessions, capabilities }: Snapshot): Line {
  const waiting = sessions.filter(needsUser).length;
  const tier = capabilities?.navigate ? `navigate · wm=${capabilities.wm} term=${capabilities.terminal}` : 'observe';
  return [
    span('switchboard', 'bold'),
    span(` · ${sessions.length} session${sessions.length === 1 ? '' : 's'}`),
    ...(waiting > 0 ? [span(' · '), span(`${waiting} waiting`, 'alarm')] : []),
    span(` · ${tier}`, 'dim'),
  ];
}

function cellsOf(session: WireSession, { now, home }: Viewport) {
  const { status_since: since, suspended, headless } = session;
  const { text: status, style } = statusOf(session);
  return {
    mark: session.focused ? '*' : ' ',
    status,
    style,
    age: since && !suspended ? formatAge(now - Date.parse(since)) : '',
    name: session.resolved_name ?? session.agent ?? '',
    folder: abbreviateHome(session.cwd, home),
    details: [`pid ${session.pid}`, headless && 'headless', clip(noteOf(session, now), MAX_NOTE_WIDTH)]
      .filter(Boolean)
      .join(GAP),
  };
}

function rows(sessions: readonly WireSession[], viewport: Viewport): Line[] {
  const cells = sessions.map((session) => cellsOf(session, viewport));
  const widest = (column: 'name' | 'folder' | 'details') => Math.max(0, ...cells.map((row) => widthOf(row[column])));
  const statusWidth = '● permission'.length;
  const ageWidth = '23h59m'.length;
  const detailsWidth = viewport.width >= MIN_WIDTH_FOR_DETAILS ? GAP.length + widest('details') : 0;
  const room = viewport.width - 4 - statusWidth - ageWidth - 2 * GAP.length - detailsWidth;
  const folderShare = Math.min(widest('folder'), Math.max(MIN_FOLDER_WIDTH, Math.floor(room / 2)));
  const nameWidth = Math.min(widest('name'), MAX_NAME_WIDTH, Math.max(room - folderShare, Math.floor(room / 2)));
  const folderWidth = Math.min(widest('folder'), room - nameWidth);
  return cells.map((row) => [
    span(`  ${row.mark} `),
    span(pad(row.status, statusWidth), row.style),
    span(pad(row.age, ageWidth, 'right'), 'dim'),
    span(GAP + pad(clip(row.name, nameWidth), nameWidth), row.style === 'dim' ? undefined : 'bold'),
    span(GAP + pad(clip(row.folder, folderWidth, 'start'), folderWidth)),
    span(detailsWidth > 0 ? GAP + row.details : '', 'dim'),
  ]);
}

/** When not all fit, the ones that wait are the last to be left out. */
function mostUrgent(sessions: readonly WireSession[], count: number): WireSession[] {
  const ranked = sessions.toSorted((a, b) => Number(needsUser(b)) - Number(needsUser(a)));
  const kept = new Set(ranked.slice(0, Math.max(0, count)));
  return sessions.filter((session) => kept.has(session));
}

export function listView(snapshot: Snapshot, viewport: Viewport): Line[] {
  const { sessions } = snapshot;
  const top = [header(snapshot), []];
  if (sessions.length === 0) return [...top, ...EMPTY_HINT];
  const room = viewport.height - top.length;
  const roots = rows(sessions, viewport);
  // Every child if there is room, else the blocked ones, else none.
  for (const onlyWaiting of [false, true]) {
    const lines = sessions.flatMap((session, index) => [
      roots[index] ?? [],
      ...childRows(session, viewport.width, viewport.now, onlyWaiting),
    ]);
    if (lines.length <= room) return [...top, ...lines];
  }
  if (sessions.length <= room) return [...top, ...roots];
  const shown = mostUrgent(sessions, room - 1);
  return [...top, ...rows(shown, viewport), [span(`    +${sessions.length - shown.length} more`, 'dim')]];
}

export function disconnectedView(reason: string): Line[] {
  return [
    [span('switchboard', 'bold'), span(' · '), span('waiting for the daemon', 'red')],
    [],
    ...reason.split('; ').map((sentence) => [span(`  ${sentence}`, 'dim')]),
  ];
}
