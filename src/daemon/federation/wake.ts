import type { Stop } from '../../seams/process/native.ts';

const TICK_MS = 3000;
const SLEPT_MS = 10_000;

/** Timers stand still while a laptop sleeps, and the clock does not. */
export function watchForWake(woke: () => void): Stop {
  let lastTickAt = Date.now();
  const timer = setInterval(() => {
    const lateMs = Date.now() - lastTickAt - TICK_MS;
    lastTickAt = Date.now();
    if (lateMs > SLEPT_MS) woke();
  }, TICK_MS);
  return () => clearInterval(timer);
}
