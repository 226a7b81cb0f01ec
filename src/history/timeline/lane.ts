/** A track as one window shows it. */
import type { Thread } from './child-threads.ts';
import type { Presence } from './presence.ts';
import { clip, cut, merge, type Span, spansOfEdges, subtract } from './spans.ts';
import { type Interval, OPEN, type Spawn, type Track } from './track.ts';
import { holds } from './window.ts';

/** A subagent with no stop for this long has more likely lost its line than run on. */
const UNPAIRED_LIMIT_MS = 2 * 3_600_000;

export interface Scope {
  readonly window: Span;
  readonly now: number;
  /** The silence after which a lane with no end is doubted. 0 doubts nothing. */
  readonly suspectCapMs: number;
}

export type Doubted<Item> = Item & { readonly suspect?: true };

export interface LaneThread extends Omit<Thread, 'activity' | 'attention'> {
  readonly depth: number;
  readonly activity: readonly Doubted<Span>[];
  readonly attention: readonly Doubted<Span & { readonly reason?: string }>[];
}

export interface Lane extends Span {
  readonly track: Track;
  /** From here on it is drawn but not counted. */
  readonly suspectSince: number | undefined;
  readonly trusted: Span;
  readonly intervals: readonly Interval[];
  readonly suspensions: readonly Span[];
  readonly subagents: readonly Doubted<Spawn>[];
  /** The subagents' spans as they count, parallel ones each by itself. */
  readonly subagentWork: readonly Span[];
  /** From the end of a turn to the start of the next. */
  readonly rests: readonly Span[];
  readonly labels: readonly (Span & { readonly label: string })[];
  readonly focus: readonly Span[];
  readonly threads: readonly LaneThread[];
}

export function isWork(status: string | undefined): boolean {
  return status === 'working' || status === 'delegating' || status === 'dormant';
}

function isGhost(track: Track, { now, suspectCapMs }: Scope): boolean {
  // A pid that is reused days later is no proof that its last holder worked or waited until then.
  const status = track.intervals.at(-1)?.status;
  const lacksEnd = track.end === OPEN || (track.isDisplaced && (isWork(status) || status === 'permission'));
  return suspectCapMs > 0 && lacksEnd && Math.min(now, track.end) - track.lastSeen >= suspectCapMs;
}

/** A main thread that works while its own subagent does is only waiting for it. */
function markDormant(intervals: readonly Interval[], subagentWork: readonly Span[]): Interval[] {
  const cover = merge(subagentWork);
  const marked: Interval[] = [];
  for (const interval of intervals) {
    const { status, subagents } = interval;
    if (status !== 'working') marked.push(interval);
    else {
      cut(interval, cover, ({ start, end }, isCovered) =>
        marked.push({ status: isCovered ? 'dormant' : status, start, end, subagents }),
      );
    }
  }
  return marked;
}

/** Idle time before the first turn or after the last is left out: nothing shows that more work was wanted. */
function restsOf(intervals: readonly Interval[]): Span[] {
  const rests: Span[] = [];
  let [confirmed, hasWorked] = [0, false];
  for (const interval of intervals) {
    if (interval.status === 'idle' && hasWorked) rests.push(interval);
    if (!isWork(interval.status)) continue;
    confirmed = rests.length;
    hasWorked = true;
  }
  return rests.slice(0, confirmed);
}

/** Nothing for a track that has no part in the window. */
export function laneOf(track: Track, scope: Scope, presence: Presence): Lane | undefined {
  const { window, now, suspectCapMs } = scope;
  const trackEnd = track.end === OPEN ? Math.max(now, track.lastSeen) : track.end;
  const extent = { start: Math.max(track.start, window.start), end: Math.min(trackEnd, window.end) };
  const suspectSince = isGhost(track, scope) && track.lastSeen < extent.end ? track.lastSeen : undefined;
  const trusted = { start: extent.start, end: suspectSince ?? extent.end };
  if (trusted.start >= trusted.end && !holds(window, track.start) && !holds(window, track.lastSeen)) return undefined;

  function doubt<Item extends Span>(spans: readonly Item[]): Doubted<Item>[] {
    const isLost = ({ start, end }: Span) => suspectCapMs > 0 && end === OPEN && trackEnd - start >= UNPAIRED_LIMIT_MS;
    return clip(
      spans.map((span) => (isLost(span) ? { ...span, suspect: true } : span)),
      extent,
    );
  }

  const intervals = clip(track.intervals, extent);
  const suspensions = intervals.filter(({ status }) => status === 'suspended');
  const subagents = doubt(track.spawns);
  const subagentWork = subtract(
    clip(
      subagents.filter(({ suspect }) => !suspect),
      trusted,
    ),
    suspensions,
  );
  const threads = [...(track.threads?.byId.values() ?? [])].map((thread) => ({
    ...thread,
    depth: track.threads?.depthOf(thread) ?? 1,
    activity: doubt(thread.activity),
    attention: doubt(thread.attention),
  }));
  return {
    track,
    ...extent,
    suspectSince,
    trusted,
    intervals: markDormant(intervals, subagentWork),
    suspensions,
    subagents,
    subagentWork,
    rests: clip(restsOf(track.intervals), trusted),
    labels: clip(spansOfEdges(track.labels, OPEN), extent),
    focus: presence.focusOn(track, extent),
    threads: threads.filter(({ activity, attention }) => activity.length + attention.length > 0),
  };
}

export function isSlug(label: string): boolean {
  return /^[\p{Ll}\p{Lo}\p{N}]+([-_.][\p{Ll}\p{Lo}\p{N}]+)*$/u.test(label);
}

/** A name that was chosen is better than a title that was generated. */
export function nameOf({ labels }: Lane): string | undefined {
  return (labels.findLast(({ label }) => isSlug(label)) ?? labels.at(-1))?.label;
}
