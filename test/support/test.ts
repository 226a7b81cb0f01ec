import { test as base } from 'vitest';
import type { WireSession } from '../../src/protocol/snapshot.ts';
import { SocketClient } from './socket-client.ts';
import { until } from './wait.ts';
import { type Daemon, World } from './world.ts';

/** So slow that only an event can explain what a test sees. */
export const NO_BACKSTOP = ['-scan-interval', '1h', '-reconcile-interval', '1h'];

export const test = base.extend<{ world: World; daemon: Daemon }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
  world: async ({}, use) => {
    const world = new World();
    await use(world);
    await world.dispose();
  },
  daemon: async ({ world }, use) => {
    const daemon = await world.startDaemon(NO_BACKSTOP);
    await use(daemon);
    if (daemon.log().includes('internal error')) throw new Error(daemon.log());
  },
});

/** A test that needs the daemon running, and no handle on it. */
export const live = test.extend<{ running: undefined }>({
  running: [({ daemon: _ }, use) => use(undefined), { auto: true }],
});

/** Subscribes, and returns what reads the distinct values that a session has had since. */
export async function history<Value>(world: World, read: (sessions: WireSession[]) => Value, view: '' | '-all' = '') {
  const [subscriber, asker] = [
    await SocketClient.connect(world.socketPath),
    await SocketClient.connect(world.socketPath),
  ];
  await subscriber.ask({ cmd: `subscribe${view}` });
  return async (): Promise<Value[]> => {
    await until(async () => JSON.stringify(await asker.ask({ cmd: `list${view}` })) === subscriber.lines().at(-1));
    return subscriber
      .lines()
      .map((line) => read(JSON.parse(line).snapshot.sessions))
      .filter((value, index, all) => index === 0 || JSON.stringify(value) !== JSON.stringify(all[index - 1]));
  };
}

export function statusHistory(world: World, pid: number) {
  return history(world, (sessions) => sessions.find((session) => session.pid === pid)?.status);
}

/** The state as the daemon has it now, with every earlier hook applied. */
export async function rowNow(world: World, pid: number): Promise<WireSession | undefined> {
  const { sessions } = JSON.parse((await world.ctl('list', '--json')).stdout);
  return sessions.find((session: WireSession) => session.pid === pid);
}

export function count(text: string, part: string): number {
  return text.split(part).length - 1;
}
