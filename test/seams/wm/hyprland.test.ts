import { expect } from 'vitest';
import { hyprland } from '../../../src/seams/wm/hyprland.ts';
import { test } from '../../support/test.ts';
import { staged, track, withTwoWindows } from '../../support/wm-conformance.ts';
import { StandInHyprland } from '../../support/wm-hyprland.ts';

const start = (world) => withTwoWindows(world, new StandInHyprland(world));
const dispatches = (stage) => stage.requests.splice(0).filter((request) => request.includes('dispatch'));

test('W6: the dialect that worked is remembered, until the config changes language', async ({ world }) => {
  const { stage, tracker, first, second } = await start(world);
  for (const config of ['hyprlang', 'lua']) {
    stage.config = config;
    await tracker.focus(first.address);
    expect(dispatches(stage)).toHaveLength(2);
    await tracker.focus(second.address);
    expect(dispatches(stage)).toHaveLength(1);
    expect(await stage.focusedAddress()).toBe(second.address);
  }
});

test.for(['lua', 'hyprlang'])(
  '%s: the pointer stays still and the option keeps its value',
  async (config, { world }) => {
    const { stage, tracker, first, second } = await start(world);
    stage.config = config;
    for (const [noWarps, { address }] of [
      [false, first],
      [true, second],
    ]) {
      stage.noWarps = noWarps;
      await tracker.focus(address);
      expect([stage.noWarps, stage.pointerMoves]).toEqual([noWarps, 0]);
    }
  },
);

test('an option that cannot be read is left alone', async ({ world }) => {
  const { stage, tracker, first } = await start(world);
  stage.intercept = (request) => (request.includes('getoption') ? 'no such option' : undefined);
  await tracker.focus(first.address);
  expect(dispatches(stage)).toEqual([`dispatch hl.dsp.focus({window="address:${first.address}"})`]);
});

test('a refusal in both dialects is quoted', async ({ world }) => {
  const { stage, tracker, first } = await start(world);
  stage.intercept = (request) => (request.includes('dispatch') ? 'permission denied' : undefined);
  await expect(tracker.focus(first.address)).rejects.toThrow(/refused to focus.*permission denied/);
});

test('nothing but 0x and hex digits reaches Lua', async ({ world }) => {
  const { stage, tracker, first } = await start(world);
  const socket = world.path(`run/hypr/${stage.env.HYPRLAND_INSTANCE_SIGNATURE}/.socket.sock`);
  const events = { stale() {}, focused() {}, lost() {} };
  const connection = await hyprland.connect({ socket, environment: {}, events, signal: new AbortController().signal });
  const odd = ['0x1"}) print("', '0x1 ; reload', '0x1\n', '0x', 'title:x'];
  const clients = [...odd, first.address].map((address) => ({ address }));
  stage.intercept = (request) => (request === 'j/clients' ? JSON.stringify(clients) : undefined);
  await tracker.refresh();
  expect(tracker.windows().map(({ address }) => address)).toEqual([first.address]);
  for (const address of odd) {
    await expect(tracker.focus(address)).rejects.toThrow('has no window');
    await expect(connection.requestFocus(address)).rejects.toThrow('not a Hyprland window address');
  }
  expect(dispatches(stage)).toEqual([]);
});

test('a client that has changed shape keeps what can be read, and an unmapped one is no window', async ({ world }) => {
  const { stage, tracker } = await start(world);
  const clients = [
    { address: '0xa', pid: -1, title: null, workspace: 'main', novelty: [] },
    { address: '0xb', pid: 7, title: 'b', workspace: { id: -98, name: 'special:scratchpad' } },
    { address: '0xc', mapped: false },
    null,
  ];
  stage.intercept = (request) => (request === 'j/clients' ? JSON.stringify(clients) : undefined);
  await tracker.refresh();
  expect(tracker.windows()).toEqual([
    { address: '0xa', title: '', workspace: '', workspaceId: 0 },
    { address: '0xb', pid: 7, title: 'b', workspace: 'special:scratchpad', workspaceId: -98 },
  ]);
});

test('W6: the lock file tells the live instance from an older, dead one', async ({ world }) => {
  const [dead, live] = [staged(new StandInHyprland(world)), staged(new StandInHyprland(world))];
  await dead.start();
  const { stdout: endedPid } = await world.run('sh', ['-c', 'echo $$']);
  world.write(`run/hypr/${dead.env.HYPRLAND_INSTANCE_SIGNATURE}/hyprland.lock`, `${endedPid}wayland-1\n`);
  await live.start();
  await live.open('alive');
  const { tracker } = track(world, dead.env);
  await tracker.refresh();
  expect(tracker.windows()).toMatchObject([{ title: 'alive' }]);
  expect(dead.requests).toEqual([]);
});
