/** One line per session, in columns that give way as the terminal narrows. */
import { formatAge } from '../core/duration.ts';
import { withHost, workspaceOf } from '../core/label.ts';
import { abbreviateHome } from '../core/text.ts';
import type { WireSession } from '../protocol/snapshot.ts';
import { clip, type Line, pad, span, widthOf } from './line.ts';
import { contextOf, nameOf, noteOf, statusOf } from './status.ts';

export interface Viewport {
  readonly width: number;
  readonly height: number;
  readonly now: number;
  readonly home: string;
}

const GAP = '  ';
const STATUS_WIDTH = '● permission'.length;
const AGE_WIDTH = ' 23h59m'.length;
const LEFT_WIDTH = '❯ * '.length + STATUS_WIDTH + AGE_WIDTH;

/** In the order drawn. Room goes to the lowest `rank` first, a `least` for each and then the rest. */
const COLUMNS = [
  { name: 'name', rank: 0, least: 18, most: 40 },
  { name: 'folder', rank: 1, least: 14, most: 200 },
  { name: 'agent', rank: 5, least: 12, most: 12 },
  { name: 'pid', rank: 6, least: 12, most: 12 },
  { name: 'workspace', rank: 3, least: 10, most: 16 },
  { name: 'context', rank: 4, least: 9, most: 9 },
  { name: 'note', rank: 2, least: 12, most: 32 },
] as const;

type Cells = Record<(typeof COLUMNS)[number]['name'], string>;

function cellsOf(session: WireSession, { now, home }: Viewport, namesAgent: boolean): Cells {
  const context = contextOf(session);
  return {
    name: withHost(session, nameOf(session)),
    folder: session.remote ? session.cwd : abbreviateHome(session.cwd, home),
    agent: namesAgent ? (session.agent ?? '') : '',
    pid: `pid ${session.pid}`,
    workspace: workspaceOf(session) && `ws ${workspaceOf(session)}`,
    context: context && `ctx ${context}`,
    note: [session.headless && 'headless', session.unseen && 'unseen', noteOf(session, now)].filter(Boolean).join(' '),
  };
}

function fitColumns(rows: readonly Cells[], width: number): Map<keyof Cells, number> {
  const columns = COLUMNS.toSorted((a, b) => a.rank - b.rank).map((column) => {
    const widest = Math.max(0, ...rows.map((cells) => widthOf(cells[column.name])));
    return { ...column, least: Math.min(widest, column.least), most: Math.min(widest, column.most) };
  });
  const widths = new Map<keyof Cells, number>();
  let room = width - LEFT_WIDTH;
  for (const { name, least } of columns) {
    const given = name === 'name' ? Math.min(least, room - GAP.length) : least;
    if (given <= 0 || given + GAP.length > room) continue;
    widths.set(name, given);
    room -= given + GAP.length;
  }
  for (const { name, most } of columns.toSorted((a, b) => a.most - a.least - (b.most - b.least))) {
    const given = widths.get(name);
    if (given === undefined) continue;
    const extra = Math.min(most - given, room);
    widths.set(name, given + extra);
    room -= extra;
  }
  return widths;
}

/** Returns what draws one of these sessions, lined up with the rest. */
export function rowDrawer(
  sessions: readonly WireSession[],
  viewport: Viewport,
): (session: WireSession, isSelected: boolean) => Line {
  const namesAgent = new Set(sessions.map(({ agent }) => agent)).size > 1;
  const widths = fitColumns(
    sessions.map((session) => cellsOf(session, viewport, namesAgent)),
    viewport.width,
  );
  return (session, isSelected) => {
    const { status_since: since, suspended, focused } = session;
    const { text, style } = statusOf(session);
    const cells = cellsOf(session, viewport, namesAgent);
    const styles = {
      name: isSelected ? 'accent' : 'bold',
      folder: undefined,
      note: style === 'alarm' ? 'red' : undefined,
    } as const;
    return [
      span(isSelected ? '❯ ' : '  ', 'accent'),
      span(focused ? '* ' : '  '),
      span(pad(text, STATUS_WIDTH), style),
      span(pad(since && !suspended ? formatAge(viewport.now - Date.parse(since)) : '', AGE_WIDTH, 'right'), 'dim'),
      ...COLUMNS.flatMap(({ name }) => {
        const width = widths.get(name);
        if (!width) return [];
        const cell = pad(clip(cells[name], width, name === 'folder' ? 'start' : 'end'), width);
        return [span(GAP + cell, name in styles ? styles[name as keyof typeof styles] : 'dim')];
      }),
    ];
  };
}
