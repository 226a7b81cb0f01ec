import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { LIMITS, UserCommand } from '../../../src/seams/notify/command.ts';
import { test } from '../../support/test.ts';
import { until } from '../../support/wait.ts';

const allEnd = (world) => expect.poll(() => world.processes(), { timeout: 10_000 }).toEqual([]);

test('a command that hangs is ended with all that it started, which frees its place', async ({ world }) => {
  const command = new UserCommand('sleep 600 & wait', { ...LIMITS, runMs: 300, atOnce: 2 });
  expect([1, 2, 3].map(() => command.run(world.env))).toEqual([true, true, false]);
  await until(() => command.run(world.env));
  await allEnd(world);
});

test('what a command leaves in the background ends with it', async ({ world }) => {
  new UserCommand('sleep 600 & touch "$HOME/ran"').run(world.env);
  await until(() => existsSync(world.path('ran')));
  await allEnd(world);
});

test('a command runs only so often', async ({ world }) => {
  const runs = world.write('runs', '');
  const command = new UserCommand('echo >>"$HOME/runs"', { ...LIMITS, perMinute: 2 });
  expect([1, 2, 3].map(() => command.run(world.env))).toEqual([true, true, false]);
  await until(() => readFileSync(runs, 'utf8') === '\n\n');
});
