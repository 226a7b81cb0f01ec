import { addDays, startOfDay } from '../log/days.ts';
import type { Span } from './spans.ts';

/** Whole local days. A missing day is an open end. */
export interface Window extends Span {
  readonly label: string;
  readonly firstDay: string | undefined;
  readonly lastDay: string | undefined;
}

export function rangeWindow(firstDay: string | undefined, lastDay: string | undefined): Window {
  return {
    label: `${firstDay ?? '*'} … ${lastDay ?? '*'}`,
    firstDay,
    lastDay,
    start: firstDay ? startOfDay(firstDay) : 0,
    end: lastDay && lastDay < '9999' ? startOfDay(addDays(lastDay, 1)) : Number.POSITIVE_INFINITY,
  };
}

export function dayWindow(day: string): Window {
  return { ...rangeWindow(day, day), label: day };
}

export function holds({ start, end }: Span, at: number): boolean {
  return start <= at && at < end;
}
