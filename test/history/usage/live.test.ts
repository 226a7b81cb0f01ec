import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { EmulatedScreen } from '../../support/screen.ts';
import { StandInClaude } from '../../support/stand-in-claude.ts';
import { live, test } from '../../support/test.ts';
import { until } from '../../support/wait.ts';
import { reply } from './lines.ts';

const fresh = (id, output) => reply(id, output, { timestamp: new Date().toISOString() });

function samples(world) {
  const folder = world.folder('.local/state/switchboard/history');
  return readdirSync(folder)
    .flatMap((name) => readFileSync(join(folder, name), 'utf8').split('\n').slice(0, -1))
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type === 'usage_sample');
}

const logged = (world, id) => until(() => samples(world).some((line) => line.usage_event_id === id));

test('L11: the daemon logs each request once, across a restart and up to the exit', async ({ world }) => {
  world.write('.config/switchboard/history.json', '{"enabled":true}');
  const daemon = await world.startDaemon();
  const claude = await StandInClaude.launch(world);
  claude.log(reply('resumed', 1, { timestamp: '2020-01-01T00:00:00.000Z' }));
  for (const output of [9, 9, 159]) claude.log(fresh('first', output));
  claude.log(fresh('child', 1), 'kid');
  claude.record({ status: 'idle' });
  await logged(world, 'child');
  await daemon.stop();

  claude.log(fresh('while-down', 2));
  await world.startDaemon();
  await logged(world, 'while-down');
  claude.log(fresh('last', 3));
  claude.kill();
  await logged(world, 'last');
  const all = samples(world);
  expect(all.map((line) => `${line.usage_event_id} ${line.usage.output_tokens}`).sort()).toEqual([
    'child 1',
    'first 159',
    'first 9',
    'last 3',
    'while-down 2',
  ]);
  expect(all[0]).toMatchObject({ session_id: claude.sessionId, pid: claude.pid, model: 'claude-opus-5-5' });
});

test('a session that began while the daemon was down has all its requests logged', async ({ world }) => {
  world.write('.config/switchboard/history.json', '{"enabled":true}');
  const daemon = await world.startDaemon();
  await world.ctl('activity', 'active');
  await daemon.stop();

  const claude = await StandInClaude.launch(world);
  claude.log(fresh('while-down', 1));
  claude.record({ status: 'idle' });
  await world.startDaemon();
  claude.log(fresh('after', 1));
  claude.prompted();
  await logged(world, 'after');
  expect(samples(world).map((line) => line.usage_event_id)).toEqual(['while-down', 'after']);
});

live('the detail pane shows the cost so far, children included, with history off', async ({ world }) => {
  const claude = await StandInClaude.launch(world);
  claude.log(fresh('own', 1e6));
  claude.log(fresh('child', 1e5), 'kid');
  claude.record({ status: 'idle' });
  const terminal = world.terminal();
  const screen = new EmulatedScreen(terminal);
  terminal.type('claude-tui\n');
  await screen.shows(/\$22\.01 at (stale )?API prices/);
  claude.log(fresh('more', 1e6));
  claude.prompted();
  await screen.shows(/\$42\.01 at/);
});
