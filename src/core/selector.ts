/** The ways to name a session on a command line. */

export interface Identity {
  readonly hostname?: string;
  readonly pid: number;
  readonly started_at: string;
}

/** Names one session for ever, whatever happens to the list or to its pid. */
export function selectorOf({ hostname, pid, started_at }: Identity): string {
  return `host:${hostname}:pid:${pid}:started:${started_at}`;
}

/** One instant has many spellings, and a Date alone would drop the digits past the millisecond. */
export function isSameInstant(time: string, other: string): boolean {
  const finer = (text: string) => /\.\d{3}(\d*?)0*(?:Z|[+-]\d\d:\d\d)$/.exec(text)?.[1] ?? '';
  return Date.parse(time) === Date.parse(other) && finer(time) === finer(other);
}

function byPid<Row extends Identity>(rows: readonly Row[], pid: string): Row | undefined {
  const matches = rows.filter((row) => row.pid === Number(pid));
  if (matches.length <= 1) return matches[0];
  const hosts = matches.map((row) => row.hostname).join(', ');
  throw new Error(`PID ${pid} is on several hosts (${hosts}); use host:HOST:pid:${pid}`);
}

/** Throws unless exactly one row is meant. */
export function select<Row extends Identity & { readonly focused: boolean }>(
  rows: readonly Row[],
  selector: string,
): Row {
  const [first] = rows;
  if (!first) throw new Error('no sessions');
  if (selector === '' || selector === 'active') return rows.find((row) => row.focused) ?? first;

  const [, kind, number] = /^(?:(pid|idx):)?(\d+)$/.exec(selector) ?? [];
  const [, host, pid, started] =
    /^host:([^:]+):pid:(\d+)(?::started:(.+))?$/.exec(selector) ?? /^([^:]+):(\d+)$/.exec(selector) ?? [];
  const isMeant = (row: Row) =>
    row.hostname === host?.toLowerCase() &&
    row.pid === Number(pid) &&
    (!started || isSameInstant(row.started_at, started));
  const found =
    number === undefined
      ? rows.find(isMeant)
      : ((kind === 'idx' ? undefined : byPid(rows, number)) ?? (kind === 'pid' ? undefined : rows[Number(number)]));
  if (!found) throw new Error(`no ${selector.startsWith('pid:') ? 'PID' : 'session'} matches "${selector}"`);
  return found;
}
