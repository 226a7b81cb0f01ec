import { readFileSync, rmSync } from 'node:fs';
import { expect } from 'vitest';
import { readStat } from '../../../src/seams/process/proc.ts';
import { isRunning, test } from './rig.ts';

const [SIGTERM, SIGUSR2] = [15, 12];

test('the bar runs exactly while a session exists and the marker does not', async ({ rig, world }) => {
  const config = world.write('.config/waybar/claude.jsonc', '{}');
  await rig.serve();
  const claude = await rig.agent();
  const first = await rig.bar();
  await rig.untilClass('slot-0.json', 'working');
  const record = `${first} ${readStat(first).startTicks}\n`;
  await rig.until(() => rig.json('display.json').sessions.length === 1);
  expect([rig.starts()[0].config, readFileSync(rig.file('bottom-waybar.pid'), 'utf8')]).toEqual([config, record]);

  world.write('not-yet/hidden', '');
  await rig.until(() => !isRunning(first) && !rig.json('display.json').visible);
  rmSync(rig.marker);
  const second = await rig.bar(2);
  expect((await world.ctl('bottombar')).code).toBe(0);
  expect(isRunning(second)).toBe(true);
  claude.kill();
  await rig.until(() => !isRunning(second));
  expect(rig.starts().length).toBe(2);
});

test('W12: no signal is sent before the ready file names that very process', async ({ rig }) => {
  const claude = await rig.agent();
  await rig.serve();
  const bar = await rig.bar();
  rig.reportReady(bar, undefined, '1');
  for (const [status, colour] of [
    ['waiting', 'permission'],
    ['busy', 'working'],
  ]) {
    claude.record({ status });
    await rig.until(() => rig.json('display.json').sessions[0].status === colour);
  }
  expect(rig.signals(bar)).toEqual([]);

  rig.reportReady(bar);
  await rig.until(() => rig.signals(bar).length >= 20);
  expect(new Set(rig.signals(bar))).toEqual(new Set([35, 36, 37, 38, 39, 40, 41, 42, 43, 44]));
  await rig.agent('second');
  await rig.until(() => rig.signals(bar).filter((signal) => signal === 36).length > 2);
  expect(rig.signals(bar).filter((signal) => signal > 36).length).toBe(16);
});

test('W12: no second bar starts while the first is exiting, even if it must be killed', async ({ rig, world }) => {
  await rig.agent();
  await rig.serve();
  const first = await rig.bar();
  world.write('linger', '');
  world.write('not-yet/hidden', '');
  await rig.until(() => rig.signals(first).includes(SIGTERM));
  rmSync(rig.marker);
  await rig.bar(2);
  expect(rig.starts().map(({ detail }) => detail)).toEqual(['alone', 'alone']);
});

test('W12: a new broker adopts the bar of one that was killed, and takes it along when it stops', async ({ rig }) => {
  await rig.agent();
  await (await rig.serve()).stop('SIGKILL');
  const bar = await rig.bar();
  const broker = await rig.serve();
  expect(await broker.stop()).toEqual([0, null]);
  expect([isRunning(bar), rig.starts().length, rig.json('slot-0.json').text]).toEqual([false, 1, '']);
});

test('a bar that crashes is started again', async ({ rig }) => {
  await rig.agent();
  await rig.serve();
  process.kill(await rig.bar(), 'SIGKILL');
  expect(isRunning(await rig.bar(2))).toBe(true);
});

test.for(['stop', 'reconcile'])('bottombar %s ends a bar that has no broker', async (action, { rig, world }) => {
  await rig.agent();
  await (await rig.serve()).stop('SIGKILL');
  const bar = await rig.bar();
  expect((await world.ctl('bottombar', action)).code).toBe(0);
  expect(isRunning(bar)).toBe(false);
});

test('publish toggles the window of the desktop’s Waybar, and remembers it across a restart', async ({ rig }) => {
  const toggles = (pid) => rig.signals(pid).filter((signal) => signal === SIGUSR2).length;
  const claude = await rig.agent();
  const broker = await rig.serve('bottombar', 'publish');
  const bar = await rig.desktopBar();
  rig.reportReady(bar);
  await rig.until(() => toggles(bar) === 1);
  await broker.stop('SIGKILL');

  const next = await rig.serve('bottombar', 'publish');
  claude.kill();
  await rig.until(() => toggles(bar) === 2 && /false/.test(readFileSync(rig.file('bottom-waybar.visible'), 'utf8')));
  await rig.agent();
  await rig.until(() => toggles(bar) === 3);

  process.kill(bar, 'SIGKILL');
  const restarted = await rig.desktopBar();
  rig.reportReady(restarted);
  await rig.until(() => toggles(restarted) === 1);
  await next.stop();
  await rig.until(() => toggles(restarted) === 2);
  expect([isRunning(restarted), rig.starts().length]).toEqual([true, 2]);
});
