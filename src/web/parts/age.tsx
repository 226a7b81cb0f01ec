import { formatAge } from '../../core/duration.ts';
import { Cell, useDerived } from '../cell.ts';

const TICK_MS = 1000;

let skewMs = 0;
const clock = new Cell(Date.now());

/** A phone's clock may differ from the hub's, which wrote the times. */
export function setHubTime(now: number): void {
  skewMs = now - Date.now();
}

export function hubTime(): number {
  return Date.now() + skewMs;
}

setInterval(() => document.hidden || clock.set(Date.now()), TICK_MS);

export function Age({ since }: { since: string }) {
  const text = useDerived(clock, () => formatAge(hubTime() - Date.parse(since)));
  return (
    <time class="age" dateTime={since}>
      {text}
    </time>
  );
}
