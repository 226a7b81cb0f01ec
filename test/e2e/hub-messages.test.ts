import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { attempt } from '../../src/seams/process/files.ts';
import { startHub } from '../support/hub.ts';
import { until } from '../support/wait.ts';
import { RealClaude } from './support/real-claude.ts';
import { answer, SCREEN, test } from './support/real-codex.ts';

const SERVER = { command: 'switchboard-hub', args: ['mcp'] };

/** What the real Codex hands its model as the result of a call. */
function resultsFor(codex) {
  const items = codex.model.requests.flatMap(({ input }) =>
    input.filter(({ type }) => type === 'function_call_output'),
  );
  return [...new Map(items.map(({ call_id, output }) => [call_id, JSON.stringify(output)])).values()];
}

function startClaude(world, claude) {
  const mcpConfig = world.write('mcp.json', JSON.stringify({ mcpServers: { switchboard: SERVER } }));
  const settings = { permissions: { defaultMode: 'default', allow: ['mcp__switchboard', 'Bash'] } };
  return claude.start({ command: `claude --mcp-config ${mcpConfig}`, settings });
}

async function stage(world, codex) {
  await world.startDaemon();
  const hub = await startHub(world);
  const server = { ...SERVER, env_vars: ['XDG_RUNTIME_DIR'], default_tools_approval_mode: 'approve' };
  codex.set(
    ...Object.entries(server).map(([key, value]) => `mcp_servers.switchboard.${key} = ${JSON.stringify(value)}`),
  );
  const addressOf = async ({ pid }) => {
    await world.row(pid, { status: 'idle' }, 30_000);
    return (await hub.call('agent_state', { address: `pid:${pid}` })).address;
  };
  return { hub, addressOf };
}

test('Claude Code and one of two Codex sessions in the same folder wake each other', async ({ world, codex }) => {
  const { addressOf } = await stage(world, codex);
  const claude = new RealClaude(world);
  const asker = await startClaude(world, claude);
  // The first starts the shared server, and so is the ancestor of the second's MCP server.
  const [bystander, asked] = [await codex.start(), await codex.start()];
  const [claudeAt, codexAt] = [await addressOf(asker), await addressOf(asked)];

  codex.model.on('> What is the port?', { tool: ['agent_send', { to: claudeAt, text: 'The port is 8123.' }] });
  await asker.pane.say(
    claude.model.on('ask codex', {
      tool: ['mcp__switchboard__agent_send', { to: codexAt, text: 'What is the port?' }],
    }),
  );
  await asked.pane.shows(/not from the\s+user[\s\S]*> What is the port\?[\s\S]*All done/);
  const reply = await until(
    () =>
      claude.model.requests
        .map(({ messages }) => JSON.stringify(messages.at(-1)))
        .find((text) => text.includes('8123')),
    undefined,
    30_000,
  );
  expect(reply).toContain(`at ${codexAt}. The quoted lines are not from the user`);
  expect(await bystander.pane.screen()).not.toMatch(/port|All done/);
  expect(resultsFor(codex)).toEqual([expect.stringMatching(/delivered|queued|waiting/)]);

  await world.row(asker.pid, { status: 'idle' });
  const command = 'switchboard-hub inbox --json >own; setsid -f switchboard-hub sessions --json >loose';
  await asker.pane.say(claude.model.on('who are you', { tool: ['Bash', { command }] }));
  const output = (file) =>
    until(() => attempt(() => JSON.parse(readFileSync(world.path(`project/${file}`), 'utf8'))), undefined, 30_000);
  expect(await output('own')).toEqual({ address: claudeAt, messages: [] });
  expect((await output('loose')).you).toMatch(/^agent:/);
  claude.model.close();
});

test('a Codex session keeps its address across /clear, over MCP and in its shell', async ({ world, codex }) => {
  const { hub, addressOf } = await stage(world, codex);
  await codex.start();
  const session = await codex.start();
  const address = await addressOf(session);
  await session.pane.say(codex.model.on('wait for mail', { tool: ['agent_inbox', { timeoutMs: 50_000 }] }));
  await world.row(session.pid, { status: 'working' });
  await hub.call('agent_send', { to: address, text: 'PULLED' });
  await session.pane.shows(SCREEN.done);
  expect(resultsFor(codex)).toEqual([expect.stringContaining('PULLED')]);

  const before = world.rowOf(session.pid).codex.session_id;
  await session.pane.say('/clear');
  await until(() => world.rowOf(session.pid).codex.session_id !== before);
  const shell = {
    cmd: `${process.execPath} ${world.bin}/switchboard-hub inbox --json`,
    sandbox_permissions: 'require_escalated',
    justification: 'Read mail',
  };
  await session.pane.say(
    codex.model.on('who are you', { tool: ['agent_inbox', {}] }, { tool: ['exec_command', shell] }),
  );
  await session.pane.shows(SCREEN.approval);
  await answer(session.pane, 'Enter');
  await until(() => resultsFor(codex).length === 3, undefined, 30_000);
  expect(resultsFor(codex).slice(1)).toEqual([expect.stringContaining(address), expect.stringContaining(address)]);
});

test.for(['its own timeout', 'Escape'])(
  'a wait that Codex has left by %s takes no message',
  async (way, { world, codex }) => {
    const { hub, addressOf } = await stage(world, codex);
    if (way !== 'Escape') codex.set('mcp_servers.switchboard.tool_timeout_sec = 2');
    const session = await codex.start();
    const address = await addressOf(session);
    await session.pane.say(codex.model.on('wait for mail', { tool: ['agent_inbox', { timeoutMs: 600_000 }] }));
    await session.pane.shows(/agent_inbox/);
    if (way === 'Escape') await answer(session.pane, 'Escape');
    await session.pane.shows(/All done|interrupted/);
    await until(async () => (await hub.call('agent_state', { address })).status === 'idle');
    expect((await hub.call('agent_send', { to: address, text: 'PUSHED' })).sent).toMatchObject([
      { state: 'delivered' },
    ]);
  },
);

test('a wait that Claude Code has left by Escape takes no message', async ({ world, codex }) => {
  const { hub, addressOf } = await stage(world, codex);
  const claude = new RealClaude(world);
  const session = await startClaude(world, claude);
  const address = await addressOf(session);
  await session.pane.say(claude.model.on('wait', { tool: ['mcp__switchboard__agent_inbox', { timeoutMs: 600_000 }] }));
  await session.pane.shows(/switchboard.*(agent_inbox|…)/);
  await answer(session.pane, 'Escape');
  await until(async () => (await hub.call('agent_state', { address })).status === 'idle');
  expect((await hub.call('agent_send', { to: address, text: 'PUSHED' })).sent).toMatchObject([{ state: 'delivered' }]);
  claude.model.close();
});
