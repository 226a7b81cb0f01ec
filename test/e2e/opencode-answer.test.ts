import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { sleep, until } from '../support/wait.ts';
import { Pane } from './support/pane.ts';
import { launch, onlySession, openCodeShell, openPrompts, sendBesideDraft, test } from './support/real-others.ts';

const DIALOG = /Allow once/;
const QUESTION = {
  question: 'Which colour?',
  header: 'Colour',
  options: ['Red', 'Blue'].map((label) => ({ label, description: label })),
};
const asks = { tools: [['question', { questions: [QUESTION] }]] };
const bash = (command) => ({ tools: [['bash', { command }]] });
const DONE = { code: 0, stdout: '', stderr: '' };

async function begin(world, model, url, command = 'opencode') {
  const daemon = await world.startDaemon();
  const pane = await openCodeShell(world, url);
  expect((await world.ctl('setup', '--yes')).code).toBe(0);
  await launch(pane, command, /Ask anything/);
  const { pid } = await onlySession(world, pane);
  const settles = () => world.row(pid, { status: 'idle' }, 30_000);
  await settles();
  const offered = () => until(async () => (await openPrompts(world)).find(({ answers }) => answers.length > 0));
  async function prompt(text, reply, dialog = DIALOG) {
    await pane.say(model.on(text, reply));
    await pane.shows(dialog);
    return offered();
  }
  async function answer({ id }, ...words) {
    expect(await world.ctl('answer', id, ...words)).toEqual(DONE);
    await settles();
  }
  const made = (name) => existsSync(world.path(`project/${name}`));
  return { daemon, pane, pid, prompt, offered, answer, settles, made };
}

test('ctl allows, denies, answers a question and a child, and allows for the session', async ({
  world,
  model,
  url,
}) => {
  const { pane, prompt, answer, made } = await begin(world, model, url);
  const allowed = await prompt('first', bash('touch allowed'));
  expect(allowed).toMatchObject({ text: 'touch allowed', tool: 'bash', answers: ['allow', 'allow-session', 'deny'] });
  await answer(allowed, 'allow');

  const edit = await prompt('second', { tools: [['write', { filePath: 'denied', content: 'a new line\n' }]] });
  expect(edit.text).toMatch(/project\/denied\n[\s\S]*\+a new line/);
  expect(readFileSync(world.statePath, 'utf8')).not.toContain('a new line');
  await answer(edit, 'deny', '--message', 'Not on a Friday');
  expect(model.heard).toContain('Not on a Friday');
  expect([made('allowed'), made('denied')]).toEqual([true, false]);

  await answer(await prompt('third', asks, /Which colour/), '--choose', 'Blue');
  expect(model.heard).toMatch(/Which colour\?\W+Blue/);
  await answer(await prompt('ask again', asks, /dismiss/), 'deny', '--message', 'Pick one yourself');
  expect(model.heard).toContain('Pick one yourself');
  await answer(await prompt('ask once more', asks, /dismiss/), 'deny');

  const task = {
    description: 'Look',
    prompt: model.on('child-task', bash('touch by-child')),
    subagent_type: 'general',
  };
  const byChild = await prompt('fourth', { tools: [['task', task]] });
  expect(byChild).toMatchObject({ text: 'touch by-child', child: { name: 'general' } });
  await answer(byChild, 'allow');
  expect(made('by-child')).toBe(true);

  const lasting = await prompt('fifth', bash('touch once'));
  expect(lasting.session_grant).toMatch(/^bash\(touch \*\)/);
  await answer(lasting, 'allow-session');
  await pane.say(model.on('sixth', bash('touch unasked')));
  await until(() => made('unasked'));
});

test('the list allows, denies and answers a question with one key', async ({ world, model, url }) => {
  const { prompt, settles, made } = await begin(world, model, url);
  const list = await Pane.open(world, world.home);
  await list.say('claude-tui');
  for (const [text, reply, dialog, shown, key] of [
    ['first', bash('touch allowed'), DIALOG, /│ touch allowed[\s\S]*y allow/, 'y'],
    ['second', bash('touch denied'), DIALOG, /│ touch denied[\s\S]*n deny/, 'n'],
    ['third', asks, /Which colour/, /│ Which colour\?[\s\S]*2 +Blue[\s\S]*1-2 choose/, '2'],
  ]) {
    await prompt(text, reply, dialog);
    await list.shows(shown);
    // The list ignores keys for a moment after a prompt appears.
    await sleep(800);
    await list.press(key);
    await settles();
  }
  expect(model.heard).toMatch(/Which colour\?\W+Blue/);
  expect([made('allowed'), made('denied')]).toEqual([true, false]);
  await list.shows(/All done/);
});

test('the first answer wins, and the dialog outlives the daemon', async ({ world, model, url }) => {
  const { daemon, pane, prompt, offered, answer, settles, made } = await begin(world, model, url);
  const spent = [];
  for (const [name, key, lateAnswer] of [
    ['approved', 'Enter', 'deny'],
    ['declined', 'Escape', 'allow'],
  ]) {
    const { id } = await prompt(`make ${name}`, bash(`touch ${name}`));
    await pane.press(key);
    await settles();
    expect((await world.ctl('answer', id, lateAnswer)).code).toBe(1);
    spent.push(id);
  }
  await answer(await prompt('make refused', bash('touch refused')), 'deny');
  await pane.press('Enter');

  spent.push((await prompt('make orphan', bash('touch orphan'))).id);
  await daemon.stop('SIGKILL');
  const second = await world.startDaemon();
  expect((await offered()).text).toBe('touch orphan');
  for (const id of spent) expect((await world.ctl('answer', id, 'allow')).code).toBe(1);
  await second.stop('SIGKILL');
  expect(['approved', 'declined', 'refused', 'orphan'].filter(made)).toEqual(['approved']);
  await pane.shows(DIALOG);
  await pane.press('Enter');
  await until(() => made('orphan'));
});

test('F15: send leaves a draft alone and keeps the mode, once there is a conversation', async ({
  world,
  model,
  url,
}) => {
  const { pane, pid, settles } = await begin(world, model, url, 'opencode --agent plan');
  expect(await world.ctl('send', `${pid}`, 'too early')).toMatchObject({ code: 1 });
  await pane.say('hello');
  await pane.shows(/All done/);
  await settles();
  await sendBesideDraft(world, pane, model, pid);
  expect(await pane.screen()).toMatch(/Second reply\.\s+\S+ +Plan/);
  expect(model.heard).not.toContain('too early');
});
