import { addDays, dayOf, startOfDay } from '../../history/log/days.ts';
import type { Span } from '../../history/timeline/spans.ts';

export interface Tick {
  readonly at: number;
  readonly label: string;
}

const MINUTES_A_DAY = 1440;
const STEP_MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 180, 240, 360, 720];

export function clockOf(at: number): string {
  return new Date(at).toTimeString().slice(0, 5);
}

/** `Mar 14`. */
export function dateOf(at: number): string {
  return new Date(at).toDateString().slice(4, 10).replace(' 0', ' ');
}

/** At round local times, which daylight saving spaces unevenly. Midnight is labelled with its date. */
export function ticksOf({ start, end }: Span, most: number): Tick[] {
  const leastStep = (end - start) / 60_000 / Math.max(1, most);
  const step = STEP_MINUTES.find((minutes) => minutes >= leastStep) ?? MINUTES_A_DAY;
  const stride = Math.max(1, Math.ceil(leastStep / MINUTES_A_DAY));
  const times = new Set<number>();
  const first = dayOf(start);
  // Where only midnights are marked, the first day's has already passed.
  const offset = step === MINUTES_A_DAY && startOfDay(first) < start ? 1 : 0;
  for (let day = addDays(first, offset); startOfDay(day) <= end; day = addDays(day, stride)) {
    for (let minute = 0; minute < MINUTES_A_DAY; minute += step)
      times.add(new Date(startOfDay(day)).setHours(0, minute));
  }
  return [...times]
    .filter((at) => at >= start && at <= end)
    .sort((a, b) => a - b)
    .map((at) => ({ at, label: at === startOfDay(dayOf(at)) ? dateOf(at) : clockOf(at) }));
}
