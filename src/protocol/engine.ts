import { setFlagsFromString } from 'node:v8';

/** V8's defaults suit a busy server. A resident process here runs a few times a minute, and must be quick when it does. */
const V8_FLAGS = [
  // Starting up is enough to wake the optimising compiler, which then stays resident at 4 MB.
  '--no-opt',
  // Keep inline caches and bytecode for functions that are rarely called.
  '--no-lazy-feedback-allocation',
  '--no-flush-bytecode',
  // The heap is a few megabytes: never collect it while idle, and never let a burst grow it for good.
  '--no-incremental-marking',
  '--semi-space-growth-factor=1',
];

/** Call it before the process's own code is loaded. */
export function tuneEngine(): void {
  setFlagsFromString(V8_FLAGS.join(' '));
}
