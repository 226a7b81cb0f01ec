/** The timeline as one page, with no script and nothing to fetch. */
import { counted, printable } from '../../core/text.ts';
import type { FullNames } from '../../history/timeline/project-names.ts';
import { merge, type Span } from '../../history/timeline/spans.ts';
import type { BilledLane, Timeline } from '../../history/timeline/timeline.ts';
import { clockOf, dateOf, ticksOf } from './axis.ts';
import { PAGE_STYLE } from './page-style.ts';
import {
  caveatsOf,
  formatLength,
  LANE_HEADINGS,
  LOOKS,
  type Look,
  laneCells,
  NO_PROJECT,
  type Section,
  sectionsOf,
  stretchesOf,
  taskOf,
  WAIT_HEADINGS,
  waitCells,
} from './wording.ts';

const MAX_TICKS = 10;
/** A bar is drawn this many units wide, and then stretched to its cell. */
const UNITS = 10_000;
/** Anything narrower cannot be pointed at, and gets no tooltip. */
const MIN_TIP_UNITS = 30;

type Row = readonly [top: number, height: number];
const FOCUS_ROW: Row = [2, 3];
const STATUS_ROW: Row = [7, 16];
/** Taller and thinner, so that they differ by more than their colour. */
const BLOCKED_ROW: Row = [5, 20];
const IDLE_ROW: Row = [12, 6];
const SUBAGENT_ROW: Row = [25, 3];

function escaped(text: string): string {
  return printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function tags(name: string, texts: readonly string[]): string {
  return texts.map((text) => `<${name}>${escaped(text)}</${name}>`).join('');
}

/** Not a style attribute, which the hub's web page forbids. */
function block(colour: string, percent: string): string {
  return `<rect width="${percent}%" height="100%" rx="2" fill="var(--${colour})"/>`;
}

/** Draws spans against one axis. */
class Chart {
  readonly #extent: Span;
  readonly #ticks: { readonly x: string; readonly label: string }[];

  constructor(extent: Span) {
    this.#extent = extent;
    this.#ticks = ticksOf(extent, MAX_TICKS).map(({ at, label }) => ({ x: `${this.#x(at) / 100}%`, label }));
  }

  axis(): string {
    return `<svg>${this.#ticks.map(({ x, label }) => `<text x="${x}" y="13">${label}</text>`).join('')}</svg>`;
  }

  bar(description: string, shapes: readonly string[]): string {
    const grid = this.#ticks.map(({ x }) => `<line x1="${x}" x2="${x}" y2="30"/>`).join('');
    const drawing = `<svg viewBox="0 0 ${UNITS} 30" preserveAspectRatio="none">${shapes.join('')}</svg>`;
    return `<svg role="img" aria-label="${escaped(description)}">${grid}${drawing}</svg>`;
  }

  fill(colour: Look | 'focus', spans: readonly Span[], [top, height]: Row): string {
    const boxes = spans.map(
      ({ start, end }) => `M${this.#x(start)} ${top}H${this.#x(end)}v${height}H${this.#x(start)}z`,
    );
    return spans.length > 0 ? `<path fill="var(--${colour})" d="${boxes.join('')}"/>` : '';
  }

  box(kind: 'tip' | 'subagent', what: string, { start, end }: Span, [top, height]: Row): string {
    const width = Math.round(this.#x(end) - this.#x(start));
    if (width < (kind === 'tip' ? MIN_TIP_UNITS : 1)) return '';
    const tip = `${what}: ${formatLength(end - start)} from ${dateOf(start)} ${clockOf(start)}`;
    return `<rect class="${kind}" x="${this.#x(start)}" y="${top}" width="${width}" height="${height}">${tags('title', [tip])}</rect>`;
  }

  #x(at: number): number {
    const { start, end } = this.#extent;
    return Math.round(((Math.min(Math.max(at, start), end) - start) / Math.max(1, end - start)) * UNITS * 10) / 10;
  }
}

function row(title: string, subtitle: string, picture: string, cells: readonly string[]): string {
  const heading = `<th scope="row" title="${escaped(`${title} ${subtitle}`)}">${escaped(title)} ${tags('span', [subtitle])}</th>`;
  return `<tr>${heading}<td class="wide">${picture}</td>${tags('td', cells)}</tr>\n`;
}

function table(picture: string, headings: readonly string[], rows: readonly string[]): string {
  return `<table><thead><tr><td></td><td class="wide">${picture}</td>${tags('th', headings)}</tr></thead>
<tbody>\n${rows.join('')}</tbody></table>`;
}

function laneRow(lane: BilledLane, chart: Chart, fullNameOf: FullNames, seen: Set<Look>): string {
  const stretches = stretchesOf(lane);
  const looks = [...new Set(stretches.map(({ look }) => look))];
  for (const look of looks) seen.add(look);
  const shapes = [
    chart.fill('focus', lane.focus, FOCUS_ROW),
    ...looks.map((look) =>
      chart.fill(
        look,
        stretches.filter((stretch) => stretch.look === look),
        look === 'permission' ? BLOCKED_ROW : look === 'idle' ? IDLE_ROW : STATUS_ROW,
      ),
    ),
    ...stretches.map((stretch) => chart.box('tip', LOOKS[stretch.look], stretch, STATUS_ROW)),
    ...lane.subagents
      .filter(({ suspect }) => !suspect)
      .map((span) => chart.box('subagent', span.description ?? span.agent_type ?? 'subagent', span, SUBAGENT_ROW)),
  ];
  const bar = chart.bar(`${dateOf(lane.start)} ${clockOf(lane.start)} to ${clockOf(lane.end)}`, shapes);
  return row(fullNameOf(lane.track) ?? lane.track.project ?? '', taskOf(lane), bar, laneCells(lane));
}

function lanesSection({ lanes, extent, activity }: Timeline, fullNameOf: FullNames): string {
  const chart = new Chart(extent);
  const seen = new Set<Look>();
  const rows = lanes.map((lane) => laneRow(lane, chart, fullNameOf, seen));
  const present = merge(activity.filter(({ state }) => state === 'active'));
  if (present.length > 0) {
    rows.push(row('You', 'active', chart.bar('when you were active', [chart.fill('focus', present, [11, 8])]), []));
  }
  const key = (colour: string, text: string, kind = '') =>
    `<li><svg class="${kind}" aria-hidden="true">${block(colour, '100')}</svg>${text}</li>`;
  const legend = [
    ...Object.entries(LOOKS).map(([look, text]) => (seen.has(look as Look) ? key(look, text) : '')),
    lanes.some(({ subagents }) => subagents.length > 0) ? key('delegating', 'a subagent', 'thin') : '',
    lanes.some(({ focus }) => focus.length > 0) ? key('focus', 'in focus', 'thin') : '',
  ];
  return `<section><h2>Sessions</h2>${table(chart.axis(), LANE_HEADINGS, rows)}<ul class="legend">${legend.join('')}</ul></section>`;
}

function waitsSection({ waits, lanes }: Timeline, fullNameOf: FullNames): string {
  const [most] = waits;
  if (!most) return '';
  const rows = waits.map((wait) => {
    const track = lanes.find((lane) => lane.track.project === wait.project)?.track;
    const name = wait.project && track ? (fullNameOf(track) ?? wait.project) : NO_PROJECT;
    const share = ((100 * wait.blocked) / Math.max(1, most.blocked)).toFixed(1);
    return row(name, '', `<svg class="meter" aria-hidden="true">${block('permission', share)}</svg>`, waitCells(wait));
  });
  return `<section><h2>Waiting for you</h2>${table('', WAIT_HEADINGS, rows)}
<p class="note">Blocked is time on an approval or a question. Between turns is idle time that ended in more work.</p></section>`;
}

function card({ title, facts }: Section): string {
  const entries = facts.map(
    ({ label, value, note }) =>
      `${tags('dt', [label])}<dd class="value">${escaped(value)}</dd><dd class="note">${escaped(note.replaceAll('`', ''))}</dd>`,
  );
  return `<section>${tags('h2', [title])}<dl>${entries.join('')}</dl></section>`;
}

/** The hub's web page shows the `main` element, which a timeline with no session does not have. */
export function timelinePage(timeline: Timeline, fullNameOf: FullNames): string {
  const { window, lanes } = timeline;
  const caveats = caveatsOf(timeline).map((caveat) => `<p class="note">${escaped(caveat)}</p>`);
  const content = `${lanes.length > 0 ? lanesSection(timeline, fullNameOf) : '<section>No sessions are recorded.</section>'}
<div class="cards">${sectionsOf(timeline).map(card).join('\n')}</div>
${waitsSection(timeline, fullNameOf)}
${caveats.join('\n')}`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Switchboard timeline, ${window.label}</title>
<style>${PAGE_STYLE}</style>
</head>
<body>
<h1>${window.label} <small>${counted(lanes.length, 'session')}</small></h1>
${lanes.length > 0 ? `<main>${content}</main>` : content}
</body>
</html>
`;
}
