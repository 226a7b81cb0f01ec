import type { HeldHook } from '../seams/agents/control.ts';

/** Who is at the other end of the socket. */
export interface Caller {
  readonly pid: number;
  /** Starts to watch for its leaving, as it is about to be kept waiting. `announce` tells the relay to wait. */
  awaitDeparture(announce: boolean): AbortSignal;
  /** Sends a line that answers no request. Only a client that stays connected has it. */
  push?(message: object): void;
}

/** native/relay.c drops its deadline when it reads this. */
export const HOLDING = '+';

/** `output` resolves once the hook is released, and at once if nobody held it. */
export function holdable(
  caller: Caller,
  announce: boolean,
): { hold(): HeldHook; output(): Promise<string | undefined> | undefined } {
  let output: Promise<string | undefined> | undefined;
  return {
    hold() {
      const abandoned = caller.awaitDeparture(announce);
      let release: HeldHook['release'] = () => {};
      output = new Promise((resolve) => {
        release = resolve;
      });
      abandoned.addEventListener('abort', () => release());
      return { abandoned, release };
    },
    output: () => output,
  };
}
