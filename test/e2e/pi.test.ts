import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { statusHistory } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { gate } from './support/anthropic-mock.ts';
import {
  HELD_COMMAND,
  launch,
  onlySession,
  openPrompts,
  piShell,
  sendBesideDraft,
  test,
  USAGE_LIMIT,
} from './support/real-others.ts';

const SCREEN = { start: /mock-model/, working: /Working/, permission: /Allow it\?/ };
/** pi has no prompts of its own. */
const DIALOGS = `export default (pi) => {
  pi.on('tool_call', async ({ toolName }, { ui, hasUI }) => {
    if (hasUI && toolName === 'bash' && (await ui.select('Allow it?', ['Yes', 'No'])) !== 'Yes') return { block: true };
  });
  pi.registerTool({
    name: 'ask', label: 'Ask', description: 'Ask', parameters: { type: 'object', properties: {} },
    execute: async (id, input, signal, update, { ui }) => ({ content: [{ type: 'text', text: await ui.select('Which colour?', ['Red']) }] }),
  });
};`;
const bash = (command) => ({ tools: [['bash', { command }]] });

async function start(world, url) {
  world.write('.pi/agent/extensions/dialogs.js', DIALOGS);
  const pane = await piShell(world, url);
  await launch(pane, 'pi', SCREEN.start);
  return pane;
}

test('state.json follows the screen through a whole session', async ({ world, model, url }) => {
  await world.startDaemon();
  const pane = await start(world, url);
  const { pid, follows } = await onlySession(world, pane);
  const first = await follows(SCREEN.start, { agent: 'pi', status: 'idle', model: 'mock-model', headless: undefined });
  const statuses = await statusHistory(world, pid);

  await pane.say(model.on('a long command', bash(HELD_COMMAND)));
  const asking = await follows(SCREEN.permission, { status: 'permission' });
  expect(asking.waiting_for).toEqual({ kind: 'approval', tool: 'bash' });
  expect(await openPrompts(world)).toMatchObject([{ text: `Allow it?\n${HELD_COMMAND}`, answers: [] }]);
  await pane.press('Enter');
  await follows(SCREEN.working, { status: 'working' });
  world.write('project/release', '');
  expect((await follows(/All done/, { status: 'idle' })).context).toMatchObject({
    used_tokens: 1050,
    window_tokens: 100_000,
  });
  expect(existsSync(first.pi.transcript)).toBe(true);

  await pane.say(model.on('a question', { tools: [['ask', {}]] }));
  expect((await follows(/Which colour/, { status: 'permission' })).waiting_for.kind).toBe('user_input');
  await pane.press('Enter');
  await world.row(pid, { status: 'idle' });

  await pane.say(model.on('a turn to escape', { after: gate()[0] }));
  await follows(SCREEN.working, { status: 'working' });
  await pane.press('Escape');
  await world.row(pid, { status: 'idle' });

  await pane.say(model.on('an outage', { failure: { status: 503, error: { message: 'Service unavailable' } } }));
  expect((await follows(/Retry failed/, { status: 'error' })).turn_failure.kind).toBe('unreachable');

  const resets_at = Math.floor(Date.now() / 1000) + 3600;
  await pane.say(model.on('one too many', { failure: { status: 429, error: { ...USAGE_LIMIT.error, resets_at } } }));
  const { usage_limit } = await follows(/Retry failed[^\n]*429/, { status: 'limited' });
  expect(usage_limit).toMatchObject({ resets_at: new Date(resets_at * 1000).toISOString(), source: 'pi_hook' });

  await pane.say('/name Tidy up');
  await world.row(pid, { resolved_name: 'Tidy up' });
  await pane.say('/new');
  expect((await world.row(pid, { status: 'idle', resolved_name: undefined })).pi.session_id).not.toBe(
    first.pi.session_id,
  );
  await pane.say('/reload');
  await pane.shows(/Reloaded/);
  await pane.say(model.on('another command', bash('true')));
  await follows(SCREEN.permission, { status: 'permission' });

  const asked = ['working', 'permission', 'working', 'idle'];
  expect(await statuses()).toEqual([
    ...['idle', ...asked, ...asked, 'working', 'idle'],
    ...['working', 'error', 'working', 'limited', 'idle', 'working', 'permission'],
  ]);
  expect(world.pids()).toEqual([pid]);
});

test('F15: send leaves a draft alone, before the first prompt and after /new', async ({ world, model, url }) => {
  await world.startDaemon();
  const pane = await start(world, url);
  const { pid, follows } = await onlySession(world, pane);
  const first = await follows(SCREEN.start, { status: 'idle' });
  await sendBesideDraft(world, pane, model, pid);

  await pane.press('C-u');
  await pane.say('/new');
  await until(() => world.rowOf(pid).pi.session_id !== first.pi.session_id);
  expect((await world.ctl('send', `${pid}`, 'a fresh start')).stdout).toBe('delivered\n');
  await follows(/a fresh start[\s\S]*All done/, { status: 'idle' });
  expect((await world.ctl('read', `${pid}`, '--last', '5')).stdout).toBe('All done.\n');
});

test('it works on while the daemon is down or frozen, and its status comes back', async ({ world, model, url }) => {
  const pane = await start(world, url);
  await pane.say(model.on('a first command', bash('true')));
  await pane.shows(SCREEN.permission);

  const late = await world.startDaemon();
  const { pid, follows } = await onlySession(world, pane);
  await follows(SCREEN.permission, { status: 'permission' });
  await late.stop();
  await pane.press('Enter');
  await pane.shows(/All done/);

  const restarted = await world.startDaemon();
  await world.row(pid, { status: 'idle' });
  process.kill(restarted.pid, 'SIGSTOP');
  await pane.say(`${model.on('a plain turn', {})}`);
  await pane.shows(/All done[\s\S]*All done/);
  await pane.say('/quit');
  await until(() => !existsSync(`/proc/${pid}`));
  process.kill(restarted.pid, 'SIGCONT');
  await world.gone(pid);
});

test('print mode is headless and still ends, and an RPC server has a row only while it works', async ({
  world,
  model,
  url,
}) => {
  const pane = await piShell(world, url);
  await pane.say(`pi -p '${model.on('a long command', bash(HELD_COMMAND))}'`);
  await until(() => existsSync(world.path('project/started')), undefined, 60_000);
  // By now its command line is overwritten.
  await world.startDaemon();
  const { pid } = await onlySession(world, pane);
  await world.row(pid, { status: 'working', headless: true });
  world.write('project/release', '');
  await world.gone(pid);

  const [replied, reply] = gate();
  const request = JSON.stringify({ type: 'prompt', message: model.on('a plain turn', { after: replied }) });
  await pane.say(`(echo '${request}'; cat) | pi --mode rpc >/dev/null`);
  const server = await onlySession(world, pane);
  await world.row(server.pid, { status: 'working', headless: true });
  reply();
  await world.gone(server.pid);
  expect(existsSync(`/proc/${server.pid}`)).toBe(true);
});
