/** Another host's clock may be wrong, and the ages shown here are counted on this one's. */

/** Less is taken for the link's delay. */
const TOLERANCE_MS = 5000;
/** Not `resets_at`, which comes from a provider's clock. */
const HOST_TIMES = /^(since|status_since|fresh_until|(started|updated|completed|observed)_at)$/;

/** How far this clock is ahead of the sender's. It moves only by more than the tolerance, so that dates hold still. */
export function skewAfter(knownMs: number, measuredMs: number): number {
  if (!(Math.abs(measuredMs - knownMs) > TOLERANCE_MS)) return knownMs;
  return Math.abs(measuredMs) > TOLERANCE_MS ? measuredMs : 0;
}

/** The row by this machine's clock, except for its own start, which is its identity. */
export function redated<Row extends { readonly started_at: string }>(row: Row, skewMs: number): Row {
  if (skewMs === 0) return row;
  const move = (key: string, value: unknown) =>
    typeof value === 'string' && HOST_TIMES.test(key) ? new Date(Date.parse(value) + skewMs).toJSON() : value;
  return { ...JSON.parse(JSON.stringify(row, move)), started_at: row.started_at };
}
