import { addDays, type DayFile, totalBytes } from './days.ts';

/** 0 is no limit. */
export interface Limits {
  readonly retainDays: number;
  readonly maxBytes: number;
}

/** Further back than any log, and still a date. */
const MAX_DAYS = 100_000;

/** The oldest go first. Today's never does, nor a later one, which a clock that was set back leaves. */
export function expiredDays(files: readonly DayFile[], { retainDays, maxBytes }: Limits, today: string): DayFile[] {
  const oldestKept = addDays(today, -Math.min(retainDays || MAX_DAYS, MAX_DAYS));
  let bytes = totalBytes(files);
  return files.filter((file) => {
    const isExpired = file.day < today && (file.day < oldestKept || (maxBytes > 0 && bytes > maxBytes));
    if (isExpired) bytes -= file.bytes;
    return isExpired;
  });
}
