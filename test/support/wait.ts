import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/** Resolves with the first truthy result. `describe` says what was seen instead, if none comes. */
export async function until<Result>(
  probe: () => Result | Promise<Result>,
  describe: () => string = () => '',
  timeoutMs = 10_000,
): Promise<NonNullable<Result>> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const result = await probe();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`timed out waiting for ${probe}\n${describe()}`);
    await sleep(5);
  }
}
