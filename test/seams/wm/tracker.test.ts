import { createHook } from 'node:async_hooks';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, vi } from 'vitest';
import { logFault } from '../../../src/protocol/log.ts';
import { trackWindows } from '../../../src/seams/wm/tracker.ts';
import { test } from '../../support/test.ts';
import { sleep } from '../../support/wait.ts';
import { staged, track, withTwoWindows } from '../../support/wm-conformance.ts';
import { StandInHyprland } from '../../support/wm-hyprland.ts';
import { StandInNiri } from '../../support/wm-niri.ts';

async function niriShowing(world, title) {
  const stage = staged(new StandInNiri(world));
  await stage.start();
  await stage.open(title);
  return stage;
}

test('with no desktop there is no timer, socket or subprocess, whatever the hints say', async ({ world }) => {
  const resources = [];
  const hook = createHook({ init: (_, type) => resources.push(type) }).enable();
  const { tracker } = track(world);
  for (let count = 0; count < 40; count++) tracker.hint({ ...world.env, SWAYSOCK: world.path(`gone/${count}`) });
  for (const odd of ['relative', '/a\0b', `/${'long'.repeat(2000)}`, `${world.write('file', '')}/below`]) {
    tracker.hint({ XDG_RUNTIME_DIR: odd, SWAYSOCK: odd, NIRI_SOCKET: odd, DISPLAY: odd });
  }
  tracker.hint({ DISPLAY: 'localhost:10.0' });
  await new Promise(setImmediate);
  hook.disable();
  expect(resources.filter((type) => /Immediate|Timeout|PIPE|TCP|PROCESS/.test(type))).toEqual(['Immediate']);
  expect(tracker.name()).toBe('none');
});

test('a forced backend that is absent says so, and is used once it starts', async ({ world }) => {
  const { tracker, eventually } = track(world, {}, 'niri');
  await tracker.refresh();
  expect(logFault).toHaveBeenCalledWith(
    'window manager',
    expect.stringContaining('niri was asked for but is not running'),
  );
  await niriShowing(world, 'late');
  await eventually(() => tracker.name() === 'niri');
  expect(() => trackWindows('twm', {})).toThrow('unknown window manager twm');
});

test('a named desktop outranks one that was only found, and later hints do not unseat it', async ({ world }) => {
  const older = await niriShowing(world, 'older');
  // File times move in steps of a few milliseconds.
  await sleep(20);
  const newer = await niriShowing(world, 'newer');
  const { tracker, eventually } = track(world);
  const title = () => tracker.windows()[0]?.title;
  await tracker.refresh();
  expect(title()).toBe('older');
  tracker.hint({ ...world.env, ...newer.env });
  await eventually(() => title() === 'newer' && older.subscriberCount === 0);
  tracker.hint({ ...world.env, ...older.env });
  await tracker.refresh();
  await tracker.refresh();
  expect(title()).toBe('newer');
  await newer.crash();
  await eventually(() => title() === 'older');
});

test('a socket left by a crash, or held by some other program, does not hide the live desktop', async ({ world }) => {
  const leftOver = world.path('run/sway-ipc.1000.1.sock');
  await world.run('node', ['-e', `net.createServer().listen('${leftOver}', () => process.kill(process.pid, 9))`]);
  const stranger = createServer((socket) => socket.on('error', () => {}).end('HTTP/1.1 400 Bad Request\r\n\r\n'));
  onTestFinished(() => void stranger.close());
  await once(stranger.listen(world.path('run/i3/ipc-socket.2')), 'listening');
  const { tracker, eventually } = track(world, { SWAYSOCK: leftOver });
  await tracker.refresh();
  expect(logFault).toHaveBeenCalledWith('window manager', expect.stringMatching(/cannot use sway at .*ECONNREFUSED/));
  await niriShowing(world, 'alive');
  await eventually(() => tracker.name() === 'niri');
});

test('W7: a compositor that hangs at first is used once it answers', async ({ world }) => {
  const stage = staged(new StandInHyprland(world));
  await stage.start();
  stage.freeze();
  const { tracker, eventually } = track(world);
  await expect(tracker.refresh()).rejects.toThrow('did not answer');
  await eventually(() => vi.mocked(logFault).mock.calls.some(([, text]) => text.includes('hyprland did not answer')));
  expect(tracker.name()).toBe('none');
  stage.thaw();
  await eventually(() => tracker.name() === 'hyprland');
});

test('a call that is waiting fails as soon as the compositor dies', async ({ world }) => {
  const { stage, tracker, first, eventually } = await withTwoWindows(world, new StandInNiri(world));
  stage.ignoresFocus = true;
  const outcome = tracker.focus(first.address).catch(({ message }) => message);
  await eventually(() => stage.requests.includes('"FocusedWindow"'));
  stage.dropSubscribers();
  expect(await outcome).toMatch(/^lost niri: /);
});

test('a listener that throws does not silence the others, and nothing outlives a stop', async ({ world }) => {
  const { stage, tracker, first, second, eventually } = await withTwoWindows(world, new StandInHyprland(world));
  const heard = [];
  tracker.onChange(() => {
    throw new Error('a fault in the listener');
  });
  const stopHearing = tracker.onChange(() => heard.push(tracker.focused()));
  await tracker.focus(first.address);
  stopHearing();
  await tracker.focus(second.address);
  expect(heard).toEqual([first.address]);
  tracker.stop();
  tracker.hint({ ...world.env, NIRI_SOCKET: world.path('new') });
  await tracker.refresh();
  await eventually(() => stage.subscriberCount === 0);
  expect(tracker.name()).toBe('none');
});
