/** Where `cycle` and `attention` go next. Both walk the list's own order, and wrap. */
import type { Status } from './session.ts';

export interface RingRow {
  readonly status: Status;
  readonly focused: boolean;
  readonly navigable?: boolean;
  readonly suspended?: boolean;
  readonly unseen?: boolean;
}

export type Direction = 'next' | 'prev';

/** Most urgent first. A status in none of them waits for nobody. */
const TIERS: readonly (readonly Status[])[] = [['permission', 'error'], ['idle'], ['working', 'delegating']];

/** The navigable rows from just after `from`, which comes last. Without it, from after the first focused row. */
function walk<Row extends RingRow>(rows: readonly Row[], direction: Direction, from?: Row): Row[] {
  const navigable = rows.filter((row) => row.navigable);
  const start = from?.navigable ? from : navigable.find((row) => row.focused);
  const ordered = direction === 'next' ? navigable : navigable.toReversed();
  const after = start ? ordered.indexOf(start) + 1 : 0;
  return [...ordered.slice(after), ...ordered.slice(0, after)];
}

export function cycleTarget<Row extends RingRow>(
  rows: readonly Row[],
  direction: Direction,
  from?: Row,
): Row | undefined {
  return walk(rows, direction, from)[0];
}

/** The ring is the most urgent tier that has a member, and then the tier below it. */
export function attentionTarget<Row extends RingRow>(rows: readonly Row[], from?: Row): Row | undefined {
  const awake = walk(rows, 'next', from).filter((row) => !row.suspended);
  const isNews = (row: Row) => Number(row.status === 'idle' && row.unseen === true);
  const tiers = TIERS.map((statuses) =>
    awake.filter((row) => statuses.includes(row.status)).sort((a, b) => isNews(b) - isNews(a)),
  );
  const top = tiers.findIndex((tier) => tier.length > 0);
  return [...(tiers[top] ?? []), ...(tiers[top + 1] ?? [])].find((row) => !row.focused);
}
