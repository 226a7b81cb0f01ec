import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { standInSystemctl } from '../support/stand-in-systemctl.ts';
import { test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { Desktop } from './support/desktop.ts';
import { agentWindow, BottomBar, CHIP_COLOURS, useSharpText } from './support/x11-bar.ts';

const { working, idle, permission } = CHIP_COLOURS;

test('W14: Polybar, started as its unit starts it, draws live sessions and a click reaches each', async ({ world }) => {
  useSharpText(world);
  const desktop = await Desktop.start(world, 'i3');
  onTestFinished(() => desktop.stop());
  standInSystemctl(world);
  await world.ctl('setup', '--service', '--yes');
  const daemon = await world.startDaemon([], desktop.env);
  const command = ['polybar', `--config=${world.path('.config/polybar/switchboard.ini')}`, 'switchboard'];
  desktop.spawn('/bin/sh', [world.path('.local/state/switchboard/launch'), ...command], {
    PATH: '/usr/bin:/bin',
    SWITCHBOARD_ARGS: '--max-label 0',
  });
  const bar = new BottomBar(desktop, 30);
  const first = await agentWindow(world, desktop, 'api', { status: 'busy', name: '%{A1:touch ran:}MMMMMMMM%{A}%' });
  const second = await agentWindow(world, desktop, 'web', { status: 'idle', name: 'Ünï 日本語' });
  const third = await agentWindow(world, desktop, 'docs', { status: 'waiting', waitingFor: 'permission prompt' });
  const reaches = async (agent, ...click) => {
    await bar.click(...click);
    await until(async () => (await desktop.focused())?.id === agent.windowId);
  };

  await bar.shows(permission);
  await reaches(first, working, 0.7);
  await reaches(second, idle);
  await reaches(third, permission);
  expect(existsSync(join(world.home, 'ran'))).toBe(false);

  await world.ctl('name', 'set', second.cwd, 'w');
  expect((await world.ctl('pick')).stdout).toContain('\t  w-Ünï 日本語\t');

  // The list reorders by workspace.
  await desktop.moveToWorkspace(first.windowId, 2);
  await until(async () => (await bar.shows(working))[0] > (await bar.shows(permission))[0]);
  await reaches(first, working);
  await reaches(third, working, 0.5, 3);

  third.kill();
  await bar.loses(permission);
  await daemon.stop();
  await bar.loses(working);
  await world.startDaemon([], desktop.env);
  await bar.shows(working);
});

test('Polybar ends on the last of several changes that come together', async ({ world }) => {
  useSharpText(world);
  const desktop = await Desktop.start(world, 'i3');
  const session = { pid: 7, cwd: '/app', hostname: 'box', started_at: '2026-01-02T03:04:05Z' };
  const line = (status) => `${JSON.stringify({ snapshot: { sessions: [{ ...session, status }] } })}\n`;
  const daemon = createServer((socket) => socket.on('error', () => {}).write(line('idle')));
  onTestFinished(() => desktop.stop().then(() => daemon.close()));
  await once(daemon.listen(world.socketPath), 'listening');
  const config = world.write('bar.ini', (await world.ctl('bar', 'polybar', '--config')).stdout);
  const polybar = desktop.spawn('polybar', [`--config=${config}`, 'switchboard']);
  const [socket] = await once(daemon, 'connection');
  const bar = new BottomBar(desktop, 30);
  await bar.shows(idle);

  polybar.kill('SIGSTOP');
  socket.write(line('working') + line('permission'));
  setTimeout(() => polybar.kill('SIGCONT'), 50);
  expect(await bar.shows(permission)).not.toEqual([]);
});
