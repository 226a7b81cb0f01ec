/** Where the person was: at the machine or away, and in which session. */
import { type LoggedEvent, textOf } from '../log/line.ts';
import { countOf } from '../usage/tokens.ts';
import { clip, merge, type Span, spansOfEdges } from './spans.ts';
import { OPEN, type Track } from './track.ts';

/** The idle daemon that reported `active` may have died since. */
const ACTIVE_LAPSES_MS = 2 * 3_600_000;

export interface Activity extends Span {
  readonly state: 'idle' | 'active';
}

export class Presence {
  readonly #edges: Omit<Activity, 'end'>[] = [];
  /** By session id, or by pid for a session that has none yet. */
  readonly #focus = new Map<string | number, (Span & { readonly pid: number })[]>();
  #focused: { start: number; end: number; pid: number } | undefined;

  takeActivity({ at, keys: { to } }: LoggedEvent): void {
    if (to === 'idle' || to === 'active') this.#edges.push({ state: to, start: at });
  }

  takeFocus({ at, keys }: LoggedEvent): void {
    if (this.#focused) this.#focused.end = at;
    const pid = countOf(keys.pid);
    const key = textOf(keys.session_id) ?? pid;
    this.#focused = { start: at, end: OPEN, pid };
    const spans = this.#focus.get(key) ?? [];
    spans.push(this.#focused);
    if (key) this.#focus.set(key, spans);
  }

  /** Two processes may share a conversation, and only one of them has the focus. */
  focusOn({ id, pid, pids }: Track, extent: Span): Span[] {
    const spans = [id ?? '', pid].flatMap((key) => clip(this.#focus.get(key) ?? [], extent));
    return merge(
      spans.filter((span) => !span.pid || pids.includes(span.pid)).map(({ start, end }) => ({ start, end })),
    );
  }

  /** Nothing is known before the first report, or after one has lapsed. */
  activityIn(extent: Span): Activity[] {
    const spans = spansOfEdges(this.#edges, OPEN).map((span) =>
      span.state === 'active' ? { ...span, end: Math.min(span.end, span.start + ACTIVE_LAPSES_MS) } : span,
    );
    return clip(spans, extent);
  }
}
