import { once } from 'node:events';
import { expect } from 'vitest';
import { untilNavigable } from '../support/navigation.ts';
import { askToRun, configure, notifiers, workerIn } from '../support/notifications.ts';
import { test as base } from '../support/test.ts';
import { titledAgent } from '../support/titled-agent.ts';
import { until } from '../support/wait.ts';
import { NotificationDesk } from './support/notification-desk.ts';

const test = base.extend({ desk: async ({ world }, use) => use(await NotificationDesk.open(world)) });

async function ready(desk, settings = {}) {
  configure(desk.world, settings);
  await desk.startDunst();
  return desk.world.startDaemon();
}

const limitEntry = (seconds) => ({
  type: 'assistant',
  isApiErrorMessage: true,
  error: 'rate_limit',
  quotaLimits: { resetsAt: Math.ceil(Date.now() / 1000) + seconds },
  message: { content: [{ type: 'text', text: "You've hit your limit" }], stop_reason: 'stop_sequence' },
});
const prompts = async (world) => JSON.parse((await world.ctl('prompts', '--json')).stdout);
const notifierEnds = (world) => until(() => notifiers(world).length === 0);

test('a red session out of focus is told, a click jumps to it, and a look withdraws it', async ({ world, desk }) => {
  const { desktop } = desk;
  await desk.startDunst();
  await world.startDaemon([], desktop.env);
  const agents = [];
  for (const name of ['api', 'web']) {
    const agent = titledAgent(world, name);
    desktop.spawn('xterm', ['-e', agent.script]);
    agents.push(await agent.started());
    await desktop.window(name);
  }
  const [api, web] = agents;
  await untilNavigable(world, api, web);
  await world.row(web.pid, { focused: true });

  web.record({ status: 'waiting' });
  api.record({ status: 'waiting' });
  await desk.shows(/api needs approval/);
  await desktop.run('dunstctl', 'action');
  await until(async () => (await desktop.focusedTitle()) === 'api');
  await desk.hasOpen(0);

  web.prompted();
  await world.row(web.pid, { status: 'working' });
  web.record({ status: 'waiting' });
  await desk.shows(/web needs approval/);
  await desktop.focus((await desktop.window('web')).id);
  await desk.hasOpen(0);
  await notifierEnds(world);
  await desk.hasHad(2);
});

test('Allow is offered only for a whole request, which stays text and out of the log', async ({ world, desk }) => {
  const daemon = await ready(desk);
  const claude = await workerIn(world, 'api');
  const short = askToRun(world, claude, 'cat <b>SECRET && echo "&amp;"');
  await desk.shows(/Bash: cat &lt;b&gt;SECRET &amp;&amp; echo "&amp;amp;"/);
  expect(await desk.buttons()).toEqual(['Allow', 'Deny', 'Jump']);
  await desk.menu('Allow');
  expect(await short()).toBe('allow');
  claude.prompted();
  await world.row(claude.pid, { status: 'working' });

  const long = askToRun(world, claude, `echo ${'long '.repeat(40)}; rm -r build`);
  await desk.shows(/long.*…/);
  expect(await desk.buttons()).toEqual(['Deny', 'Jump']);
  await desk.menu('Deny');
  expect(await long()).toBe('deny');
  expect(daemon.log()).not.toMatch(/SECRET|internal error/);
});

test('neither a dismissal, the default action nor a signal from another program answers', async ({ world, desk }) => {
  await ready(desk);
  const claude = await workerIn(world, 'api');
  const verdict = askToRun(world, claude, 'make');
  await desk.shows(/Bash: make/);
  const [{ id }] = await prompts(world);
  const [, number] = /\[(\d+),/.exec((await desk.menu())[0]);
  const signal = ['/org/freedesktop/Notifications', 'org.freedesktop.Notifications.ActionInvoked'];
  for (const name of (await desk.askBus('ListNames')).match(/:\d+\.\d+/g)) {
    await desk.desktop.run(
      'dbus-send',
      '--type=signal',
      `--dest=${name}`,
      ...signal,
      `uint32:${number}`,
      `string:allow-${id}`,
    );
  }
  await desk.desktop.run('dunstctl', 'action');
  await desk.shows(/Could not jump/);
  await desk.desktop.run('dunstctl', 'close-all');
  await notifierEnds(world);

  expect(await prompts(world)).toMatchObject([{ id }]);
  claude.prompted();
  expect(await verdict()).toBeUndefined();
  await desk.hasHad(2);
});

test("a press that arrives late cannot answer the session's next prompt", async ({ world, desk }) => {
  await ready(desk);
  const claude = await workerIn(world, 'api');
  const first = askToRun(world, claude, 'make');
  await desk.shows(/Bash: make/);
  const [notifier] = notifiers(world);
  process.kill(notifier, 'SIGSTOP');
  await desk.menu('Allow');
  claude.prompted();
  expect(await first()).toBeUndefined();

  const second = askToRun(world, claude, 'rm -r build');
  await desk.shows(/rm -r build/);
  process.kill(notifier, 'SIGCONT');
  await until(() => !notifiers(world).includes(notifier));
  await desk.menu('Deny');
  expect(await second()).toBe('deny');
});

test('a burst is one notification, which follows its sessions to the last', async ({ world, desk }) => {
  await ready(desk);
  const agents = await Promise.all(['a', 'b', 'c', 'd'].map((name) => workerIn(world, name)));
  for (const agent of agents) agent.record({ status: 'waiting' });
  await desk.shows(/4 sessions need you/);
  await desk.hasOpen(1);
  for (const agent of agents.slice(1)) agent.prompted();
  await desk.shows(/^a needs approval/);
  await desk.hasOpen(1);
  agents[0].kill();
  await desk.hasOpen(0);
});

test('a refused sign-in and a lifted limit are told, and withdrawn when work resumes', async ({ world, desk }) => {
  await ready(desk);
  const [api, web] = [await workerIn(world, 'api'), await workerIn(world, 'web')];
  await api.hook('StopFailure', { error: 'authentication_failed' });
  web.log(limitEntry(10));
  for (const claude of [api, web]) claude.record({ status: 'idle' });
  await desk.shows(/api needs a sign-in/);
  await desk.shows(/web can go on\nIts usage limit has lifted/);
  for (const claude of [api, web]) claude.prompted();
  await desk.hasOpen(0);
  await desk.hasHad(2);
});

test('a server that starts late, restarts or hangs blocks nothing, and catches up', async ({ world, desk }) => {
  const daemon = await world.startDaemon();
  const claude = await workerIn(world, 'api');
  const verdict = askToRun(world, claude, 'make');
  await until(() => daemon.log().includes('no notification server is running'));
  expect((await world.ctl('doctor')).stdout).toMatch(/note +Notifications +.*no notification server is running/);
  await desk.startDunst();
  await desk.shows(/Bash: make/);
  expect((await world.ctl('doctor')).stdout).toMatch(/ok +Notifications +dunst \d/);

  desk.server.kill('SIGKILL');
  await once(desk.server, 'exit');
  await desk.startDunst();
  await desk.shows(/Bash: make/, 2);

  desk.server.kill('SIGSTOP');
  expect((await world.ctl('doctor')).stdout).toMatch(/note +Notifications +.*does not answer/);
  expect((await world.ctl('answer', (await prompts(world))[0].id, 'deny')).code).toBe(0);
  expect(await verdict()).toBe('deny');
  claude.prompted();
  await notifierEnds(world);
  (await workerIn(world, 'web')).record({ status: 'waiting' });
  await until(() => notifiers(world).length === 1);
  desk.server.kill('SIGCONT');
  await desk.shows(/web needs approval/);
  await desk.hasOpen(1);
});

test('a killed daemon takes its notifications along, and the next does not repeat them', async ({ world, desk }) => {
  const daemon = await ready(desk);
  (await workerIn(world, 'api')).record({ status: 'waiting' });
  await desk.shows(/api needs approval/);
  await daemon.stop('SIGKILL');
  await desk.hasOpen(0);
  await notifierEnds(world);

  await world.startDaemon();
  (await workerIn(world, 'web')).record({ status: 'waiting' });
  await desk.shows(/web needs approval/);
  await desk.hasHad(2);
});

test('a bus that ends takes only the notifier with it', async ({ world, desk }) => {
  const daemon = await ready(desk);
  const claude = await workerIn(world, 'api');
  claude.record({ status: 'waiting' });
  await desk.shows(/api needs approval/);
  process.kill(desk.bus.pid, 'SIGKILL');
  await notifierEnds(world);
  await until(() => daemon.log().includes('the session bus failed'));
  claude.prompted();
  await world.row(claude.pid, { status: 'working' });
});

test('a server without markup gets plain text, over a bus that the environment names', async ({ world }) => {
  const desk = await NotificationDesk.open(world, 'i3', `unix:abstract=${world.path('abstract-bus')}`);
  await desk.startDunst('no');
  await world.startDaemon([], { DBUS_SESSION_BUS_ADDRESS: desk.bus.address });
  askToRun(world, await workerIn(world, 'api'), 'make && sort <in');
  await desk.shows(/Bash: make && sort <in/);
  expect(await desk.buttons()).toEqual(['Deny', 'Jump']);
});

test('mako on sway shows a prompt, and its Allow answers it', async ({ world }) => {
  const desk = await NotificationDesk.open(world, 'sway');
  await desk.start('mako');
  await world.startDaemon();
  const verdict = askToRun(world, await workerIn(world, 'api'), 'make');
  const mako = ['--print-reply=literal', '--dest=org.freedesktop.Notifications', '/fr/emersion/Mako'];
  const ask = (method, ...args) => desk.desktop.run('dbus-send', ...mako, `fr.emersion.Mako.${method}`, ...args);
  const [key] = await until(async () => /allow-\w+/.exec(await ask('ListNotifications')));
  await ask('InvokeAction', 'uint32:0', `string:${key}`);
  expect(await verdict()).toBe('allow');
  await until(async () => !(await ask('ListNotifications')).includes('Switchboard'));
});
