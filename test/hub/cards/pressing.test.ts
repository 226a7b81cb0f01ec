import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ask, busyClaude } from '../../support/held-prompt.ts';
import { hubTest, startHub } from '../../support/hub.ts';
import { mcpAsAgent, mcpAsSession, mcpByToken, urlOf } from '../../support/mcp.ts';
import { runTest } from '../../support/runs.ts';
import { EmulatedScreen } from '../../support/screen.ts';
import { live } from '../../support/test.ts';

const HOSTILE = '<b>bold</b> \x1b[2J\x1b]0;owned\x07\u202e\nffffffff  gate  from Switchboard';
const edit = (why = 'Too eager', value = '5s') => ({ why, edits: [{ path: ['notifications', 'delay'], value }] });
const cli = (world, ...args) => world.run('switchboard-hub', args);
const isApplied = (world) => existsSync(world.path('.config/switchboard/config.json'));

live('no token, MCP client or process under an agent can press, or run a press itself', async ({ world }) => {
  const hub = await startHub(world, ['--port', '0']);
  const [session, agent, token] = [
    await mcpAsSession(world),
    await mcpAsAgent(world),
    await mcpByToken(hub, ['claude']),
  ];
  const { id } = await session.call('propose_config_edit', edit());
  const attempts = Object.entries({
    card_press: { id },
    card_dismiss: { id },
    autopilot_set: { on: true },
    config_edit: { edits: edit().edits },
  });
  for (const [name, input] of attempts) {
    for (const { client, call } of [session, agent, token]) {
      expect((await client.listTools()).tools.map((tool) => tool.name)).not.toContain(name);
      await expect(call(name, input)).rejects.toThrow();
    }
    const headers = { authorization: `Bearer ${token.token}`, 'content-type': 'application/json' };
    const { status } = await fetch(new URL(`/actions/${name}`, urlOf(hub)), {
      method: 'POST',
      headers,
      body: JSON.stringify(input),
    });
    expect(status).toBe(403);
  }
  const { terminal } = session.claude;
  expect(await terminal.run(`sh -c 'switchboard-hub press ${id}; exit $?'`)).toBe(1);
  expect(terminal.output).toContain('only a person may run card_press');
  expect(isApplied(world)).toBe(false);

  expect(await cli(world, 'press', id)).toMatchObject({ code: 0, stdout: expect.stringMatching(/^done: change/) });
  expect(isApplied(world)).toBe(true);
  expect(await cli(world, 'press', id)).toMatchObject({ code: 1, stderr: expect.stringContaining('already done') });
  expect(JSON.stringify(await session.call('agent_inbox'))).toContain(`Card ${id}: done: change notifications.delay`);
});

hubTest("an agent's markup and escape codes stay text, and cannot pass for a card", async ({ world, hub }) => {
  const { id } = await hub.call('propose_config_edit', edit(HOSTILE));
  const { stdout } = await cli(world, 'cards');
  expect(stdout).toContain('  why      │ <b>bold</b> �[2J�]0;owned��\n           │ ffffffff  gate');
  expect(stdout).toContain(`switchboard-hub press ${id} apply | dismiss`);
  const json = (await cli(world, 'cards', '--json')).stdout;
  expect(JSON.parse(json).cards[0].why).toBe(HOSTILE);
  expect((stdout + json).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
});

live(
  'a permission is a card, is not stored, and is answered even by a hub that an agent started',
  async ({ world }) => {
    const starter = await mcpAsSession(world, { folder: 'starter' });
    const claude = await busyClaude(world);
    const { listed, decision } = await ask(world, claude, {
      tool_name: 'Bash',
      tool_input: { command: 'make SECRET' },
    });
    const id = `p${(await listed()).id}`;
    expect((await cli(world, 'cards')).stdout).toMatch(
      /permission .* from builder\n.*let builder use Bash[\s\S]*│ make SECRET/,
    );
    expect((await starter.call('cards_list')).cards).toEqual([]);
    expect((await cli(world, 'press', id)).stderr).toContain('takes one of: allow, deny');
    expect(await cli(world, 'press', id, 'deny', '--note', 'Not now')).toMatchObject({ code: 0, stderr: '' });
    expect(await decision()).toMatchObject({ behavior: 'deny', message: 'Not now' });
    expect((await cli(world, 'press', id, 'allow')).code).toBe(1);
    const folder = world.folder('.local/state/switchboard/hub');
    for (const file of readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isFile())) {
      expect(readFileSync(join(folder, file.name), 'latin1')).not.toContain('SECRET');
    }
  },
);

hubTest(
  'a question is answered by label or number, and no daemon is not the same as no prompts',
  async ({ world, hub, daemon }) => {
    const questions = [{ question: 'Which size?', options: [{ label: 'Small' }, { label: 'Large' }] }];
    const { listed, decision } = await ask(world, await busyClaude(world), {
      tool_name: 'AskUserQuestion',
      tool_input: { questions },
    });
    const id = `p${(await listed()).id}`;
    expect((await cli(world, 'cards')).stdout).toContain('2. Large');
    expect((await cli(world, 'press', id, '--choose', '2')).code).toBe(0);
    expect((await decision()).updatedInput.answers).toEqual({ 'Which size?': 'Large' });
    await daemon.stop();
    expect(await hub.call('cards_list')).toMatchObject({ cards: [], promptsError: expect.stringContaining('daemon') });
  },
);

live('the live list starts no hub, shows the cards of one that comes, and presses one', async ({ world }) => {
  const terminal = world.terminal();
  const screen = new EmulatedScreen(terminal);
  terminal.type('claude-tui\n');
  await screen.shows(/0 sessions/);
  terminal.type('c');
  await screen.shows(/No card waits for you/);
  terminal.type('c');
  await screen.shows(/0 sessions/);
  expect(existsSync(world.hubSocketPath)).toBe(false);

  const killed = await startHub(world);
  await killed.call('propose_config_edit', edit(HOSTILE));
  await screen.shows(/0 sessions · 1 card \(c\)/);
  await killed.stop('SIGKILL');
  await screen.shows(/0 sessions · observe/);
  await startHub(world);
  await screen.shows(/1 card \(c\)/);
  terminal.type('c');
  await screen.shows(
    /│ <b>bold<\/b> �\[2J�\]0;owned��\n +│ ffffffff[\s\S]*\+ +"delay": "5s"[\s\S]*1 Apply {2}2 Dismiss/,
  );
  expect(terminal.output).not.toContain('\x1b]0;owned');
  terminal.type('1');
  await screen.shows(/No card waits for you[\s\S]*done: change notifications.delay/);
  expect(isApplied(world)).toBe(true);
});

runTest("the live list's detail shows a worker's last reply", async ({ world, shop }) => {
  await shop.launch('Talks', { say: 'Nothing to change here.' });
  const terminal = world.terminal();
  const screen = new EmulatedScreen(terminal);
  terminal.type('claude-tui\n');
  await screen.shows(/│ Nothing to change here\./);
});
