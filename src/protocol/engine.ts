import { PerformanceObserver } from 'node:perf_hooks';
import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** V8's defaults suit a busy server. A resident process here runs a few times a minute, and must be quick when it does. */
const V8_FLAGS = [
  // Starting up is enough to wake the optimising compiler, which then stays resident at 4 MB.
  '--no-opt',
  // Keep inline caches and bytecode for functions that are rarely called.
  '--no-lazy-feedback-allocation',
  '--no-flush-bytecode',
  // The heap is a few megabytes: never collect it while idle.
  '--no-incremental-marking',
];

/** Left to itself, V8 lets about 100 MB of garbage pile up before it collects, and the process never gives that back. */
const MIN_GARBAGE_BYTES = 6 * 1024 * 1024;

let isKeptSmall = false;

function heldBytes(): number {
  const { used_heap_size: heap, external_memory: buffers } = getHeapStatistics();
  return heap + buffers;
}

/** Never lets a burst grow a resident process for good. It looks after each minor collection, so never while idle. */
export function keepHeapSmall(): void {
  if (isKeptSmall) return;
  isKeptSmall = true;
  setFlagsFromString('--semi-space-growth-factor=1');
  let collect: (() => void) | undefined;
  let kept: number | undefined;
  new PerformanceObserver(() => {
    const held = heldBytes();
    // Buffers are freed a moment after a collection, so the lowest reading since is what was kept.
    kept = Math.min(kept ?? held, held);
    if (held - kept < Math.max(MIN_GARBAGE_BYTES, kept / 2)) return;
    if (!collect) setFlagsFromString('--expose-gc');
    collect ??= runInNewContext('gc');
    collect?.();
    kept = heldBytes();
  }).observe({ type: 'gc' });
}

/** Call it before the process's own code is loaded. */
export function tuneEngine(): void {
  setFlagsFromString(V8_FLAGS.join(' '));
  keepHeapSmall();
}
