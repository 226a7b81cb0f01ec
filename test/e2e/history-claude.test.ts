import { expect } from 'vitest';
import { awaitLine, logged } from '../daemon/history/rig.ts';
import { sleep, until } from '../support/wait.ts';
import { gate } from './support/anthropic-mock.ts';
import { SCREEN, test } from './support/real-claude.ts';

test('a real session with a subagent, an approval and /clear gives two lanes and none of its content', async ({
  world,
  claude,
}) => {
  const { model } = claude;
  await world.ctl('history', 'enable', '--detail', 'full');
  const { pane, pid } = await claude.start();
  const [asked, ask] = gate();
  const task = {
    description: 'Look',
    prompt: 'secret-task',
    subagent_type: 'general-purpose',
    run_in_background: true,
  };
  model.on('secret-task', { tool: ['Bash', { command: 'touch secret-file' }], after: asked });
  await pane.say(model.on('secret prompt', { tool: ['Agent', task] }));
  await awaitLine(world, { to: 'delegating' });
  ask();
  await pane.shows(SCREEN.permission);
  await awaitLine(world, { to: 'permission' });
  model.on('<task-notification>', {});
  // The dialog ignores keys in its first moments.
  await sleep(800);
  await pane.press('Enter');
  await awaitLine(world, { type: 'subagent_stop' });
  await world.row(pid, { status: 'idle' });
  await pane.say('/clear');
  await until(() => logged(world, 'session_start').some((line) => line.prev_session_id));
  process.kill(pid, 'SIGKILL');
  await awaitLine(world, { type: 'session_end' });

  const { lanes, totals, waiting } = JSON.parse((await world.ctl('timeline', '--json', '--since', 'yesterday')).stdout);
  expect(lanes).toMatchObject([
    { pid, subagents: [{ agent_type: 'general-purpose', description: 'Look' }] },
    { pid, active: 0, start: lanes[0].end },
  ]);
  expect([totals.subagents, waiting.projects[0].prompts]).toEqual([1, 1]);
  expect(waiting.blocked).toBeGreaterThan(800e6);
  expect(JSON.stringify(logged(world))).not.toContain('secret');
});
