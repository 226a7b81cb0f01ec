import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { readConfig } from '../../src/protocol/config.ts';
import { configure, notifiers, workerIn } from '../support/notifications.ts';
import { entries, StandInClaude } from '../support/stand-in-claude.ts';
import { test } from '../support/test.ts';
import { until } from '../support/wait.ts';

/** Starts a daemon whose command keeps its variables. `told` waits for that many runs, and returns them all. */
async function listening(world, settings = {}) {
  const folder = world.folder('told');
  const command = `env -0 >$$ && cat $$ >&2 && mv $$ ${folder}/$(date +%s%N); exit 3`;
  configure(world, { delay: '0s', command, ...settings });
  const daemon = await world.startDaemon();
  const variablesIn = (name) => {
    const found = readFileSync(join(folder, name), 'utf8').matchAll(/(?<=^|\0)SWITCHBOARD_(\w+)=([^\0]*)/g);
    return Object.fromEntries([...found].map(([, key, value]) => [key, value]));
  };
  async function told(count) {
    await until(() => readdirSync(folder).length >= count, daemon.log);
    return readdirSync(folder).sort().map(variablesIn);
  }
  return { daemon, told };
}

/** The call is known before the session turns red, so its request is there whenever the notice comes due. */
async function waitingToRun(world, folder, command) {
  const claude = await workerIn(world, folder);
  claude.log(entries.toolUse('call', 'Bash', { command }));
  await claude.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command }, tool_use_id: 'call' });
  await world.ctl('list');
  claude.record({ status: 'waiting' });
  return claude;
}

test('with no bus the command still runs, with names as data and no prompt content', async ({ world }) => {
  const { daemon, told } = await listening(world);
  const { pid } = await waitingToRun(world, '$(touch made)', 'echo SECRET');
  const [variables] = await told(1);
  expect(variables).toMatchObject({
    EVENT: 'permission',
    TITLE: '$(touch made) needs approval',
    BODY: 'Bash\nclaude in ~/$(touch made)',
    COUNT: '1',
    AGENT: 'claude',
    CWD: world.folder('$(touch made)'),
    SELECTOR: expect.stringContaining(`:pid:${pid}:`),
    REQUEST: '',
  });
  expect(JSON.stringify(variables)).not.toContain('SECRET');
  await until(() => daemon.log().includes('notification command: exited with 3'));
  expect(daemon.log()).toContain('notifications: there is no session bus');
  expect([existsSync(world.path('made')), notifiers(world)]).toEqual([false, []]);
});

test('a command that asks for the request gets it, and its output stays out of the log', async ({ world }) => {
  const { daemon, told } = await listening(world, { desktop: false, command_gets_request: true });
  await waitingToRun(world, 'api', 'echo SECRET\0');
  expect(await told(1)).toMatchObject([{ REQUEST: 'echo SECRET\ufffd', BODY: expect.stringContaining('SECRET') }]);
  await until(() => daemon.log().includes('exited with 3'));
  expect(daemon.log()).not.toMatch(/SECRET|session bus/);
});

test('what was red before the daemon started is not told', async ({ world }) => {
  const early = await StandInClaude.launch(world, { folder: 'early' });
  early.record({ status: 'waiting' });
  const { told } = await listening(world);
  await world.row(early.pid, { status: 'permission' });
  (await workerIn(world, 'late')).record({ status: 'waiting' });
  expect(await told(1)).toMatchObject([{ NAME: 'late' }]);
});

test('F7: a turn has not finished until its subagents have', async ({ world }) => {
  const { told } = await listening(world, { long_turn: '0s' });
  const claude = await StandInClaude.launch(world, { folder: 'parent' });
  await claude.hook('UserPromptSubmit');
  for (const agent_id of ['a', 'b']) await claude.hook('SubagentStart', { agent_id, agent_type: 'Explore' });
  await claude.hook('Stop');
  await claude.hook('SubagentStop', { agent_id: 'a', agent_type: 'Explore' });
  await world.row(claude.pid, { status: 'delegating' });
  (await workerIn(world, 'other')).record({ status: 'waiting' });
  expect(await told(1)).toMatchObject([{ NAME: 'other' }]);
  await claude.hook('SubagentStop', { agent_id: 'b', agent_type: 'Explore' });
  expect((await told(2))[1]).toMatchObject({ EVENT: 'finished', NAME: 'parent' });
});

test.for([
  [{ delay: 'soon' }, 'notifications.delay must be a duration'],
  [{ on: ['red'] }, 'notifications.on.0 must be one of permission, error, finished, limit_lifted'],
  [{ command: ['curl'] }, 'notifications.command must be a shell command'],
  [{ command: 'true', desktop_show_request: false }, 'notifications.desktop_show_request is not a setting'],
])('%j is complained of, and leaves notifications on with no content', async ([settings, problem], { world }) => {
  configure(world, settings);
  const { config, problems } = await readConfig(world.path('.config/switchboard/config.json'));
  expect(problems).toEqual([expect.stringContaining(problem)]);
  expect(config.notifications).toMatchObject({ desktop: true, desktop_shows_request: false });
  expect(config.notifications.command).toBeUndefined();
});
