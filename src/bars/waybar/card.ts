/** What the pointer brings up. */
import { withHost } from '../../core/label.ts';
import { abbreviateHome } from '../../core/text.ts';
import { clip } from '../../tui/line.ts';
import { COLOURS, colourOf, glyphOf } from './look.ts';
import { coloured, literal } from './pango.ts';
import type { Row, Scene } from './scene.ts';
import { childrenText, processText, statusText } from './wording.ts';

const MAX_NAME_COLUMNS = 60;
const MAX_STATUS_COLUMNS = 120;
const MAX_LISTED = 30;

function dim(text: string): string {
  return coloured(COLOURS.unknown, literal(text));
}

/** Measuring is the costly part of a card, and text this short fits even if all of it is wide. */
function bounded(text: string, columns: number, side?: 'start'): string {
  return text.length * 2 <= columns ? text : clip(text, columns, side);
}

function name(text: string): string {
  return literal(bounded(text, MAX_NAME_COLUMNS));
}

export function hoverCard({ session, project, task }: Row, { now, home }: Scene): string {
  const path = bounded(session.remote ? session.cwd : abbreviateHome(session.cwd, home), MAX_NAME_COLUMNS, 'start');
  const status = literal(bounded(statusText(session, now), MAX_STATUS_COLUMNS));
  const children = childrenText(session);
  return [
    // Small capitals leave real capitals at full height.
    `<span variant='smallcaps'>${name(project.toLowerCase())}</span>  ${dim(path)}`,
    `<b>${name(session.hostname ?? '')}</b>   ${coloured(colourOf(session), '●')} ${status}`,
    name(task),
    dim(processText(session, now)),
    children && dim(children),
  ]
    .filter(Boolean)
    .join('\n');
}

export function colouredGlyph({ session }: Row): string {
  return coloured(colourOf(session), glyphOf(session));
}

/** A line for each session, for a module that stands for several. */
export function hoverList(rows: readonly Row[], { now }: Scene): string {
  const lines = rows.slice(0, MAX_LISTED).map((row) => {
    const status = bounded(statusText(row.session, now), MAX_STATUS_COLUMNS);
    return `${colouredGlyph(row)} ${name(withHost(row.session, row.label))}  ${dim(status)}`;
  });
  return [...lines, ...(rows.length > MAX_LISTED ? [dim(`and ${rows.length - MAX_LISTED} more`)] : [])].join('\n');
}
