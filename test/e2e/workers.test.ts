/** Each real agent as a worker. */
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { expect } from 'vitest';
import { isUnderKeeper } from '../../src/seams/process/keeper.ts';
import { test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { gate } from './support/anthropic-mock.ts';
import { hears, hubFor, nextPrompt, player, SLOW_MS } from './support/players.ts';
import { HELD_COMMAND, openPrompts } from './support/real-others.ts';

const TOOLS = { claude: 'Bash', codex: 'Bash', opencode: 'bash', pi: 'bash', gemini: 'execute' };
const COLOURS = ['Red', 'Blue'].map((label) => ({ label, description: label }));
const QUESTIONS = [{ question: 'Which colour?', header: 'Colour', multiSelect: false, options: COLOURS }];

async function stage(world, name, env = {}, command = undefined) {
  const worker = await player(world, name);
  const hub = await hubFor(world, { name, env: { ...worker.env, ...env } }, command);
  let order = { to: name, name: 'mate', cwd: world.folder('project') };
  async function ask(prompt, reply, where = undefined) {
    const { ticket } = await hub.call('agent_ask_async', { ...(where ?? order), prompt: worker.on(prompt, reply) });
    if (!where) order = { to: 'mate' };
    return () => hub.call('agent_tickets', { ticket, timeoutMs: SLOW_MS });
  }
  async function answer(...words) {
    const prompt = await nextPrompt(world);
    expect(await world.ctl('answer', prompt.id, ...words)).toMatchObject({ code: 0, stderr: '' });
    return prompt;
  }
  return { worker, hub, ask, answer, made: (file) => existsSync(world.path(`project/${file}`)) };
}

test.for(Object.keys(TOOLS))('%s: allowed, denied, aborted, and gone with the hub', async (name, { world }) => {
  const { worker, hub, ask, answer, made } = await stage(world, name);
  const allowed = await ask('first-job', { tool: worker.shell('touch yes') });
  expect((await answer('allow')).text).toContain('touch yes');
  const { text, ...result } = await allowed();
  expect([text, result]).toMatchObject([
    expect.stringMatching(/^All done\.?$/),
    { state: 'done', tools: [TOOLS[name]] },
  ]);
  // Two requests each. The other mocks' model has no price.
  expect(result.costUsd).toBe({ claude: 0.00568, gemini: 0.00085 }[name] ?? null);
  const { tokens, model } = await hub.call('agent_abort', { to: 'mate' });
  expect([tokens, model]).toEqual([{ claude: 6684, codex: 51_680 }[name] ?? 2100, expect.any(String)]);

  const denied = await ask('second-job', { tool: worker.shell('touch no') });
  await answer('deny');
  await denied();
  const waiting = await ask('third-job', { tool: worker.shell('touch never') });
  await nextPrompt(world);
  expect(await hub.call('agent_abort', { to: 'mate' })).toMatchObject({ status: 'idle' });
  expect((await waiting()).state).toBe('aborted');
  await until(async () => (await openPrompts(world)).length === 0);
  const early = await ask('fourth-job', { after: gate()[0] });
  expect(await hub.call('agent_abort', { to: 'mate' })).toMatchObject({ status: 'idle' });
  expect((await early()).state).toBe('aborted');
  expect(['yes', 'no', 'never'].map(made)).toEqual([true, false, false]);
  expect(world.state().sessions).toMatchObject([{ agent: name, worker: result.worker }]);

  await ask('fifth-job', { tool: worker.shell(HELD_COMMAND) });
  await answer('allow');
  await until(() => made('started'), undefined, SLOW_MS);
  const own = world.processes().filter((pid) => isUnderKeeper(pid, world.env.SWITCHBOARD_SCOPE));
  expect(own.length).toBeGreaterThan(2);
  await hub.stop('SIGKILL');
  await until(() => !world.processes().some((pid) => own.includes(pid)));
});

test.for(['claude', 'codex', 'opencode', 'pi', 'gemini'])(
  '%s: a usage limit fails the task at once',
  async (name, { world }) => {
    const subscription = name === 'claude' ? { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: 'made-up' } : {};
    const { hub, ask } = await stage(world, name, subscription);
    expect(await (await ask('too-much', { isLimited: true }))()).toMatchObject({
      state: 'failed',
      error: expect.stringMatching(/limit|quota/i),
    });
    const { status, resetsAt } = await hub.call('agent_abort', { to: 'mate' });
    expect([status, resetsAt !== undefined]).toEqual(['limited', name === 'claude' || name === 'codex']);
    await hub.call('agent_new_session', { to: 'mate' });
    expect(await (await ask('afresh'))()).toMatchObject({ state: 'done' });
  },
);

test.for([
  ['claude', 'AskUserQuestion', 'Agent', 'general-purpose'],
  ['opencode', 'question', 'task', 'general'],
])(
  "%s: its questions and its child agents' requests reach the person",
  async ([name, question, child, type], { world }) => {
    const { worker, ask, answer, made } = await stage(world, name);
    const asked = await ask('pick-one', { tool: [question, { questions: QUESTIONS }] });
    expect(await answer('--choose', 'Blue')).toMatchObject({ kind: 'user_input' });
    await asked();
    await hears(worker, /Which colour\?\W+Blue/);

    const prompt = worker.on('child-job', { tool: worker.shell('touch by-child') });
    const delegated = await ask('hand-it-on', { tool: [child, { description: 'Part', subagent_type: type, prompt }] });
    await answer('allow');
    expect(await delegated()).toMatchObject({ state: 'done', text: 'All done.' });
    expect(made('by-child')).toBe(true);
  },
);

test("claude: a folder's own rules count only if the user has trusted it", async ({ world }) => {
  const { worker, ask, answer, made } = await stage(world, 'claude');
  for (const folder of ['project', 'stranger'])
    world.write(`${folder}/.claude/settings.json`, JSON.stringify({ permissions: { allow: ['Bash'] } }));
  await (await ask('trusted-job', { tool: worker.shell('touch unasked') }))();
  expect(made('unasked')).toBe(true);
  await ask('strange-job', { tool: worker.shell('touch unasked') }, { to: 'claude', cwd: world.folder('stranger') });
  expect((await answer('deny')).session.cwd).toBe(world.folder('stranger'));
});

test('codex: a patch is shown whole, a listed model is priced, and no folder becomes trusted', async ({ world }) => {
  const { worker, ask, answer } = await stage(world, 'codex');
  const settings = () => readFileSync(world.path('.codex/config.toml'), 'utf8');
  const before = `sandbox_workspace_write.exclude_slash_tmp = true\n${settings()}`;
  world.write('.codex/config.toml', before);
  const cmd = `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${world.home}/outside\n+new line\n*** End Patch\nEOF`;
  const patched = await ask(
    'patch-it',
    { tool: ['exec_command', { cmd }] },
    { to: 'codex', cwd: world.folder('stranger'), model: 'gpt-5' },
  );
  expect(await answer('deny', '--message', 'not-there')).toMatchObject({
    tool: 'apply_patch',
    text: expect.stringContaining('/outside\nnew line'),
  });
  // Two requests of 25,000 tokens in at $1.25 a million, and 840 out at $10.
  expect(await patched()).toMatchObject({ state: 'done', costUsd: 0.0793 });
  expect(worker.heard()).toContain('not-there');
  expect(settings()).toBe(before);
});

test("claude: of a folder's MCP servers, only those that the user has approved run", async ({ world }) => {
  const own = ['claude', '--settings', JSON.stringify({ permissions: { deny: ['Bash'] } })];
  const { worker, hub, ask, made } = await stage(world, 'claude', {}, own);
  const list = (folder, ...names) => {
    const entries = names.map((name) => [name, { command: 'touch', args: [world.path(`project/${name}`)] }]);
    world.write(`${folder}/.mcp.json`, JSON.stringify({ mcpServers: Object.fromEntries(entries) }));
  };
  list('project', 'approved', 'unapproved', 'odd name.1');
  world.write('project/.claude/settings.local.json', JSON.stringify({ enabledMcpjsonServers: ['approved'] }));
  // The settings in its command hold too, so it does not ask.
  expect((await (await ask('first-job', { tool: worker.shell('touch denied') }))()).state).toBe('done');
  await until(() => made('approved'));
  rmSync(world.path('project/approved'));
  list('.', 'added-above');
  await hub.call('agent_new_session', { to: 'mate' });
  await (await ask('second-job'))();
  await until(() => made('approved'));
  list('stranger', 'untrusted');
  await (await ask('third-job', {}, { to: 'claude', cwd: world.folder('stranger') }))();
  expect(['denied', 'unapproved', 'odd name.1', 'added-above', 'untrusted'].filter(made)).toEqual([]);
});

test('claude: a prompt that a hook blocks fails its task, and the next one runs', async ({ world }) => {
  const { ask } = await stage(world, 'claude');
  const hooks = [{ type: 'command', command: 'if grep -q barred-job; then echo not-here >&2; exit 2; fi' }];
  world.write('project/.claude/settings.json', JSON.stringify({ hooks: { UserPromptSubmit: [{ hooks }] } }));
  expect(await (await ask('barred-job'))()).toMatchObject({
    state: 'failed',
    error: 'a hook blocked the prompt: not-here',
  });
  expect(await (await ask('other-job'))()).toMatchObject({ state: 'done' });
});

test('codex: one that is not signed in says so at once', async ({ world }) => {
  const { ask } = await stage(world, 'codex', { CODEX_HOME: world.folder('signed-out') });
  await expect(ask('any-job')).rejects.toThrow('codex did not start: it is not signed in');
});

test("opencode: its commands lack its server's password, and the user's inline settings hold", async ({ world }) => {
  const inline = '{"permission": {"bash": "allow"}} // mine';
  const { worker, ask } = await stage(world, 'opencode', { OPENCODE_CONFIG_CONTENT: inline });
  await (
    await ask('env-job', { tool: worker.shell('echo "$OPENCODE_SERVER_USERNAME:$OPENCODE_SERVER_PASSWORD" >seen') })
  )();
  expect(readFileSync(world.path('project/seen'), 'utf8')).toBe('hub:\n');
});
