import { formatAge } from '../../core/duration.ts';
import { printable, printableJson } from '../../core/text.ts';
import { dayOf, listDays } from '../../history/log/days.ts';
import { type LoggedEvent, textOf } from '../../history/log/line.ts';
import { readEvents } from '../../history/log/reader.ts';
import { billableOfLine } from '../../history/usage/sample-line.ts';
import { countOf, totalTokens } from '../../history/usage/tokens.ts';
import type { Invocation } from '../../protocol/command-line.ts';
import { checkSettings, countFlag, dayFlag, emptinessHint, folderOf, warn } from './flags.ts';

const DEFAULT_COUNT = 20;

/** With no day it goes back as far as it must, so that it is not empty just after midnight. */
function newestEvents(folder: string, day: string | undefined, count: number): LoggedEvent[] {
  let events: LoggedEvent[] = [];
  for (const file of listDays(folder).reverse()) {
    if (events.length >= count || (day && file.day !== day)) continue;
    const own: LoggedEvent[] = [];
    readEvents(file.path, (event) => own.push(event) >= 2 * count && own.splice(0, count));
    events = [...own, ...events].slice(-count);
  }
  return events;
}

function detailsOf({ type, keys }: LoggedEvent): unknown[] {
  const held = countOf(keys.dur_prev_ms);
  switch (type) {
    case 'transition':
      return [keys.from ?? 'unknown', '→', keys.to ?? 'unknown', keys.pending, held && `(after ${formatAge(held)})`];
    case 'agent_state':
      return [
        keys.nickname ?? keys.thread_id,
        keys.to_lifecycle,
        keys.to_runtime,
        keys.to_attention !== 'none' && keys.to_attention,
      ];
    case 'usage_sample':
      return [keys.model, `${totalTokens(billableOfLine(keys).usage)} tokens`];
    default:
      return [keys.to, keys.agent_type, keys.description ?? keys.agent_id, keys.label, keys.rule];
  }
}

function formatEvent(event: LoggedEvent): string {
  const { at, type, keys } = event;
  const words = (parts: unknown[]) => parts.filter(textOf).join(' ');
  const who = words([
    keys.project,
    keys.agent,
    countOf(keys.pid) && `${keys.pid}`,
    textOf(keys.session_id)?.slice(0, 8),
  ]);
  const time = `${dayOf(at)} ${new Date(at).toTimeString().slice(0, 8)}`;
  return printable([time, type.padEnd(16), who, words(detailsOf(event))].filter(Boolean).join('  ').trimEnd());
}

export function tail(invocation: Invocation): void {
  const count = countFlag(invocation, 'n', 0, 1e9) ?? DEFAULT_COUNT;
  const day = dayFlag(invocation, 'day');
  const reading = checkSettings();
  const events = newestEvents(folderOf(invocation), day, count || Number.POSITIVE_INFINITY);
  const format = invocation.switches.has('json') ? ({ keys }: LoggedEvent) => printableJson(keys) : formatEvent;
  if (events.length > 0) console.log(events.map(format).join('\n'));
  else warn(`nothing is recorded${day ? ` for ${day}` : ''}.${emptinessHint(invocation, reading)}`);
}
