/** A real agent in its terminal calls the hub over MCP, and a real agent of another kind does the work. */
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { gate } from './support/anthropic-mock.ts';
import { hears, hubFor, nextPrompt, player, SLOW_MS } from './support/players.ts';

const OTHERS = ['codex', 'opencode', 'pi'];
const PAIRS = [...OTHERS.map((other) => ['claude', other]), ...OTHERS.map((other) => [other, 'claude'])];

test.for(PAIRS)('%s delegates to %s', { timeout: 240_000 }, async ([from, to], { world }) => {
  const [asker, worker] = [await player(world, from), await player(world, to)];
  const hub = await hubFor(world, worker);
  // Codex would first ask for its hooks to be trusted.
  if (from !== 'codex') expect(await world.ctl('setup', '--yes')).toMatchObject({ code: 0 });
  expect(await world.ctl('setup', '--mcp', '--yes')).toMatchObject({ code: 0 });
  const pane = await asker.open();
  const pid = await until(() => world.pids()[0], undefined, SLOW_MS);
  const is = (status) => world.row(pid, { status }, SLOW_MS);
  let turns = 0;
  const call = (tool, input) => pane.say(asker.on(`step-${++turns}.`, { tool: asker.hubTool(tool, input) }));
  const newest = async () => (await hub.call('agent_tickets')).tickets[0];

  // A blocking ask, which needs the person.
  const job = worker.on('make-the-file', { tool: worker.shell('touch made') });
  await call('agent_ask', { to, prompt: job, name: 'mate' });
  const prompt = await nextPrompt(world);
  expect(prompt).toMatchObject({
    session: { pid },
    child: { name: 'mate' },
    text: expect.stringContaining('touch made'),
  });
  expect((await is('permission')).agent_graph.nodes).toMatchObject([{}, { role: to, attention: 'approval' }]);
  expect(world.pids()).toEqual([pid]);
  expect(existsSync(world.path('project/made'))).toBe(false);
  expect(await world.ctl('answer', prompt.id, 'allow')).toMatchObject({ code: 0 });
  const first = await newest();
  await hears(asker, new RegExp(`${first.ticket}.{1,200}state\\W+done\\W+text\\W+All done`));
  expect(existsSync(world.path('project/made'))).toBe(true);
  await is('idle');

  // A ticket, steered, whose result wakes the asker.
  const [held, release] = gate();
  await call('agent_ask_async', { to: 'mate', prompt: worker.on('slow-job', { after: held }) });
  await hears(worker, 'slow-job');
  await is('delegating');
  await call('agent_steer', { to: 'mate', text: 'also-do-this' });
  await hears(asker, /status\W+working/);
  await is('delegating');
  release();
  await hears(asker, new RegExp(`Ticket ${(await newest()).ticket} of worker:\\w+: done`));
  expect(worker.heard()).toContain('also-do-this');
  await is('idle');

  await call('agent_ask_async', { to: 'mate', prompt: worker.on('endless-job', { after: gate()[0] }) });
  await hears(worker, 'endless-job');
  await is('delegating');
  await call('agent_abort', { to: 'mate' });
  await hears(asker, new RegExp(`${(await newest()).ticket}.{1,200}state\\W+aborted`));
  expect((await is('idle')).agent_graph.nodes).toMatchObject([{}, { id: first.worker, runtime: 'idle' }]);
  for (const { ticket } of [first, await newest()]) expect(asker.heard()).not.toContain(`Ticket ${ticket}`);
  expect(hub.log()).not.toContain('internal error');
});
