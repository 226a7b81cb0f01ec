import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { statusHistory } from '../support/test.ts';
import { sleep, until } from '../support/wait.ts';
import { gate } from './support/anthropic-mock.ts';
import { SCREEN, test } from './support/real-claude.ts';

const spawns = (prompt, description) => ({
  tool: ['Agent', { description, prompt, subagent_type: 'general-purpose', run_in_background: true }],
});
const rowWhere = (world, pid, test) =>
  until(
    () => test(world.rowOf(pid)) && world.rowOf(pid),
    () => JSON.stringify(world.rowOf(pid)),
  );

test('with no hooks, a nested subagent is shown as the one that waits, and killed ones end', async ({
  world,
  claude,
}) => {
  const { model } = claude;
  const { pane, pid } = await claude.start();
  const [asked, ask] = gate();
  model.on('leaf-task', { tool: ['Bash', { command: 'touch made' }], after: asked });
  model.on('middle-task', spawns('leaf-task', 'Leaf'));
  await pane.say(model.on('delegate this', spawns('middle-task', 'Middle')));
  await rowWhere(world, pid, (row) => row.status === 'delegating' && row.agent_graph.nodes.length === 3);

  ask();
  await pane.shows(SCREEN.permission);
  const row = await rowWhere(world, pid, ({ waiting_for }) => waiting_for?.child_id);
  const [root, middle, leaf] = row.agent_graph.nodes;
  expect([root, middle, leaf]).toMatchObject([
    { attention: 'none' },
    { description: 'Middle', parent_id: root.id, attention: 'none' },
    { description: 'Leaf', parent_id: middle.id, attention: 'approval' },
  ]);
  expect(row).toMatchObject({
    waiting_for: { tool: 'Bash', child_id: leaf.id },
    model: expect.stringMatching(/^claude-/),
    context: { used_tokens: 3300 },
  });
  expect((await world.run('claude-tui', ['-once'])).stdout).toMatch(/└─ ● general-purpose: Leaf +approval/);

  model.on('<task-notification>', {});
  await sleep(800);
  await pane.press('Enter');
  await rowWhere(world, pid, ({ status, agent_graph }) => status === 'idle' && agent_graph.summary.live_children === 0);

  model.on('endless-task', { after: gate()[0] });
  await pane.say(model.on('delegate again', spawns('endless-task', 'Endless')));
  await world.row(pid, { status: 'delegating' });
  await until(async () => {
    await pane.press('C-x', 'C-k');
    await sleep(500);
    return world.rowOf(pid).status !== 'delegating';
  });
  await rowWhere(world, pid, ({ agent_graph }) =>
    agent_graph.nodes.some(({ lifecycle }) => lifecycle === 'interrupted'),
  );
  await world.row(pid, { status: 'idle' });
});

test('with no hooks, a workflow is delegating, with its progress', async ({ world, claude }) => {
  const { model } = claude;
  const { pane, pid } = await claude.start({
    env: { CLAUDE_CODE_WORKFLOWS: '1' },
    settings: { enableWorkflows: true },
  });
  const [finished, finish] = gate();
  const script = `export const meta = { name: 'review-all', description: 'Review' }
await parallel([() => agent('quick-part'), () => agent('slow-part')])`;
  const prompt = model.on('run the flow', { tool: ['Workflow', { script }] });
  model.on('quick-part', {});
  model.on('slow-part', { after: finished });
  await pane.say(prompt);
  await pane.shows(/Run a dynamic workflow/);
  await sleep(800);
  await pane.press('Enter');
  const row = await rowWhere(
    world,
    pid,
    ({ status, claude }) =>
      status === 'delegating' && claude.workflows?.[0].agents_done === 1 && claude.workflows[0].in_flight > 0,
  );
  expect(row.claude.workflows).toMatchObject([{ name: 'review-all', agents_started: 2, in_flight: 1 }]);
  expect(readFileSync(world.statePath, 'utf8')).not.toContain('slow-part');
  finish();
  expect((await world.row(pid, { status: 'idle' })).claude).not.toHaveProperty('workflows');
});

test('with no hooks, a failed sign-in and a lost network are errors, and a 500 is not', async ({ world, claude }) => {
  const { model } = claude;
  const { pane, pid } = await claude.start({ env: { CLAUDE_CODE_MAX_RETRIES: '0' } });
  await pane.say(model.on('sign-in', { failure: { status: 401, type: 'authentication_error' } }));
  expect((await world.row(pid, { status: 'error' })).turn_failure.kind).toBe('auth');
  const statuses = await statusHistory(world, pid);
  await pane.say(model.on('server', { failure: { status: 500, type: 'api_error' } }));
  await pane.shows(/API Error: 500/);
  await sleep(600);
  expect(await statuses()).toEqual(['error', 'working', 'idle']);
  model.close();
  await pane.say('offline');
  expect((await world.row(pid, { status: 'error' })).turn_failure.kind).toBe('unreachable');
});

test('with no hooks, a usage limit has its reset time', async ({ world, claude }) => {
  const reset = Math.floor(Date.now() / 1000) + 7200;
  const fields = {
    status: 'rejected',
    reset: `${reset}`,
    'representative-claim': 'five_hour',
    'overage-status': 'rejected',
  };
  const headers = Object.fromEntries(
    Object.entries(fields).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]),
  );
  const { pane, pid } = await claude.start({
    command: 'env -u ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN=made-up claude',
  });
  await pane.say(claude.model.on('one too many', { failure: { status: 429, type: 'rate_limit_error', headers } }));
  expect((await world.row(pid, { status: 'limited' })).usage_limit.resets_at).toBe(
    new Date(reset * 1000).toISOString(),
  );
});

test('the hooks that setup installs are run by a session that is already open', async ({ world, claude }) => {
  const { pane, pid } = await claude.start();
  expect((await world.ctl('setup', '--yes')).stdout).toContain('Claude Code: done');
  await until(
    async () => {
      await pane.say('hello');
      await sleep(1500);
      return world.rowOf(pid).context?.window_tokens;
    },
    undefined,
    30_000,
  );
  expect(world.rowOf(pid).context.used_percent).toBeTypeOf('number');
  expect(await pane.screen()).not.toMatch(/hook error/i);
});

test('a second background conversation, opened from the list, shows in the row of its terminal', async ({
  world,
  claude,
}) => {
  const { pane, pid } = await claude.start();
  await pane.say('hello');
  await pane.shows(/All done/);
  await until(
    async () => {
      await sleep(800);
      await pane.press('Left');
      await sleep(400);
      return /describe a task/.test(await pane.screen());
    },
    undefined,
    30_000,
  );
  await pane.say(claude.model.on('second task', { tool: ['Bash', { command: 'touch made' }] }));
  const job = await until(
    () => world.state().sessions.find(({ status }) => status === 'permission'),
    undefined,
    30_000,
  );
  expect(job.headless).toBe(true);
  await pane.press('Enter');
  await pane.shows(SCREEN.permission);
  expect((await world.row(pid, { status: 'permission' })).claude.session_id).toBe(job.claude.session_id);
  await expect.poll(() => world.pids()).toEqual([pid]);
});
