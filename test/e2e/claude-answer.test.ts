import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { readImage, readStat } from '../../src/seams/process/proc.ts';
import { rowNow } from '../support/test.ts';
import { sleep, until } from '../support/wait.ts';
import { gate } from './support/anthropic-mock.ts';
import { Pane } from './support/pane.ts';
import { SCREEN, test } from './support/real-claude.ts';

const bash = (command) => ({ tool: ['Bash', { command }] });
const QUESTION = {
  question: 'Which colour?',
  header: 'Colour',
  multiSelect: false,
  options: ['Red', 'Blue'].map((label) => ({ label, description: label })),
};
const asks = { tool: ['AskUserQuestion', { questions: [QUESTION] }] };

const heldHooks = (world) =>
  world.processes().filter((pid) =>
    readImage(readStat(pid) ?? { pid })
      ?.argv.join(' ')
      .includes('--hold'),
  );

/** The real Claude Code with the hooks that setup installs. */
async function begin(world, claude, options = {}) {
  const { pane, pid } = await claude.start({
    ...options,
    command: `switchboard-ctl setup --yes && ${options.command ?? 'claude'}`,
  });
  await world.row(pid, { status: 'idle' });
  const prompts = async () => JSON.parse((await world.ctl('prompts', '--json')).stdout);
  async function prompt(text, reply, dialog = SCREEN.permission) {
    await pane.say(claude.model.on(text, reply));
    await pane.shows(dialog);
    return until(async () => (await prompts()).find(({ answers }) => answers.length > 0));
  }
  const settles = () => world.row(pid, { status: 'idle' }, 20_000);
  return { pane, pid, prompt, prompts, settles, made: (name) => existsSync(world.path(`project/${name}`)) };
}

test('ctl allows, denies, answers a question, and allows for the session', async ({ world, claude }) => {
  const { pane, prompt, settles, made } = await begin(world, claude);
  const allowed = await prompt('first', bash('touch allowed'));
  expect(allowed.text).toBe('touch allowed');
  expect(await world.ctl('answer', allowed.id, 'allow')).toEqual({ code: 0, stdout: '', stderr: '' });
  await settles();

  await world.ctl('answer', (await prompt('second', bash('touch denied'))).id, 'deny', '--message', 'Not on a Friday');
  await pane.shows(/Not on a Friday/);
  await settles();
  expect([made('allowed'), made('denied')]).toEqual([true, false]);

  await world.ctl('answer', (await prompt('third', asks, SCREEN.question)).id, '--choose', 'Blue');
  await pane.shows(/Which colour\? → Blue/);
  await settles();

  const command = bash('sh -c "touch again"');
  await world.ctl('answer', (await prompt('fourth', command)).id, 'allow-session');
  await settles();
  await pane.say(claude.model.on('fifth', command));
  await pane.shows(/fifth[\s\S]*All done/);
  expect(existsSync(world.path('project/.claude/settings.local.json'))).toBe(false);
  expect(readFileSync(world.statePath, 'utf8')).not.toContain('touch');
});

test('a plan is approved', async ({ world, claude }) => {
  const { pane, prompt, settles } = await begin(world, claude, { command: 'claude --permission-mode plan' });
  const { id } = await prompt('plan it', { tool: ['ExitPlanMode', {}] }, /Exit plan mode|like to proceed/);
  expect((await world.ctl('answer', id, 'allow')).code).toBe(0);
  await settles();
  expect(await pane.screen()).not.toContain('plan mode on');
});

test('the list allows, denies and answers a question with one key', async ({ world, claude }) => {
  const { pane, prompt, settles, made } = await begin(world, claude);
  const list = await Pane.open(world, world.home);
  await list.say('claude-tui');
  for (const [text, reply, dialog, shown, key] of [
    ['first', bash('touch allowed'), SCREEN.permission, /│ touch allowed[\s\S]*y allow/, 'y'],
    ['second', bash('touch denied'), SCREEN.permission, /│ touch denied[\s\S]*n deny/, 'n'],
    ['third', asks, SCREEN.question, /│ Which colour\?[\s\S]*2 +Blue[\s\S]*1-2 choose/, '2'],
  ]) {
    await prompt(text, reply, dialog);
    await list.shows(shown);
    await sleep(800);
    await list.press(key);
    await settles();
  }
  await pane.shows(/Which colour\? → Blue/);
  expect([made('allowed'), made('denied')]).toEqual([true, false]);
});

test('when the terminal answers first, either way, the hook is released and the id is spent', async ({
  world,
  claude,
}) => {
  const { pane, prompt, settles, made } = await begin(world, claude);
  for (const [name, key, lateAnswer] of [
    ['approved', 'Enter', 'deny'],
    ['declined', 'Escape', 'allow'],
  ]) {
    const { id } = await prompt(`make ${name}`, bash(`touch ${name}`));
    await sleep(800);
    await pane.press(key);
    await until(() => heldHooks(world).length === 0);
    expect((await world.ctl('answer', id, lateAnswer)).code).toBe(1);
    await settles();
  }
  expect([made('approved'), made('declined')]).toEqual([true, false]);
});

test('after the daemon is killed with a prompt open, no hook is left and the dialog still works', async ({
  world,
  claude,
}) => {
  const { pane, prompt, made } = await begin(world, claude);
  await prompt('a command', bash('touch made'));
  expect(heldHooks(world)).not.toEqual([]);
  process.kill(Number(readFileSync(world.path('run/.switchboard.sock.lock'), 'utf8')), 'SIGKILL');
  await until(() => heldHooks(world).length === 0);
  await sleep(1000);
  expect([made('made'), SCREEN.permission.test(await pane.screen())]).toEqual([false, true]);
  await pane.press('Enter');
  await pane.shows(/All done/);
  expect(made('made')).toBe(true);
});

test("a foreground child's prompt is answered, and a background child's dialog is never hidden", async ({
  world,
  claude,
}) => {
  const spawns = (task, run_in_background) => ({
    tool: ['Agent', { description: 'Child', prompt: task, subagent_type: 'general-purpose', run_in_background }],
  });
  claude.model.on('child-task', bash('touch by-child'));
  const front = await begin(world, claude, { env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' } });
  const asked = await front.prompt('in front', spawns('child-task', false));
  expect(asked.child.name).toBe('general-purpose');
  await world.ctl('answer', asked.id, 'allow');
  await front.settles();
  expect(front.made('by-child')).toBe(true);

  const back = await begin(world, claude);
  await back.pane.say(claude.model.on('behind', spawns('child-task', true)));
  await back.pane.shows(SCREEN.permission);
  await expect
    .poll(back.prompts, { timeout: 10_000 })
    .toMatchObject([{ text: 'touch by-child', answers: [], child: {} }]);
  expect(heldHooks(world)).toEqual([]);
});

test('of two children that ask at once, an answered one leaves the queue, and a late denial fails', async ({
  world,
  claude,
}) => {
  const { pane, prompts, made } = await begin(world, claude, { env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' } });
  const child = (name) => {
    const prompt = claude.model.on(`task-${name}`, bash(`touch ${name}; sleep 600`));
    return ['Agent', { description: name, prompt, subagent_type: 'general-purpose' }];
  };
  await pane.say(claude.model.on('both', { tool: child('one'), alongside: child('two') }));
  await pane.shows(/1 of 2/);
  await until(async () => (await prompts()).filter(({ answers }) => answers.length > 0).length === 2);
  await sleep(800);
  await pane.press('Enter');
  const running = await until(() => ['one', 'two'].find(made));
  const open = await prompts();
  const [allowed, waiting] = [true, false].map((is) => open.find(({ text }) => text.includes(running) === is));

  expect(await world.ctl('answer', allowed.id, 'deny')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('may have allowed it first'),
  });
  expect(await prompts()).toEqual([waiting]);
  expect((await world.ctl('answer', waiting.id, 'deny', '--message', 'Not "now"')).code).toBe(0);
  expect(['one', 'two'].filter(made)).toEqual([running]);
});

test('an agent cannot answer for the user', async ({ world, claude }) => {
  const asker = await begin(world, claude);
  const { id } = await asker.prompt('a command', bash('touch made'));
  const other = await claude.start();
  await other.pane.say(`!switchboard-ctl answer ${id} allow`);
  await other.pane.shows(/only a person may answer/);
  expect(asker.made('made')).toBe(false);
});

test('F15: send leaves a draft alone, and wait and read make the session scriptable', async ({ world, claude }) => {
  const { pane, pid } = await claude.start();
  await world.row(pid, { status: 'idle' });
  await pane.press('-l', 'HALF-TYPED USER DRAFT');
  const [replied, reply] = gate();
  expect((await world.ctl('send', `${pid}`, claude.model.on('AGENT MESSAGE', { after: replied }))).stdout).toBe(
    'delivered\n',
  );
  expect((await rowNow(world, pid)).status).toBe('working');
  expect((await world.ctl('send', `${pid}`, 'one more')).stdout).toMatch(/^queued/);
  reply();
  expect((await world.ctl('wait', `${pid}`, '--until', 'idle', '--timeout', '20s')).code).toBe(0);
  await expect.poll(async () => (await world.ctl('read', `${pid}`)).stdout, { timeout: 5000 }).toBe('All done.\n');
  await pane.shows(/❯.HALF-TYPED USER DRAFT/);
  expect(readFileSync(world.rowOf(pid).claude.transcript, 'utf8')).not.toContain('HALF-TYPED');
});

test('send says when Claude Code holds the message', async ({ world, claude }) => {
  const { pid } = await claude.start({ settings: { crossSessionInbound: 'hold' } });
  await world.row(pid, { status: 'idle' });
  expect((await world.ctl('send', `${pid}`, 'hello')).stdout).toMatch(/^held/);
});
