/** The sums. All are in milliseconds, and leave out what is suspect. */
import { type Doubted, isWork, type Lane } from './lane.ts';
import type { Activity } from './presence.ts';
import { clip, intersect, lengthOf, merge, type Span, subtract } from './spans.ts';

export interface LaneFigures {
  /** When it or one of its subagents worked. */
  readonly busy: readonly Span[];
  readonly fanout: number;
  readonly blocks: readonly Span[];
  readonly byStatus: ReadonlyMap<string, number>;
}

export type MeasuredLane = Lane & LaneFigures;

export function sumOf<Item>(items: readonly Item[], measure: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + measure(item), 0);
}

function addTo(sums: Map<string, number>, key: string, amount: number): void {
  if (amount > 0) sums.set(key, (sums.get(key) ?? 0) + amount);
}

export function measure(lane: Lane): MeasuredLane {
  const intervals = clip(lane.intervals, lane.trusted);
  const byStatus = new Map<string, number>();
  for (const { status, start, end } of intervals) addTo(byStatus, status, end - start);
  addTo(byStatus, 'working', lengthOf(lane.subagentWork));
  const busy = merge([...intervals.filter(({ status }) => isWork(status)), ...lane.subagentWork]);
  const parallelWork = lengthOf(lane.subagentWork) - lengthOf(merge(lane.subagentWork));
  return {
    ...lane,
    busy,
    fanout: lengthOf(busy) + parallelWork,
    blocks: merge(intervals.filter(({ status }) => status === 'permission')),
    byStatus,
  };
}

export function summarize(lanes: readonly MeasuredLane[], activity: readonly Activity[]) {
  const present = merge(activity.filter(({ state }) => state === 'active'));
  const watched = (lane: Lane) => intersect(clip(lane.focus, lane.trusted), present);
  const byStatus = new Map<string, number>();
  for (const lane of lanes) for (const [status, length] of lane.byStatus) addTo(byStatus, status, length);
  const perSession = sumOf(lanes, ({ busy }) => lengthOf(busy));
  const attended = sumOf(lanes, (lane) => lengthOf(intersect(watched(lane), lane.busy)));
  return {
    byStatus,
    union: lengthOf(merge(lanes.flatMap(({ busy }) => busy))),
    perSession,
    fanout: sumOf(lanes, ({ fanout }) => fanout),
    prompting: lengthOf(merge(lanes.flatMap(watched))),
    attended,
    delegated: perSession - attended,
    effectiveness: perSession && (perSession - attended) / perSession,
    suspectLanes: lanes.filter(({ suspectSince }) => suspectSince !== undefined).length,
    suspectLength: sumOf(lanes, ({ end, trusted }) => end - trusted.end),
  };
}

export interface ProjectWaits {
  readonly project: string | undefined;
  /** On an approval or a question. */
  readonly blocked: number;
  readonly prompts: number;
  readonly longest: number;
  /** Between one turn and the next. */
  readonly idle: number;
}

/** The most blocked first. */
export function waitsByProject(lanes: readonly MeasuredLane[]): ProjectWaits[] {
  const projects = new Map<string | undefined, ProjectWaits>();
  for (const { track, blocks, rests } of lanes) {
    const { blocked = 0, prompts = 0, longest = 0, idle = 0 } = projects.get(track.project) ?? {};
    projects.set(track.project, {
      project: track.project,
      blocked: blocked + lengthOf(blocks),
      prompts: prompts + blocks.length,
      longest: blocks.reduce((most, { start, end }) => Math.max(most, end - start), longest),
      idle: idle + lengthOf(rests),
    });
  }
  return [...projects.values()]
    .filter(({ blocked, idle }) => blocked + idle > 0)
    .sort((a, b) => b.blocked - a.blocked || b.idle - a.idle);
}

/** What the child threads of some lanes add up to. */
export function summarizeThreads(lanes: readonly Lane[]) {
  const counted = <Item extends Span>(spans: readonly Doubted<Item>[], { trusted, suspensions }: Lane) =>
    clip(spans, trusted)
      .filter(({ suspect }) => !suspect)
      .flatMap((span) => subtract([span], suspensions).map((piece) => ({ ...span, ...piece })));
  const work = lanes.flatMap((lane) => lane.threads.flatMap(({ activity }) => counted(activity, lane)));
  const waits = lanes.flatMap((lane) => lane.threads.flatMap(({ attention }) => counted(attention, lane)));
  const doubted = lanes
    .flatMap(({ threads }) => threads.flatMap(({ activity, attention }) => [...activity, ...attention]))
    .filter(({ suspect }) => suspect);
  return {
    work: lengthOf(work),
    workUnion: lengthOf(merge(work)),
    waiting: lengthOf(waits),
    waitingUnion: lengthOf(merge(waits)),
    approval: lengthOf(waits.filter(({ reason }) => reason === 'approval')),
    userInput: lengthOf(waits.filter(({ reason }) => reason === 'user_input')),
    suspectSpans: doubted.length,
    suspectLength: lengthOf(doubted),
  };
}
