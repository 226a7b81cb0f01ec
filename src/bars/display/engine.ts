import { setFlagsFromString } from 'node:v8';

/** The broker wakes a few times a minute, must be quick when it does, and keeps next to nothing. */
const V8_FLAGS = [
  // Loading modules is enough to start the optimising compiler, which then stays resident at 4 MB.
  '--no-opt',
  '--no-lazy-feedback-allocation',
  '--no-flush-bytecode',
  '--semi-space-growth-factor=1',
];

/** Call it before the broker's code is loaded. */
export function tuneEngine(): void {
  setFlagsFromString(V8_FLAGS.join(' '));
}
