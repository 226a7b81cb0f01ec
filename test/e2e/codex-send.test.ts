import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { until } from '../support/wait.ts';
import { gate } from './support/anthropic-mock.ts';
import { SCREEN, test } from './support/real-codex.ts';

test('F15: send leaves a draft alone, and wait and read make the session scriptable', async ({ world, codex }) => {
  const daemon = await world.startDaemon();
  const { pane, pid } = await codex.start();
  await world.row(pid, { status: 'idle' });
  const send = async (text) => (await world.ctl('send', `${pid}`, text)).stdout;
  await pane.press('-l', 'HALF-TYPED USER DRAFT');
  const [replied, reply] = gate();
  expect(await send(codex.model.on('AGENT MESSAGE', { after: replied }))).toBe('delivered\n');
  expect((await world.ctl('wait', `${pid}`, '--until', 'idle,working')).stdout).toBe('working\n');
  expect(await send('one more')).toMatch(/^queued/);
  reply();
  await pane.shows(/AGENT MESSAGE[\s\S]*All done[\s\S]*one more[\s\S]*All done[\s\S]*HALF-TYPED USER DRAFT/);
  const first = (await world.row(pid, { status: 'idle' })).codex;
  expect(JSON.parse((await world.ctl('read', `${pid}`, '--last', '5', '--json')).stdout)).toEqual([
    'All done',
    'All done',
  ]);
  expect(readFileSync(first.transcript, 'utf8')).not.toContain('HALF-TYPED');

  await pane.press('C-u');
  await pane.say('/clear');
  await until(() => world.rowOf(pid).codex.session_id !== first.session_id);
  expect(await send('into the new thread')).toBe('delivered\n');
  await pane.shows(/into the new thread[\s\S]*All done/);
  expect(readFileSync(world.statePath, 'utf8') + daemon.log()).not.toMatch(/AGENT MESSAGE|one more/);
});

test('F15: send reaches an embedded TUI once it has had a prompt', async ({ world, codex }) => {
  await world.startDaemon();
  const { pane, pid } = await codex.start('codex --no-daemon');
  await world.row(pid, { status: 'idle' });
  expect(await world.ctl('send', `${pid}`, 'too early')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/unsupported.*first prompt/),
  });
  await pane.say('hello');
  await pane.shows(SCREEN.done);
  await world.row(pid, { status: 'idle' });
  await pane.press('-l', 'HALF-TYPED USER DRAFT');
  const [replied, reply] = gate();
  // Which of the two depends on when the TUI next looks into its queue.
  const sent = await world.ctl('send', `${pid}`, codex.model.on('AGENT MESSAGE', { after: replied }));
  expect(sent).toMatchObject({ stderr: '', stdout: expect.stringMatching(/^(delivered|queued)/) });
  await world.row(pid, { status: 'working' }, 30_000);
  expect((await world.ctl('send', `${pid}`, 'one more')).stdout).toMatch(/^queued.*after the current turn/);
  reply();
  await pane.shows(/AGENT MESSAGE[\s\S]*one more[\s\S]*All done[\s\S]*HALF-TYPED USER DRAFT/);
  expect((await world.ctl('read', `${pid}`)).stdout).toBe('All done\n');
});
