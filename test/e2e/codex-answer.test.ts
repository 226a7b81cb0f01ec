import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { heldThreads, sharedServerPid } from '../../src/seams/agents/codex/host.ts';
import { statusHistory } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { answer, SCREEN, test } from './support/real-codex.ts';

const OK = { code: 0, stdout: '', stderr: '' };
const escalated = (cmd) => ({
  tool: ['exec_command', { cmd, sandbox_permissions: 'require_escalated', justification: 'May I?' }],
});
const patch = (path, text) => ({
  tool: [
    'exec_command',
    { cmd: `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${path}\n+${text}\n*** End Patch\nEOF` },
  ],
});
const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
const ASKS = {
  tool: ['request_user_input', { questions: [{ id: 'c', header: 'Colour', question: 'Which colour?', options }] }],
};

const hasContent = ({ text, questions }) => text ?? questions;

async function begin(world, codex, command = 'codex') {
  const daemon = await world.startDaemon();
  const { pane, pid } = await codex.start(command);
  await world.row(pid, { status: 'idle' });
  const prompts = async () => JSON.parse((await world.ctl('prompts', '--json')).stdout);
  async function listed(isReady = ({ answers }) => answers.length > 0) {
    let seen = [];
    const find = async () => {
      seen = await prompts();
      return seen.find(isReady);
    };
    return until(find, () => JSON.stringify(seen));
  }
  async function prompt(text, reply, dialog = SCREEN.approval, isReady = undefined) {
    await pane.say(codex.model.on(text, reply));
    await pane.shows(dialog);
    return listed(isReady);
  }
  async function settles(dialog = SCREEN.approval) {
    await world.row(pid, { status: 'idle' }, 20_000);
    await until(
      async () => !dialog.test(await pane.screen()),
      () => `${dialog} to close`,
    );
    expect(await prompts()).toEqual([]);
  }
  async function childAsks() {
    codex.model.on('the task of the child', escalated('touch by-child'));
    const spawn = { tool: ['spawn_agent', { message: 'the task of the child' }] };
    expect(await prompt('delegate', spawn, SCREEN.approval, hasContent)).toMatchObject({
      child: { id: expect.any(String) },
      text: expect.stringContaining('by-child'),
      answers: [],
    });
    await answer(pane, 'y');
    await settles();
  }
  const made = (name) => existsSync(world.path(`project/${name}`));
  const lastInput = () => JSON.stringify(codex.model.requests.findLast(({ text }) => !text?.format).input);
  return { daemon, pane, pid, prompt, listed, settles, childAsks, made, lastInput };
}

test('ctl allows, denies and chooses, the first answer wins, and a child is left to the terminal', async ({
  world,
  codex,
}) => {
  const { daemon, pane, prompt, settles, childAsks, made, lastInput } = await begin(world, codex);
  const allowed = await prompt('first', escalated('touch allowed'));
  expect(allowed).toMatchObject({
    tool: 'Bash',
    text: expect.stringMatching(/touch allowed'\nreason: May I\?\ncwd: .*project$/),
  });
  expect(readFileSync(world.statePath, 'utf8')).not.toMatch(/touch|May I/);
  expect(await world.ctl('answer', allowed.id, 'allow')).toEqual(OK);
  await settles();

  const denied = await prompt('second', escalated('touch denied'));
  expect((await world.ctl('answer', allowed.id, 'allow')).code).toBe(1);
  expect(await world.ctl('answer', denied.id, 'deny', '--message', 'Not on a Friday')).toEqual(OK);
  await settles();
  expect(lastInput()).toContain('Not on a Friday');

  const late = await prompt('third', escalated('touch late'));
  await answer(pane, 'Escape');
  await settles();
  expect((await world.ctl('answer', late.id, 'allow')).code).toBe(1);

  await childAsks();
  expect(['allowed', 'denied', 'late', 'by-child'].filter(made)).toEqual(['allowed', 'by-child']);

  await pane.press('BTab');
  const question = await prompt('ask me', ASKS, /Which colour/);
  expect(question).toMatchObject({ answers: ['choose'], questions: [{ question: 'Which colour?', options }] });
  expect(await world.ctl('answer', question.id, '--choose', 'Blue')).toEqual(OK);
  await settles(/to submit/);
  expect(lastInput()).toContain(String.raw`{\"answers\":[\"Blue\"]}`);
  expect(readFileSync(world.statePath, 'utf8') + daemon.log()).not.toMatch(/touch|Friday|colour|internal error/);
});

test('a patch is shown whole and allowed for the session, and a dead daemon decides nothing', async ({
  world,
  codex,
}) => {
  const { daemon, pane, prompt, listed, settles, made } = await begin(world, codex, 'codex -s read-only');
  const edit = await prompt('edit', patch('notes', 'first words'));
  expect(edit).toMatchObject({
    text: expect.stringMatching(/notes\nfirst words/),
    session_grant: expect.stringMatching(/project\/notes$/),
  });
  expect(await world.ctl('answer', edit.id, 'allow-session')).toEqual(OK);
  await settles();
  await pane.say(codex.model.on('edit again', patch('notes', 'second words')));
  await pane.shows(/edit again[\s\S]*All done/);
  expect(readFileSync(world.path('project/notes'), 'utf8')).toBe('second words\n');

  const before = await prompt('run', escalated('touch survived'));
  process.kill(Number(readFileSync(world.path('run/.switchboard.sock.lock'), 'utf8')), 'SIGKILL');
  await daemon.stop();
  await world.startDaemon();
  expect((await listed()).text).toBe(before.text);
  expect((await world.ctl('answer', before.id, 'allow')).code).toBe(1);
  expect(made('survived')).toBe(false);
  await answer(pane, 'y');
  await settles();
  expect(made('survived')).toBe(true);
});

test('an embedded TUI lists its prompts whole, to be answered in the terminal', async ({ world, codex }) => {
  const { pane, prompt, settles, childAsks } = await begin(world, codex, 'codex --no-daemon');
  const command = await prompt('first', escalated('touch one'), SCREEN.approval, hasContent);
  expect(command).toMatchObject({ answers: [], text: expect.stringMatching(/^touch one\n[\s\S]*May I\?/) });
  expect((await world.ctl('answer', command.id, 'allow')).stderr).toContain('switchboard-ctl focus');
  await answer(pane, 'y');
  await settles();

  await childAsks();

  await pane.press('BTab');
  const question = await prompt('ask me', ASKS, /Which colour/, hasContent);
  expect(question).toMatchObject({ answers: [], questions: [{ question: 'Which colour?', options }] });
});

test('MCP calls and permissions are answered, and the thread unloads once its TUI has left', async ({
  world,
  codex,
}) => {
  codex.set(
    'thread_unload_delay_secs = 1',
    'features.request_permissions_tool = true',
    `mcp_servers.shop = { command = "${process.execPath}", args = ["${join(import.meta.dirname, 'support/mcp-tool.mjs')}"] }`,
  );
  const { pane, pid, prompt, settles, lastInput } = await begin(world, codex);
  const mcpDialog = /Allow the shop MCP server/;
  for (const [page, verdict] of [
    ['draft', 'deny'],
    ['home', 'allow'],
  ]) {
    const call = await prompt(`publish ${page}`, { tool: ['publish', { page }] }, mcpDialog);
    expect(call.text).toContain(`{"page":"${page}"}`);
    expect(await world.ctl('answer', call.id, verdict)).toEqual(OK);
    await settles(mcpDialog);
    expect(lastInput().includes(`published ${page}`)).toBe(verdict === 'allow');
  }

  const permissionsDialog = /Yes, grant/;
  const wish = { tool: ['request_permissions', { reason: 'To fetch', permissions: { network: { enabled: true } } }] };
  const granted = () => JSON.parse(JSON.parse(lastInput()).findLast(({ output }) => output).output);
  const refused = await prompt('ask for the network', wish, permissionsDialog);
  expect(refused.text).toMatch(/To fetch[\s\S]*"enabled":true/);
  expect(await world.ctl('answer', refused.id, 'deny')).toEqual(OK);
  await settles(permissionsDialog);
  expect(granted().permissions.network).toBeFalsy();
  expect(await world.ctl('answer', (await prompt('ask again', wish, permissionsDialog)).id, 'allow-session')).toEqual(
    OK,
  );
  await settles(permissionsDialog);
  expect(granted()).toMatchObject({ permissions: { network: { enabled: true } }, scope: 'session' });

  // With a second TUI there, the link to the server stays up.
  await world.row((await codex.start()).pid, { status: 'idle' });
  const thread = world.rowOf(pid).codex.session_id;
  const isLoaded = () => heldThreads(sharedServerPid(world.path('.codex'))).has(thread);
  expect(isLoaded()).toBe(true);
  await pane.say('/quit');
  await until(
    () => !isLoaded(),
    () => 'the thread to unload',
    30_000,
  );
});

test('F6: automatic review settles a request that is never red', async ({ world, codex }) => {
  codex.set('approvals_reviewer = "auto_review"');
  codex.model.structured.outcome = 'allow';
  const { pane, pid, settles, made } = await begin(world, codex);
  const statuses = await statusHistory(world, pid);
  await pane.say(codex.model.on('reviewed', escalated('touch reviewed')));
  await pane.shows(SCREEN.done);
  await settles();
  expect(made('reviewed')).toBe(true);
  expect(await statuses()).not.toContain('permission');
});
