import { copyFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { conformsAsWindowManager, staged, track, withTwoWindows } from '../support/wm-conformance.ts';
import { DesktopStage } from './support/desktop-stage.ts';

const start = (world, kind) => withTwoWindows(world, new DesktopStage(world, kind));

describe.for(['sway', 'i3', 'openbox'])('%s', (kind) => {
  conformsAsWindowManager((world) => new DesktopStage(world, kind));
});

describe.for(['sway', 'i3'])('%s', (kind) => {
  test('jumps out from under a fullscreen window, and into the scratchpad', async ({ world }) => {
    const { stage, tracker, first, second, find, eventually } = await start(world, kind);
    await stage.message('fullscreen enable');
    await tracker.focus(first.address);
    expect(await stage.focusedAddress()).toBe(first.address);
    await stage.message(`[con_id=${second.address}] move scratchpad`);
    await eventually(() => find(second).workspaceId === 0);
    await tracker.focus(second.address);
    expect(await stage.focusedAddress()).toBe(second.address);
    await eventually(() => find(second).workspaceId === 1);
  });

  test('follows a renamed workspace', async ({ world }) => {
    const { stage, first, find, eventually } = await start(world, kind);
    await stage.message('rename workspace to "7: code"');
    await eventually(() => find(first).workspaceId === 7);
    expect(find(first).workspace).toBe('7: code');
  });
});

test('sway is not taken for i3, though it sets I3SOCK', async ({ world }) => {
  const { stage } = await start(world, 'sway');
  const { tracker } = track(world, stage.env, 'i3');
  await tracker.refresh();
  expect(tracker.name()).toBe('none');
});

test('i3 is followed through a restart in place, which renumbers its windows', async ({ world }) => {
  const { stage, tracker, first, eventually } = await start(world, 'i3');
  const names = [];
  tracker.onChange(() => names.push(tracker.name()));
  await stage.message('restart');
  const byPid = () => tracker.windows().find(({ pid }) => pid === first.pid);
  await eventually(() => names.includes('none') && tracker.name() === 'i3' && byPid());
  await tracker.focus(byPid().address);
  expect(await stage.focusedTitle()).toBe('first');
});

test('i3 can be driven as a plain X11 window manager, and both know the same X ids', async ({ world }) => {
  const { stage, tracker: native, first, find } = await start(world, 'i3');
  const { tracker } = track(world, stage.env, 'x11');
  await tracker.refresh();
  const window = tracker.windows().find(({ x11Id }) => x11Id === find(first).x11Id);
  await tracker.focus(window.address);
  expect([native.name(), tracker.name(), await stage.focusedTitle()]).toEqual(['i3', 'x11', 'first']);
});

test('a minimised X11 window is restored', async ({ world }) => {
  const { stage, tracker, first } = await start(world, 'openbox');
  const state = () => stage.run('xprop', '-id', first.address, 'WM_STATE');
  await stage.run('xdotool', 'windowminimize', first.address);
  await until(async () => (await state()).includes('Iconic'));
  await tracker.focus(first.address);
  expect(await state()).toContain('Normal');
  expect(await stage.focusedAddress()).toBe(first.address);
});

test('new X servers are followed, on the same display or another, however they number their atoms', async ({
  world,
}) => {
  const { stage, tracker, find, eventually } = await start(world, 'openbox');
  await stage.stop();
  await eventually(() => tracker.name() === 'none');
  const other = await start(world, 'i3');
  expect(other.find(other.first).pid).toBe(other.first.pid);
  await other.stage.stop();
  await stage.start();
  const window = await stage.open('again');
  await eventually(() => find(window)?.pid === window.pid);
  expect(tracker.name()).toBe('x11');
});

test('a display is entered only with its cookie, which may come late or from a hint', async ({ world }) => {
  const stage = staged(new DesktopStage(world, 'openbox'));
  await stage.start();
  const [hinted, late] = [0, 1].map(
    (index) => track(world, { ...stage.env, XAUTHORITY: world.path(`cookie-${index}`) }).tracker,
  );
  for (const tracker of [hinted, late]) await tracker.refresh();
  expect([hinted.name(), late.name()]).toEqual(['none', 'none']);
  hinted.hint({ ...world.env, ...stage.env });
  copyFileSync(stage.env.XAUTHORITY, world.path('cookie-1'));
  for (const tracker of [hinted, late]) await tracker.refresh();
  expect([hinted.name(), late.name()]).toEqual(['x11', 'x11']);
});

test('a Wayland compositor wins over a DISPLAY, unless x11 is forced', async ({ world }) => {
  const { stage: openbox, tracker, eventually } = await start(world, 'openbox');
  const { stage: sway } = await start(world, 'sway');
  await eventually(() => tracker.name() === 'sway');
  const unsupported = {
    ...openbox.env,
    XDG_RUNTIME_DIR: world.folder('elsewhere'),
    WAYLAND_DISPLAY: world.path(`run/${sway.env.WAYLAND_DISPLAY}`),
  };
  for (const [env, choice, expected] of [
    [openbox.env, 'auto', 'sway'],
    [unsupported, 'auto', 'none'],
    [unsupported, 'x11', 'x11'],
  ]) {
    const other = track(world, env, choice).tracker;
    await other.refresh();
    expect(other.name()).toBe(expected);
  }
});
