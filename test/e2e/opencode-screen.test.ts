import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { until } from '../support/wait.ts';
import { gate } from './support/anthropic-mock.ts';
import { launch, onlySession, openCodeShell, openPrompts, test } from './support/real-others.ts';

const START = /Ask anything/;

async function begin(world, pane, command, ready) {
  await launch(pane, command, ready);
  const { pid } = await onlySession(world, pane);
  const row = (expected) => world.row(pid, expected, 30_000);
  const ctl = async (name, ...args) => {
    const { stdout, stderr } = await world.ctl(name, `${pid}`, ...args);
    return stdout + stderr;
  };
  await row({ status: 'idle' });
  return { pid, row, ctl };
}

async function rename(pane, title) {
  await pane.press('C-r');
  await pane.shows(/Rename Session/i);
  await pane.press('C-e', 'C-u');
  await pane.say(title);
}

async function open(pane, title) {
  await pane.press('C-x', 'l');
  await pane.shows(new RegExp(`Sessions[\\s\\S]*${title}`));
  await pane.press('-l', title);
  await until(async () => !/Beta/.test(await pane.screen()));
  await pane.press('Enter');
}

test('send, read and the row follow the screen through /new, a switch and a resume', async ({ world, model, url }) => {
  await world.startDaemon();
  const pane = await openCodeShell(world, url);
  world.write('.config/opencode/tui.json', '{ "plugin": [] }');
  expect((await world.ctl('setup', '--yes')).code).toBe(0);
  const { pid, row, ctl } = await begin(world, pane, 'opencode', START);
  await pane.say(model.on('first', { text: 'Reply one.' }));
  await pane.shows(/Reply one/);
  await row({ status: 'idle', resolved_name: 'All done.' });
  await rename(pane, 'Alpha');
  const alpha = (await row({ resolved_name: 'Alpha' })).opencode.session_id;

  const [released, release] = gate();
  await pane.say(model.on('left running', { after: released, tools: [['bash', { command: 'touch left' }]] }));
  await row({ status: 'working' });
  await pane.say('/new');
  await pane.shows(START);
  expect(await ctl('send', 'ASTRAY')).toMatch(/no conversation is open/);
  expect(await ctl('read')).not.toContain('Reply one');
  expect((await row({ status: 'delegating' })).resolved_name).not.toBe('Alpha');
  release();
  await row({ status: 'permission' });

  await pane.say(model.on('second', { text: 'Reply two.' }));
  await pane.shows(/Reply two/);
  await row({ status: 'permission', resolved_name: 'All done.' });
  await rename(pane, 'Beta');
  await row({ resolved_name: 'Beta' });
  const [{ id }] = await openPrompts(world);
  expect((await world.ctl('answer', id, 'allow')).code).toBe(0);
  await row({ status: 'idle', resolved_name: 'Beta' });
  expect(existsSync(world.path('project/left'))).toBe(true);
  expect(await ctl('read')).toBe('Reply two.\n');

  await open(pane, 'Alpha');
  await pane.shows(/Reply one/);
  expect(await ctl('read')).toBe('All done.\n');
  expect((await row({ resolved_name: 'Alpha' })).opencode.session_id).toBe(alpha);
  expect(await ctl('send', model.on('after the switch', { text: 'Reply three.' }))).toBe('delivered\n');
  await pane.shows(/after the switch[\s\S]*Reply three/);
  await row({ status: 'idle' });
  await pane.say('/exit');
  await world.gone(pid);

  await pane.say('clear');
  const resumed = await begin(world, pane, 'opencode --continue', /Reply three/);
  const context = { used_tokens: 1050, window_tokens: 100_000 };
  await until(() => world.state().sessions[0].context?.window_tokens);
  expect(await resumed.row({ resolved_name: 'Alpha' })).toMatchObject({ model: 'mock-model', context });
  expect(await resumed.ctl('read')).toBe('Reply three.\n');
  expect(await resumed.ctl('send', model.on('after the resume', { text: 'Reply four.' }))).toBe('delivered\n');
  await pane.shows(/after the resume[\s\S]*Reply four/);
  expect(model.heard).not.toContain('ASTRAY');
});

test('without the screen plugin there is a status, but send and read refuse', async ({ world, model, url }) => {
  await world.startDaemon();
  const pane = await openCodeShell(world, url);
  const { row, ctl } = await begin(world, pane, 'opencode', START);
  await pane.say('hello');
  await pane.shows(/All done/);
  await row({ status: 'idle', resolved_name: 'All done.' });
  expect(await ctl('send', 'ASTRAY')).toMatch(/screen plugin is not running/);
  expect(await ctl('read')).toMatch(/screen plugin is not running/);
  expect(model.heard).not.toContain('ASTRAY');
});
