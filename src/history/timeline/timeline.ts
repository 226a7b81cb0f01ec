/** From the day files to the timeline of one window. */
import { addDays, dayOf, listDays } from '../log/days.ts';
import type { LoggedEvent } from '../log/line.ts';
import { readEvents } from '../log/reader.ts';
import type { Catalog } from '../pricing/catalog.ts';
import { type MeasuredLane, measure, type ProjectWaits, summarize, sumOf, waitsByProject } from './figures.ts';
import { laneOf, type Scope } from './lane.ts';
import { type Activity, Presence } from './presence.ts';
import type { Span } from './spans.ts';
import { type Bill, SPENDING_TYPES, Spending } from './spending.ts';
import { Tracks } from './tracks.ts';
import { holds, type Window } from './window.ts';

/** Read on each side of the window: a lane's status carries in, and its end may come after. */
const MARGIN_DAYS = 7;
export const PLAN_WINDOW_HOURS = 5;

const SESSION_TYPES = new Set([
  ...['session_start', 'session_end', 'transition', 'suspend', 'resume', 'session_label', 'session_identity'],
  ...['subagent_spawn', 'subagent_stop', 'workflow_start', 'workflow_stop', 'agent_state'],
]);

export interface Query extends Scope {
  readonly window: Window;
  readonly catalog: Catalog;
  readonly withPlanWindow: boolean;
}

export interface BilledLane extends MeasuredLane {
  readonly bill: Bill | undefined;
}

export interface Timeline {
  readonly window: Window;
  /** From the first lane's start to the last one's end. */
  readonly extent: Span;
  readonly lanes: readonly BilledLane[];
  readonly activity: readonly Activity[];
  readonly summary: ReturnType<typeof summarize>;
  readonly waits: readonly ProjectWaits[];
  readonly spawns: number;
  readonly total: Bill;
  readonly plan: (Span & { readonly bill: Bill }) | undefined;
  /** In the window's own files. */
  readonly damagedLines: number;
}

class TimelineBuilder {
  readonly tracks = new Tracks();
  readonly planWindow: Span;
  readonly #query: Query;
  readonly #presence = new Presence();
  readonly #spending: Spending;
  readonly #planSpending: Spending | undefined;

  constructor(query: Query) {
    const { catalog, window, now, withPlanWindow } = query;
    this.#query = query;
    this.planWindow = { start: now - PLAN_WINDOW_HOURS * 3_600_000, end: now };
    this.#spending = new Spending(catalog, window);
    this.#planSpending = withPlanWindow ? new Spending(catalog, this.planWindow) : undefined;
  }

  /** In order of time. A type that is not known says nothing, not even that its session lives. */
  take(event: LoggedEvent): void {
    const { at, type, keys } = event;
    if (SESSION_TYPES.has(type)) this.tracks.take(event);
    else if (SPENDING_TYPES.has(type)) {
      this.#spending.take(event, this.tracks.take(event));
      this.#planSpending?.take(event, undefined);
    } else if (type === 'activity') this.#presence.takeActivity(event);
    else if (type === 'focus') this.#presence.takeFocus(event);
    else if (type === 'sessions_alive' && Array.isArray(keys.pids)) {
      for (const pid of keys.pids) this.tracks.vouchFor(pid, at);
    }
  }

  finish(damagedLines = 0): Timeline {
    const { window, now } = this.#query;
    const { bills, total } = this.#spending.settle(this.tracks);
    const lanes = this.tracks.all.flatMap((track) => {
      const lane = laneOf(track, this.#query, this.#presence);
      return lane ? [{ ...measure(lane), bill: bills.get(track) }] : [];
    });
    const start = lanes.reduce((first, lane) => Math.min(first, lane.start), lanes[0]?.start ?? (window.start || now));
    const end = lanes.reduce((last, lane) => Math.max(last, lane.end), start);
    const activity = this.#presence.activityIn({ start: window.start, end: Math.min(window.end, Math.max(now, end)) });
    return {
      window,
      extent: { start, end },
      lanes,
      activity,
      summary: summarize(lanes, activity),
      waits: waitsByProject(lanes),
      spawns: sumOf(lanes, ({ track }) => track.spawns.filter((spawn) => holds(window, spawn.start)).length),
      total,
      plan: this.#planSpending && { ...this.planWindow, bill: this.#planSpending.settle(this.tracks).total },
      damagedLines,
    };
  }
}

/** Holds one day's lines at a time. */
export function readTimeline(folder: string, query: Query): Timeline {
  const builder = new TimelineBuilder(query);
  const { firstDay, lastDay } = query.window;
  const isWithin = (day: string, margin: number) =>
    (!firstDay || addDays(day, margin) >= firstDay) && (!lastDay || addDays(day, -margin) <= lastDay);
  const firstPlanDay = query.withPlanWindow && addDays(dayOf(builder.planWindow.start), -1);
  let damagedLines = 0;
  for (const { day, path } of listDays(folder)) {
    if (isWithin(day, MARGIN_DAYS) || (firstPlanDay && day >= firstPlanDay)) {
      const events: LoggedEvent[] = [];
      const damaged = readEvents(path, (event) => events.push(event));
      if (isWithin(day, 0)) damagedLines += damaged;
      // A line is dated by its evidence, which may be older than the line before it.
      for (const event of events.sort((a, b) => a.at - b.at)) builder.take(event);
    } else if (firstDay && day < firstDay) {
      const remember = (event: LoggedEvent) => event.type === 'session_label' && builder.tracks.rememberName(event);
      readEvents(path, remember, { holding: '"session_label"' });
    }
  }
  return builder.finish(damagedLines);
}
