/** The timeline for a terminal. Each look has its own glyph, so that it reads without colour. */
import { counted } from '../../core/text.ts';
import { sumOf } from '../../history/timeline/figures.ts';
import type { Span } from '../../history/timeline/spans.ts';
import type { Timeline } from '../../history/timeline/timeline.ts';
import { clip, type Line, type Palette, pad, paint, type Style, span, widthOf, wrap } from '../../tui/line.ts';
import { ticksOf } from './axis.ts';
import {
  caveatsOf,
  LANE_HEADINGS,
  LOOKS,
  type Look,
  laneCells,
  NO_PROJECT,
  type Stretch,
  sectionsOf,
  stretchesOf,
  taskOf,
  WAIT_HEADINGS,
  waitCells,
} from './wording.ts';

export interface Layout {
  /** Nothing when the output is not a terminal. */
  readonly columns?: number;
  readonly barWidth?: number;
  readonly palette: Palette;
}

const PIPED_BAR_WIDTH = 48;
const MIN_BAR_WIDTH = 20;
const MAX_TITLE_WIDTH = 32;
const TICK_WIDTH = 9;
const GAP = '  ';

const GLYPHS: Record<Look, [string, Style]> = {
  working: ['▇', 'green'],
  delegating: ['▄', 'green'],
  permission: ['!', 'alarm'],
  error: ['x', 'alarm'],
  idle: ['─', 'amber'],
  limited: ['~', 'dim'],
  suspended: ['z', 'dim'],
  unknown: ['·', 'dim'],
  suspect: ['?', 'dim'],
};

/** The look that fills most of a cell. A wait is what the reader looks for, so a quarter is enough for that. */
function lookOf(shares: ReadonlyMap<Look, number> = new Map()): Look | undefined {
  const ranked = [...shares].sort((a, b) => b[1] - a[1]);
  const filled = sumOf(ranked, ([, share]) => share);
  return (shares.get('permission') ?? -1) >= filled / 4 ? 'permission' : ranked[0]?.[0];
}

function cellsOf(stretches: readonly Stretch[], extent: Span, width: number): (Look | undefined)[] {
  const scale = width / Math.max(1, extent.end - extent.start);
  const shares = new Map<number, Map<Look, number>>();
  for (const { look, start, end } of stretches) {
    const [from, to] = [(start - extent.start) * scale, (end - extent.start) * scale];
    for (let cell = Math.floor(from); cell < to; cell++) {
      const share = Math.min(to, cell + 1) - Math.max(from, cell);
      const looks = shares.get(cell) ?? new Map<Look, number>();
      if (share > 1e-9) shares.set(cell, looks.set(look, (looks.get(look) ?? 0) + share));
    }
  }
  return Array.from({ length: width }, (_, cell) => lookOf(shares.get(cell)));
}

function barOf(cells: readonly (Look | undefined)[]): Line {
  const starts = [...cells.keys()].filter((index) => index === 0 || cells[index] !== cells[index - 1]);
  return starts.map((start, index) => {
    const look = cells[start];
    const [glyph, style] = look ? GLYPHS[look] : [' '];
    return span(glyph.repeat((starts[index + 1] ?? cells.length) - start), style);
  });
}

function axisOf(extent: Span, width: number): string {
  let axis = '';
  for (const { at, label } of ticksOf(extent, Math.floor(width / TICK_WIDTH))) {
    const column = Math.floor(((at - extent.start) / Math.max(1, extent.end - extent.start)) * width);
    if (column >= axis.length && column + label.length < width) axis = `${axis.padEnd(column)}╷${label} `;
  }
  return axis.trimEnd().padEnd(width);
}

function widest(texts: readonly string[]): number {
  return texts.reduce((most, text) => Math.max(most, widthOf(text)), 0);
}

/** Right-aligned under their headings, which come first. A column with nothing in it is left out. */
function columnsOf(headings: readonly string[], rows: readonly string[][]): string[] {
  const widths = headings.map((heading, column) => {
    const width = widest(rows.map((row) => row[column] ?? ''));
    return width && Math.max(width, heading.length);
  });
  return [headings, ...rows].map((row) =>
    row.map((cell, column) => (widths[column] ? GAP + pad(cell, widths[column], 'right') : '')).join(''),
  );
}

function laneLines({ lanes, extent }: Timeline, { columns, barWidth }: Layout): Line[] {
  const titles = lanes.map((lane) => [lane.track.project, taskOf(lane)].filter(Boolean).join(' '));
  const titleWidth = Math.min(widest(titles), MAX_TITLE_WIDTH, Math.ceil((columns ?? Number.POSITIVE_INFINITY) / 4));
  const allFigures = columnsOf(LANE_HEADINGS, lanes.map(laneCells));
  const room = columns && columns - titleWidth - GAP.length;
  const figures = room && room - widest(allFigures) < (barWidth ?? MIN_BAR_WIDTH) ? [] : allFigures;
  const width = barWidth ?? (room ? Math.max(1, room - widest(figures)) : PIPED_BAR_WIDTH);
  const bars = lanes.map((lane) => cellsOf(stretchesOf(lane), extent, width));
  const legend = (Object.keys(LOOKS) as Look[])
    .filter((look) => bars.some((cells) => cells.includes(look)))
    .map((look) => [span(...GLYPHS[look]), span(` ${LOOKS[look]}${GAP}`, 'dim')]);
  const isNarrow =
    columns !== undefined && widthOf(legend.flatMap((entry) => entry.map(({ text }) => text)).join('')) > columns;
  return [
    [span(''.padEnd(titleWidth) + GAP + axisOf(extent, width) + (figures[0] ?? ''), 'dim')],
    ...bars.map((cells, index) => [
      span(pad(clip(titles[index] ?? '', titleWidth), titleWidth) + GAP),
      ...barOf(cells),
      span(figures[index + 1] ?? ''),
    ]),
    [],
    ...(isNarrow ? legend : [legend.flat()]),
  ];
}

function waitLines({ waits }: Timeline): Line[] {
  if (waits.length === 0) return [];
  const title = 'Waiting for you';
  const names = waits.map(({ project = NO_PROJECT }) => GAP + clip(project, MAX_TITLE_WIDTH));
  const width = widest([title, ...names]);
  const [headings = '', ...rows] = columnsOf(WAIT_HEADINGS, waits.map(waitCells));
  return [
    [],
    [span(pad(title, width), 'bold'), span(headings, 'dim')],
    ...rows.map((row, index) => [span(pad(names[index] ?? '', width) + row)]),
  ];
}

function sectionLines(timeline: Timeline, columns: number): Line[] {
  const sections = sectionsOf(timeline);
  const all = sections.flatMap(({ facts }) => facts);
  const [labelWidth, valueWidth] = [widest(all.map(({ label }) => label)), widest(all.map(({ value }) => value))];
  const indent = labelWidth + valueWidth + 3 * GAP.length;
  return sections.flatMap(({ title, facts }) => [
    [],
    [span(title, 'bold')],
    ...facts.flatMap(({ label, value, note }) =>
      wrap(note, Math.max(MIN_BAR_WIDTH, columns - indent)).map((part, index) => [
        span(pad(index > 0 ? '' : GAP + pad(label, labelWidth) + GAP + pad(value, valueWidth, 'right'), indent)),
        span(part, 'dim'),
      ]),
    ),
  ]);
}

/** `hint` says why there may be nothing to show. */
export function timelineText(timeline: Timeline, layout: Layout, hint = ''): string {
  const { window, lanes, plan } = timeline;
  const columns = layout.columns ?? Number.POSITIVE_INFINITY;
  const prose = (text: string, style?: Style) => wrap(text, columns).map((line) => [span(line, style)]);
  const heading = [span(window.label, 'bold'), span(` · ${counted(lanes.length, 'session')}`)];
  const caveats = caveatsOf(timeline).flatMap((caveat) => prose(caveat, 'amber'));
  const lines = [
    ...(lanes.length > 0
      ? [heading, [], ...laneLines(timeline, layout), ...waitLines(timeline)]
      : prose(`No sessions are recorded for ${window.label}.${hint}`)),
    ...(lanes.length > 0 || plan ? sectionLines(timeline, columns) : []),
    ...(caveats.length > 0 ? [[], ...caveats] : []),
  ];
  // A width that was asked for is given, even where the terminal must wrap it.
  const limit = layout.barWidth ? Number.POSITIVE_INFINITY : columns;
  return `${lines.map((line) => paint(line, limit, layout.palette)).join('\n')}\n`;
}
