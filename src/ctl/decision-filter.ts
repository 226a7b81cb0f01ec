import { parseDuration } from '../core/duration.ts';
import { countOf, durationOf, type Invocation, type Options } from '../protocol/command-line.ts';
import type { DecisionEntry } from '../protocol/diagnosis.ts';
import { UsageError } from '../protocol/errors.ts';

const SYMPTOMS: Record<string, readonly string[]> = {
  red: ['permission', 'error'],
  green: ['working', 'delegating'],
  orange: ['idle'],
  grey: ['unknown', 'limited'],
};

export const DIAGNOSE_OPTIONS: Options = {
  observer: { type: 'boolean', describe: "Print the health of each session's evidence instead" },
  pid: { type: 'string', describe: 'Only this process' },
  session: { type: 'string', describe: 'Only conversations whose id starts like this' },
  symptom: {
    type: 'string',
    default: 'all',
    choices: ['all', ...Object.keys(SYMPTOMS)],
    describe: 'Only changes to or from this colour',
  },
  since: { type: 'string', describe: 'From this time: 14:05, 2027-01-02T14:05, or an age like 10m' },
  until: { type: 'string', describe: 'Up to this time' },
  around: { type: 'string', describe: 'Within --window of this time' },
  window: { type: 'string', default: '2m', describe: 'Either side of --around' },
  limit: { type: 'string', default: '200', describe: 'At most this many, the newest' },
};

function timeOf({ values }: Invocation, name: string, now: number): number | undefined {
  const text = values[name];
  if (text === undefined) return undefined;
  const age = parseDuration(text);
  if (age !== undefined) return now - age;
  const isClock = /^\d\d?:\d\d(:\d\d)?$/.test(text);
  // A date with no time would be read as UTC.
  const dated = /^\d{4}-\d\d-\d\d/.test(text) ? text.replace(/^.{10}$/, '$&T00:00') : '';
  const time = Date.parse(isClock ? `${new Date(now).toDateString()} ${text}` : dated);
  if (Number.isNaN(time))
    throw new UsageError(`--${name} needs a time like 14:05, 2027-01-02T14:05 or 10m, not "${text}"`);
  return time;
}

/** Checks the flags at once, and returns what applies them. */
export function selectDecisions(
  invocation: Invocation,
  now: number,
): (entries: readonly DecisionEntry[]) => DecisionEntry[] {
  const around = timeOf(invocation, 'around', now);
  const window = durationOf(invocation, 'window');
  const since = timeOf(invocation, 'since', now) ?? (around ? around - window : 0);
  const until = timeOf(invocation, 'until', now) ?? (around ? around + window : Number.POSITIVE_INFINITY);
  const [pid, limit = 0] = [countOf(invocation, 'pid'), countOf(invocation, 'limit')];
  const { session, symptom = '' } = invocation.values;
  const statuses = SYMPTOMS[symptom];
  return (entries) =>
    entries
      .filter(({ at }) => Date.parse(at) >= since && Date.parse(at) <= until)
      .filter((entry) => (!pid || entry.pid === pid) && (!session || entry.session_id?.startsWith(session)))
      .filter(({ from, to }) => !statuses || statuses.includes(from) || statuses.includes(to))
      .slice(-limit);
}
