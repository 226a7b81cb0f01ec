/** `timeline --json`. Durations are whole nanoseconds, and a key with no value is left out. */
import { printableJson } from '../../core/text.ts';
import { wireTime } from '../../protocol/snapshot.ts';
import { summarizeThreads, sumOf } from './figures.ts';
import { isSlug, type Lane, nameOf } from './lane.ts';
import type { FullNames } from './project-names.ts';
import { lengthOf, type Span } from './spans.ts';
import type { Bill } from './spending.ts';
import { type BilledLane, PLAN_WINDOW_HOURS, type Timeline } from './timeline.ts';

/** Past 2^53 this is still printed exactly, since it has no more digits than the milliseconds. */
const nanoseconds = (ms: number) => ms * 1e6;

function unlessEmpty<Item>(items: readonly Item[]): readonly Item[] | undefined {
  return items.length > 0 ? items : undefined;
}

const HOUR_MS = 3_600_000;
const DIGITS = Array.from({ length: 1000 }, (_, number) => `${number}`.padStart(3, '0'));
const CLOCK = Array.from({ length: 3600 }, (_, second) => wireTime(second * 1000).slice(14, 20));
let hour = { start: 0, text: wireTime(0).slice(0, 14) };

/** As `wireTime`, for the hundreds of thousands that come in order: it asks `Date` once an hour. */
function quickTime(at: number): string {
  const ms = at % HOUR_MS;
  if (at - ms !== hour.start) hour = { start: at - ms, text: wireTime(at).slice(0, 14) };
  return `${hour.text}${CLOCK[Math.floor(ms / 1000)]}${DIGITS[ms % 1000]}Z`;
}

function timed<Item extends Span>(span: Item) {
  return { ...span, start: quickTime(span.start), end: quickTime(span.end) };
}

/** `zero` is what stands for no tokens: totals always have the four counts, and lanes do not. */
function wireBill(bill: Bill | undefined, zero: 0 | undefined) {
  const tally = bill?.tally.events ? bill.tally : undefined;
  const [cost, usage] = [tally?.cost(), tally?.usage()];
  return {
    cost_usd: cost?.api_equivalent_usd ?? null,
    cost,
    usage,
    pricing_groups: tally?.groups(),
    usage_coverage: bill?.coverage,
    vendor_usage: bill?.vendorUsage.size ? { snapshots: [...bill.vendorUsage.values()] } : undefined,
    tok_in: usage?.input_tokens ?? zero,
    tok_out: usage?.output_tokens ?? zero,
    tok_cache_read: usage?.cached_input_tokens ?? zero,
    tok_cache_create: usage?.cache_write_input_tokens ?? zero,
  };
}

function wireIntervals({ intervals }: Lane) {
  return intervals.map(({ status, start, end, subagents }) => ({
    status,
    start: quickTime(start),
    end: quickTime(end),
    subagents: subagents || undefined,
  }));
}

function wireLane(lane: BilledLane, fullNameOf: FullNames) {
  const { track, labels, subagents, suspectSince } = lane;
  const isSuspect = suspectSince !== undefined || undefined;
  return {
    session_id: track.id,
    pid: track.pid,
    agent: track.agent,
    project: track.project,
    project_full: fullNameOf(track),
    name: nameOf(lane),
    start: wireTime(lane.start),
    end: wireTime(lane.end),
    intervals: wireIntervals(lane),
    labels: unlessEmpty(labels.map(timed)),
    names: unlessEmpty(labels.filter(({ label }) => isSlug(label)).map(timed)),
    subagents: unlessEmpty(
      subagents.map((span) => ({ ...timed(span), suspect_reason: span.suspect && 'no stop was logged' })),
    ),
    focus: unlessEmpty(lane.focus.map(timed)),
    ...wireBill(lane.bill, undefined),
    ...track.route,
    suspect: isSuspect,
    suspect_reason: isSuspect && 'it fell silent, and no end was logged',
    suspect_since: wireTime(suspectSince),
    active: nanoseconds(lengthOf(lane.busy)),
    blocked: nanoseconds(lengthOf(lane.blocks)),
  };
}

function wireSummary({ summary, extent, lanes }: Timeline) {
  return {
    from: wireTime(extent.start),
    to: wireTime(extent.end),
    sessions: lanes.length,
    by_status: Object.fromEntries([...summary.byStatus].map(([status, ms]) => [status, nanoseconds(ms)])),
    attention_union: nanoseconds(summary.union),
    attention_per_session: nanoseconds(summary.perSession),
    attention_fanout: nanoseconds(summary.fanout),
    prompt_active: nanoseconds(summary.prompting),
    attended_active: nanoseconds(summary.attended),
    delegated_active: nanoseconds(summary.delegated),
    delegation_effectiveness: summary.effectiveness,
    suspect_lanes: summary.suspectLanes,
    suspect_duration: nanoseconds(summary.suspectLength),
  };
}

function wireWaiting({ waits }: Timeline) {
  return {
    blocked: nanoseconds(sumOf(waits, ({ blocked }) => blocked)),
    idle: nanoseconds(sumOf(waits, ({ idle }) => idle)),
    projects: waits.map(({ project, blocked, prompts, longest, idle }) => ({
      project,
      blocked: nanoseconds(blocked),
      prompts,
      longest: nanoseconds(longest),
      idle: nanoseconds(idle),
    })),
  };
}

function wireRoot(lane: Lane) {
  const { work, waiting } = summarizeThreads([lane]);
  return {
    session_id: lane.track.id ?? '',
    pid: lane.track.pid,
    provider: lane.track.agent ?? '',
    nodes: lane.threads.map((node) => ({
      ...node,
      activity: node.activity.map(timed),
      attention: node.attention.map(timed),
    })),
    agent_activity: nanoseconds(work),
    user_attention: nanoseconds(waiting),
  };
}

function wireAgentTimeline(lanes: readonly Lane[]) {
  const roots = lanes.filter(({ threads }) => threads.length > 0);
  if (roots.length === 0) return undefined;
  const sums = summarizeThreads(roots);
  return {
    roots: roots.map(wireRoot),
    summary: {
      agent_activity: nanoseconds(sums.work),
      activity_union: nanoseconds(sums.workUnion),
      user_attention: nanoseconds(sums.waiting),
      user_attention_union: nanoseconds(sums.waitingUnion),
      approval_attention: nanoseconds(sums.approval),
      user_input_attention: nanoseconds(sums.userInput),
      suspect_spans: sums.suspectSpans,
      suspect_duration: nanoseconds(sums.suspectLength),
    },
  };
}

/** One JSON document, a lane to a line, so that a long one is never held whole. */
export function* timelineJson(timeline: Timeline, fullNameOf: FullNames): Generator<string> {
  const { window, lanes, total, spawns, activity, plan, damagedLines } = timeline;
  yield `{\n  "window": ${printableJson(window.label)},\n  "lanes": [`;
  for (const [index, lane] of lanes.entries()) {
    yield `${index > 0 ? ',' : ''}\n    ${printableJson(wireLane(lane, fullNameOf))}`;
  }
  const rest = {
    summary: wireSummary(timeline),
    totals: { ...wireBill(total, 0), subagents: spawns },
    waiting: wireWaiting(timeline),
    activity: unlessEmpty(activity.map(timed)),
    agent_timeline: wireAgentTimeline(lanes),
    plan_window: plan && {
      hours: PLAN_WINDOW_HOURS,
      from: wireTime(plan.start),
      to: wireTime(plan.end),
      ...wireBill(plan.bill, 0),
      vendor_usage: undefined,
    },
    damaged_lines: damagedLines || undefined,
  };
  yield `\n  ],${printableJson(rest, 2).slice(1)}\n`;
}
