import { startHub, type TestHub } from './running-hub.ts';
import { live } from './test.ts';

export { startHub, type TestHub };

/** A test with the daemon and the hub running. */
export const hubTest = live.extend<{ hub: TestHub }>({
  hub: async ({ world }, use) => {
    const hub = await startHub(world);
    await use(hub);
    if (hub.log().includes('internal error')) throw new Error(hub.log());
  },
});
