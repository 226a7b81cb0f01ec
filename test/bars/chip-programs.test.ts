import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { test } from '../support/test.ts';
import { ROOT } from '../support/tools.ts';
import { until } from '../support/wait.ts';

function follow(world, command, ...args) {
  let output = '';
  const { stdout } = world.spawn(command, args);
  stdout.setEncoding('utf8').on('data', (text) => {
    output += text;
  });
  const lines = () => output.split('\n').slice(0, -1);
  const shows = (pattern) =>
    until(
      () => pattern.test(lines().at(-1)),
      () => output,
    );
  return { lines, shows };
}

test('switchboard-polybar follows the daemon, a status and a rename, and never repeats a line', async ({ world }) => {
  const bar = follow(world, 'switchboard-polybar', '-idle-color=#123');
  await bar.shows(/^%\{F#707880\}✕%\{F-\}$/);
  const daemon = await world.startDaemon();
  await bar.shows(/^$/);
  const claude = await StandInClaude.launch(world, { folder: 'storefront' });
  claude.record({ status: 'idle', name: 'cart' });
  await bar.shows(/%\{F#123\}● storefront-cart%/);
  await world.ctl('name', 'set-full', '--cwd', claude.cwd, '--name', 'Not on the bar');
  await world.ctl('name', 'set', claude.cwd, 'sf');
  await bar.shows(/● sf-cart%/);
  claude.record({ status: 'waiting', waitingFor: 'permission prompt' });
  await bar.shows(/%\{F#A54242\}● sf-cart%/);
  await daemon.stop();
  await bar.shows(/✕/);
  expect(bar.lines().filter((line, index, all) => line === all[index - 1])).toEqual([]);
});

test("eww's feed has every field that its widget reads", async ({ world, daemon: _ }) => {
  const bar = follow(world, 'switchboard-ctl', 'bar', 'eww');
  (await StandInClaude.launch(world)).record({ status: 'busy', name: 'a&b' });
  await bar.shows(/● project-a&#38;b/);
  const row = JSON.parse(bar.lines().at(-1));
  const { stdout: widget } = await world.ctl('bar', 'eww', '--config');
  const read = (name) => [...widget.matchAll(new RegExp(`\\{${name}\\.(\\w+)`, 'g'))].map(([, key]) => key).sort();
  expect([read('switchboard_row'), read('chip')]).toEqual([Object.keys(row).sort(), Object.keys(row.chips[0]).sort()]);
  expect((await world.ctl('bar', 'eww', '--styles')).stdout).toContain(`.${row.chips[0].class.split(' ')[0]} {`);
});

test.for([
  ['switchboard-polybar --working-color green', 2, '#RGB, #RRGGBB or #AARRGGBB'],
  ['switchboard-polybar --max-sessions=-1', 2, 'a whole number'],
  ['switchboard-ctl bar lemonbar', 2, 'use i3blocks, eww, tmux'],
  ['switchboard-ctl bar i3blocks; exit $?', 1, 'only i3blocks can run this'],
])('%s fails', async ([line, code, cause], { world }) => {
  expect(await world.run('sh', ['-c', line])).toEqual({ code, stdout: '', stderr: expect.stringContaining(cause) });
});

test('an i3blocks click is for the session that its block drew last', async ({ world }) => {
  const script = world.write('blocks/block.sh', readFileSync(join(ROOT, 'integrations/i3blocks/block.sh'), 'utf8'));
  const run = (BLOCK_BUTTON) => world.run('sh', [script], { env: { BLOCK_NAME: 'switchboard-0', BLOCK_BUTTON } });
  world.write('blocks/switchboard-0', 'first\ntouch first\n');
  expect((await run('')).stdout).toBe('first\n');
  world.write('blocks/switchboard-0', 'second\ntouch second\n');
  expect((await run('1')).stdout).toBe('second\n');
  await until(() => existsSync(world.path('first')));
  expect(existsSync(world.path('second'))).toBe(false);
});
