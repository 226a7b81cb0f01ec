/** The words and figures that the terminal and the page share. */

import { formatAge } from '../../core/duration.ts';
import { counted } from '../../core/text.ts';
import { formatUsd } from '../../history/pricing/cost.ts';
import { type ProjectWaits, sumOf } from '../../history/timeline/figures.ts';
import { type Lane, nameOf } from '../../history/timeline/lane.ts';
import { clip, lengthOf, type Span } from '../../history/timeline/spans.ts';
import type { Bill } from '../../history/timeline/spending.ts';
import { type BilledLane, PLAN_WINDOW_HOURS, type Timeline } from '../../history/timeline/timeline.ts';
import { totalTokens } from '../../history/usage/tokens.ts';
import { formatTokens } from '../../tui/status.ts';

/** What a stretch of a bar is drawn as, in the legend's order. */
export const LOOKS = {
  working: 'working',
  delegating: 'subagents working',
  permission: 'blocked on you',
  error: 'error',
  idle: 'idle',
  limited: 'usage limit',
  suspended: 'suspended',
  unknown: 'unknown',
  suspect: 'not counted',
} as const;

export type Look = keyof typeof LOOKS;

export interface Stretch extends Span {
  readonly look: Look;
}

export function stretchesOf({ intervals, trusted, end }: Lane): Stretch[] {
  const stretches = clip(intervals, trusted).map(({ status, start, end }): Stretch => {
    const look = status === 'dormant' ? 'delegating' : Object.hasOwn(LOOKS, status) ? (status as Look) : 'unknown';
    return { look, start, end };
  });
  return trusted.end < end ? [...stretches, { look: 'suspect', start: trusted.end, end }] : stretches;
}

/** Hours of work are never folded into days. */
export function formatLength(ms: number): string {
  const hours = Math.floor(ms / 3_600_000);
  return hours < 24 ? formatAge(ms) : `${hours}h${formatAge(3_600_000 + (ms % 3_600_000)).slice(2)}`;
}

/** With no name, the agent and the start of the id tell a project's sessions apart. */
export function taskOf(lane: Lane): string {
  const { agent, id, pid } = lane.track;
  return nameOf(lane) ?? [agent, id?.slice(0, 8) ?? `pid ${pid}`].filter(Boolean).join(' ');
}

export const LANE_HEADINGS = ['worked', 'blocked', 'cost'];

export function laneCells({ busy, blocks, bill }: BilledLane): string[] {
  const lengths = [busy, blocks].map((spans) => (spans.length > 0 ? formatLength(lengthOf(spans)) : ''));
  return [...lengths, bill?.tally.events ? formatUsd(bill.tally.cost()) : ''];
}

export const WAIT_HEADINGS = ['blocked', 'prompts', 'longest', 'between turns'];
export const NO_PROJECT = '(no project)';

export function waitCells({ blocked, prompts, longest, idle }: ProjectWaits): string[] {
  const length = (ms: number) => (ms > 0 ? formatLength(ms) : '-');
  return [length(blocked), `${prompts || '-'}`, length(longest), length(idle)];
}

export interface Fact {
  readonly label: string;
  readonly value: string;
  readonly note: string;
}

export interface Section {
  readonly title: string;
  readonly facts: readonly Fact[];
}

function billFacts({ tally, coverage }: Bill): Fact[] {
  if (tally.events === 0) return [{ label: 'tokens', value: '-', note: 'none recorded' }];
  const [usage, cost] = [tally.usage(), tally.cost()];
  const parts = Object.entries({
    in: usage.input_tokens,
    out: usage.output_tokens,
    'cache read': usage.cached_input_tokens,
    'cache write': usage.cache_write_input_tokens,
  }).flatMap(([kind, count]) => (count ? [`${formatTokens(count)} ${kind}`] : []));
  const notes = [
    cost.api_equivalent_usd === null ? 'no price is known' : 'API-equivalent, not a bill',
    cost.status === 'partial' && `${Math.floor(cost.coverage * 100)}% could be priced`,
    cost.pricing_stale && `stale prices of ${cost.pricing_retrieved_at?.slice(0, 10)}`,
    coverage && `collection: ${coverage}`,
  ];
  return [
    { label: 'tokens', value: formatTokens(totalTokens(usage)), note: parts.join(', ') },
    { label: 'cost', value: formatUsd(cost), note: notes.filter(Boolean).join('; ') },
  ];
}

function delegationFacts({ summary, activity }: Timeline): Fact[] {
  const lengthFact = (label: string, ms: number, note: string) => ({ label, value: formatLength(ms), note });
  if (activity.length === 0) {
    return [{ label: 'delegated', value: '-', note: 'needs an idle daemon to call `switchboard-ctl activity`' }];
  }
  return [
    lengthFact('delegated', summary.delegated, `${Math.round(summary.effectiveness * 100)}% of the work ran unwatched`),
    lengthFact('attended', summary.attended, 'you watched a session work'),
    lengthFact('at a session', summary.prompting, 'you were active, with any session in focus'),
  ];
}

export function sectionsOf(timeline: Timeline): Section[] {
  const { summary, lanes, spawns, total, plan } = timeline;
  const subagentWork = formatLength(sumOf(lanes, (lane) => lengthOf(lane.subagentWork)));
  const attention = [
    { label: 'union', value: formatLength(summary.union), note: 'at least one agent worked' },
    { label: 'per session', value: formatLength(summary.perSession), note: "every session's work, added up" },
    { label: 'fan-out', value: formatLength(summary.fanout), note: 'with parallel subagents each counted' },
    { label: 'subagents', value: `${spawns}`, note: spawns > 0 ? `launched, working ${subagentWork}` : 'launched' },
  ];
  return [
    { title: 'Agent attention', facts: attention },
    { title: 'Delegation', facts: delegationFacts(timeline) },
    { title: 'Usage', facts: billFacts(total) },
    ...(plan ? [{ title: `Last ${PLAN_WINDOW_HOURS} hours`, facts: billFacts(plan.bill) }] : []),
  ];
}

/** What the figures leave out. */
export function caveatsOf({ summary, lanes, damagedLines }: Timeline): string[] {
  const lost = sumOf(lanes, ({ subagents }) => subagents.filter(({ suspect }) => suspect).length);
  const silence = formatLength(summary.suspectLength);
  return [
    summary.suspectLanes &&
      `Not counted: ${silence} of silence in ${counted(summary.suspectLanes, 'session')} with no end.`,
    lost && `Not counted: ${counted(lost, 'subagent')} with no stop.`,
    damagedLines && `Skipped ${counted(damagedLines, 'damaged line')} of the log.`,
  ].filter((caveat) => caveat !== 0) as string[];
}
