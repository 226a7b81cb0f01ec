import { describe, expect } from 'vitest';
import { test } from '../../support/test.ts';
import { sleep } from '../../support/wait.ts';
import { conformsAsWindowManager, withTwoWindows } from '../../support/wm-conformance.ts';
import { StandInHyprland } from '../../support/wm-hyprland.ts';
import { StandInNiri } from '../../support/wm-niri.ts';

const isListing = (request) => request === 'j/clients' || request === '"Windows"';

describe.for([
  ['Hyprland with a Lua config', (world) => new StandInHyprland(world)],
  ['Hyprland with a hyprlang config', (world) => Object.assign(new StandInHyprland(world), { config: 'hyprlang' })],
  ['niri', (world) => new StandInNiri(world)],
])('%s', ([, make]) => {
  conformsAsWindowManager(make);

  test('spinning titles bring on no request', async ({ world }) => {
    const { stage, tracker, first, second, seen, eventually } = await withTwoWindows(world, make(world));
    // Lets the listing that follows niri's opening events pass.
    await sleep(100);
    await tracker.refresh();
    const [requests, changes] = [stage.requests.length, seen.changes];
    for (let frame = 0; frame < 200; frame++) {
      await first.retitle(`openwindow>>${frame}`);
      await second.retitle(`{"WindowClosed"} ${frame}`);
    }
    await stage.focus(first.address);
    await eventually(() => tracker.focused() === first.address);
    await sleep(100);
    expect([stage.requests.length, seen.changes]).toEqual([requests, changes + 1]);
  });

  test('a burst of new windows shares its listings', async ({ world }) => {
    const { stage, tracker, eventually } = await withTwoWindows(world, make(world));
    stage.requests.length = 0;
    for (let count = 0; count < 50; count++) await stage.open(`window ${count}`);
    await eventually(() => tracker.windows().length === 52);
    expect(stage.requests.filter(isListing).length).toBeLessThan(5);
  });

  test('a request that is taken but has no effect is a failure', async ({ world }) => {
    const { stage, tracker, first, second } = await withTwoWindows(world, make(world));
    stage.ignoresFocus = true;
    await expect(tracker.focus(first.address)).rejects.toThrow('took the request but did not focus');
    expect(tracker.focused()).toBe(second.address);
  });

  test('a window that closes just before the jump is named as closed', async ({ world }) => {
    const { tracker, first } = await withTwoWindows(world, make(world));
    first.close();
    await expect(tracker.focus(first.address)).rejects.toThrow(`window ${first.address} has closed`);
  });

  test('W7: a failed listing keeps the windows, and is tried again unasked', async ({ world }) => {
    const { stage, tracker, find, eventually } = await withTwoWindows(world, make(world));
    for (const [reply, cause] of [
      ['{"torn', 'not in the expected format'],
      ['x'.repeat(9 << 20), 'longer than'],
    ]) {
      stage.intercept = (request) => (isListing(request) ? reply : undefined);
      await expect(tracker.refresh()).rejects.toThrow(cause);
      expect(tracker.windows()).toHaveLength(2);
    }
    const third = await stage.open('third');
    await expect(tracker.refresh()).rejects.toThrow();
    stage.intercept = () => undefined;
    await eventually(() => find(third));
  });

  test('a reader that is dropped connects again and misses nothing', async ({ world }) => {
    const { stage, tracker, find, eventually } = await withTwoWindows(world, make(world));
    await eventually(() => stage.subscriberCount === 1);
    stage.dropSubscribers();
    const third = await stage.open('third');
    await eventually(() => find(third));
    expect(tracker.focused()).toBe(third.address);
  });
});
