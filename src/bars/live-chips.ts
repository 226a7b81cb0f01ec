import { join, resolve } from 'node:path';
import { shellQuoted, shellWord } from '../core/shell.ts';
import { type Invocation, socketPathOf } from '../protocol/command-line.ts';
import { UsageError } from '../protocol/errors.ts';
import { DIST } from '../protocol/installation.ts';
import { Projects } from '../protocol/projects.ts';
import type { Snapshot } from '../protocol/snapshot.ts';
import { feed } from '../tui/feed.ts';
import { type Chip, type ChipRow, chipRow, DISCONNECTED, type Limits } from './chips.ts';

/** 0 is no limit. */
function limitOf({ values }: Invocation, name: string): number {
  const text = values[name] ?? '';
  if (!/^\d+$/.test(text)) throw new UsageError(`--${name} needs a whole number, not "${text}"`);
  return Number(text) || Number.POSITIVE_INFINITY;
}

export function limitsOf(invocation: Invocation): Limits {
  return { sessions: limitOf(invocation, 'max-sessions'), labelColumns: limitOf(invocation, 'max-label') };
}

/** The shell command for a click, or nothing for a session that no jump reaches. */
export type ClickCommand = (chip: Chip) => string | undefined;

export function clickCommandOf({ values: { ctl, socket } }: Invocation): ClickCommand {
  // A bar's PATH often lacks npm's folder.
  const program = shellQuoted(ctl ?? join(DIST, 'switchboard-ctl'));
  const flags = socket ? ` --socket ${shellWord(resolve(socket))}` : '';
  return ({ session, selector }) => (session.navigable ? `${program}${flags} focus ${shellWord(selector)}` : undefined);
}

/** Draws now and whenever the daemon's state or a project's name changes. Never returns. */
export async function followChips(invocation: Invocation, limits: Limits, draw: (row: ChipRow) => void): Promise<void> {
  let state: Snapshot | string | undefined;
  const redraw = () => {
    if (typeof state === 'string') draw(DISCONNECTED);
    else if (state) draw(chipRow(state.sessions, (session) => projects.describe(session).label, limits));
  };
  const projects = new Projects(redraw);
  for await (state of feed(socketPathOf(invocation), false)) redraw();
}
