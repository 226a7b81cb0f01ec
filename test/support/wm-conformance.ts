import { expect, onTestFinished } from 'vitest';
import { trackWindows } from '../../src/seams/wm/tracker.ts';
import { test } from './test.ts';
import { until } from './wait.ts';
import type { World } from './world.ts';

export interface OpenWindow {
  address: string;
  pid: number;
  retitle(title: string): Promise<void>;
  close(): void;
}

/** A window manager, real or stand-in, driven from behind the tracker's back. */
export interface Stage {
  readonly backend: string;
  readonly env: Record<string, string>;
  /** It cannot be found without a variable. */
  readonly needsVariables?: boolean;
  start(): Promise<void>;
  crash(): Promise<void>;
  stop(): Promise<void>;
  freeze(): void;
  thaw(): void;
  open(title: string): Promise<OpenWindow>;
  focus(address: string): Promise<void>;
  focusedAddress(): Promise<string | undefined>;
  moveToWorkspace(address: string, workspace: number): Promise<void>;
  showWorkspace(workspace: number): Promise<void>;
}

/** A tracker that ends with the test, and counts its changes. */
export function track(world: World, env = {}, choice = 'auto') {
  const tracker = trackWindows(choice, { ...world.env, ...env });
  onTestFinished(() => tracker.stop());
  const seen = { changes: 0 };
  tracker.onChange(() => seen.changes++);
  const describe = () => JSON.stringify([tracker.name(), tracker.focused(), tracker.windows()]);
  return {
    tracker,
    seen,
    eventually: (probe) => until(probe, describe, 20_000),
    find: ({ address }) => tracker.windows().find((window) => window.address === address),
  };
}

export function staged<Kind extends Stage>(stage: Kind): Kind {
  onTestFinished(() => stage.stop());
  return stage;
}

/** Starts a stage with two windows, the second one focused, and a tracker that knows them. */
export async function withTwoWindows<Kind extends Stage>(world: World, stage: Kind) {
  await staged(stage).start();
  const [first, second] = [await stage.open('first'), await stage.open('second é ✳')];
  await stage.focus(second.address);
  const tracking = track(world, stage.env);
  await tracking.tracker.refresh();
  return { stage, first, second, ...tracking };
}

export function conformsAsWindowManager(makeStage: (world: World) => Stage): void {
  const twoWindows = (world) => withTwoWindows(world, makeStage(world));

  test('lists windows with their process, title, workspace and focus', async ({ world }) => {
    const { stage, tracker, first, second, find } = await twoWindows(world);
    expect(tracker.name()).toBe(stage.backend);
    expect(tracker.windows()).toHaveLength(2);
    expect(find(first)).toMatchObject({ pid: first.pid, title: 'first', workspaceId: 1 });
    expect(find(second)).toMatchObject({ pid: second.pid, title: 'second é ✳', workspace: expect.stringMatching(/1/) });
    expect(tracker.focused()).toBe(second.address);
  });

  test('W3: a jump is done, and known, by the time it resolves', async ({ world }) => {
    const { stage, tracker, first, second } = await twoWindows(world);
    for (const { address } of [first, second, second, first, first]) {
      await tracker.focus(address);
      expect(tracker.focused()).toBe(address);
      expect(await stage.focusedAddress()).toBe(address);
    }
    for (const { address } of [second, first, second, first, second]) await tracker.focus(address);
    expect(await stage.focusedAddress()).toBe(second.address);
  });

  test('of two jumps at once, the later one wins and neither is left waiting', async ({ world }) => {
    const { stage, tracker, first, second, find, eventually } = await twoWindows(world);
    const third = await stage.open('third');
    await eventually(() => find(third));
    const [earlier, later] = await Promise.allSettled([tracker.focus(first.address), tracker.focus(second.address)]);
    expect([undefined, 'a later jump took the focus']).toContain(earlier.reason?.message);
    expect(later.status).toBe('fulfilled');
    expect([tracker.focused(), await stage.focusedAddress()]).toEqual([second.address, second.address]);
  });

  test('follows a move to another workspace, and jumps there without moving the window', async ({ world }) => {
    const { stage, tracker, first, find, eventually } = await twoWindows(world);
    await stage.moveToWorkspace(first.address, 3);
    await eventually(() => find(first).workspaceId === 3);
    await tracker.focus(first.address);
    expect(await stage.focusedAddress()).toBe(first.address);
    await tracker.refresh();
    expect(find(first)).toMatchObject({ workspaceId: 3, workspace: expect.stringMatching(/3/) });
  });

  test('W5: follows focus, an empty workspace, and windows that open and close', async ({ world }) => {
    const { stage, tracker, first, seen, find, eventually } = await twoWindows(world);
    const changesBefore = seen.changes;
    await stage.focus(first.address);
    await eventually(() => tracker.focused() === first.address);
    expect(seen.changes).toBeGreaterThan(changesBefore);
    await stage.showWorkspace(2);
    await eventually(() => tracker.focused() === undefined);
    const third = await stage.open('third');
    await eventually(() => find(third)?.workspaceId === 2 && tracker.focused() === third.address);
    third.close();
    await eventually(() => !find(third));
    expect(tracker.focused()).toBeUndefined();
    await expect(tracker.focus(third.address)).rejects.toThrow(`has no window ${third.address}`);
  });

  test('a title change is no change, and a refresh reads it', async ({ world }) => {
    const { tracker, first, second, seen, find } = await twoWindows(world);
    const changesBefore = seen.changes;
    for (const title of ['◐ work', '◓ work', '◑ work']) {
      await first.retitle(`${title} 1`);
      await second.retitle(`${title} 2`);
    }
    await tracker.refresh();
    expect([find(first).title, find(second).title]).toEqual(['◑ work 1', '◑ work 2']);
    expect(seen.changes).toBe(changesBefore);
  });

  test('titles are reported to whoever asks for them', async ({ world }) => {
    const { tracker, first, eventually } = await twoWindows(world);
    const titles = new Map();
    tracker.onRetitle((address, title) => titles.set(address, title));
    await first.retitle('a, b >> é');
    await eventually(() => titles.get(first.address) === 'a, b >> é');
  });

  test('W6: is found by a daemon that started before it and without its variables, and after a crash', async ({
    world,
  }) => {
    const stage = staged(makeStage(world));
    const { tracker, find, eventually } = track(world);
    if (stage.needsVariables) tracker.hint({ ...world.env, ...stage.env });
    await tracker.refresh();
    for (const title of ['before', 'after']) {
      expect([tracker.name(), tracker.windows(), tracker.focused()]).toEqual(['none', [], undefined]);
      await expect(tracker.focus('1')).rejects.toThrow('no window manager is connected');
      await stage.start();
      const [window] = [await stage.open(title), await stage.open(`${title} too`)];
      await eventually(() => tracker.name() === stage.backend && find(window)?.pid === window.pid);
      await tracker.focus(window.address);
      expect(await stage.focusedAddress()).toBe(window.address);
      await stage.crash();
      await eventually(() => tracker.name() === 'none');
    }
  });

  test('is found through a hint alone, and only if the choice allows it', async ({ world }) => {
    const stage = staged(makeStage(world));
    await stage.start();
    const other = stage.backend === 'niri' ? 'sway' : 'niri';
    for (const choice of ['auto', stage.backend, other, 'none']) {
      const { tracker } = track(world, { XDG_RUNTIME_DIR: world.folder('elsewhere') }, choice);
      await tracker.refresh();
      expect(tracker.name()).toBe('none');
      tracker.hint({ ...world.env, ...stage.env });
      await tracker.refresh();
      expect(tracker.name()).toBe([other, 'none'].includes(choice) ? 'none' : stage.backend);
    }
  });

  test('W7: while it hangs, calls fail with the cause and the windows are kept', async ({ world }) => {
    const { stage, tracker, first, second } = await twoWindows(world);
    stage.freeze();
    const outcomes = await Promise.allSettled([tracker.refresh(), tracker.focus(first.address)]);
    expect(outcomes.map(({ reason }) => reason?.message)).toEqual(
      Array(2).fill(`${stage.backend} did not answer within 2 s`),
    );
    expect([tracker.name(), tracker.windows().length, tracker.focused()]).toEqual([stage.backend, 2, second.address]);
    stage.thaw();
    await tracker.focus(first.address);
    expect(await stage.focusedAddress()).toBe(first.address);
  });
}
