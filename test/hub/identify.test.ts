import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { attempt } from '../../src/seams/process/files.ts';
import { lines, newThreadId, rolloutPath, rolloutText } from '../support/codex-lines.ts';
import { SHARED_SERVER_ARGS } from '../support/codex-stage.ts';
import { startHub, hubTest as test } from '../support/hub.ts';
import { mcpAsAgent, mcpByToken, mcpUnder } from '../support/mcp.ts';
import { peer } from '../support/peers.ts';
import { test as bare, live } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { configureWorkers, scripted } from '../support/workers.ts';

/** Who the hub takes a command in this terminal for. */
async function who(world, terminal, around = (command) => command) {
  const file = world.path(`out/${randomUUID()}`);
  await terminal.run(around(`switchboard-hub sessions --json >${file}`));
  return (await until(() => attempt(() => JSON.parse(readFileSync(file, 'utf8'))))).you;
}

test('a shell is the person; a session’s command and MCP server are that session; a nested agent is not', async ({
  world,
  hub,
}) => {
  const ann = await peer(world, hub, 'ann');
  const { terminal } = ann.claude;
  expect(await who(world, world.terminal())).toBe('person');
  expect(await who(world, terminal)).toBe(ann.address);
  expect((await ann.call('agent_sessions')).you).toBe(ann.address);
  expect((await (await mcpAsAgent(world)).call('agent_sessions')).you).toMatch(/^agent:/);

  const nested = await terminal.launch('claude -p hello');
  expect(await who(world, terminal)).toContain(`:pid:${nested}:`);
});

test('a command that an agent has let go of is no person', async ({ world, hub }) => {
  const { claude } = await peer(world, hub, 'ann');
  const detached = (command) => `CLAUDE_CODE_SESSION_ID=${claude.sessionId} setsid -f ${command}`;
  expect(await who(world, claude.terminal, detached)).toMatch(/^agent:/);
});

bare(
  'Codex’s shared server speaks for the session whose thread it names, and never for its parent',
  async ({ world }) => {
    world.link('.local/bin/codex', world.installStandIn('vendor/bin/codex'));
    await world.startDaemon();
    const hub = await startHub(world);
    async function tui() {
      const id = newThreadId();
      const lock = world.write(`.codex/thread-writer-locks/${id}.lock`, '');
      world.write(rolloutPath(id), rolloutText(lines.meta(id)));
      const terminal = world.terminal({ cwd: world.folder('project') });
      const pid = await terminal.launch(`codex --no-daemon 5<${lock}`);
      await until(() => world.rowOf(pid)?.codex?.session_id === id);
      const { address } = await until(() => hub.call('agent_state', { address: `pid:${pid}` }).catch(() => undefined));
      return { id, terminal, address };
    }
    const [parent, other] = [await tui(), await tui()];
    const { terminal } = parent;
    await terminal.launch(`codex ${SHARED_SERVER_ARGS.join(' ')}`);
    const mcp = await mcpUnder(world, { terminal });
    const callerFor = async (threadId) => (await mcp.call('agent_sessions', {}, { threadId })).you;
    expect([await callerFor(other.id), await callerFor(parent.id)]).toEqual([other.address, parent.address]);
    const unlisted = newThreadId();
    expect(await callerFor(unlisted)).toBe(`agent:${unlisted}`);
    expect(await callerFor(undefined)).toMatch(/^agent:\d+:/);
    expect(await who(world, terminal, (command) => `CODEX_THREAD_ID=${other.id} ${command}`)).toBe(other.address);
    expect(await who(world, terminal)).toMatch(/^agent:/);

    const { claude } = await peer(world, hub, 'ann');
    const borrowed = await mcpUnder(world, claude);
    expect((await borrowed.call('agent_sessions', {}, { threadId: other.id })).you).toContain(`:pid:${claude.pid}:`);
  },
);

live('a worker’s commands are that worker, within the grants of the token that started it', async ({ world }) => {
  configureWorkers(world);
  const hub = await startHub(world, ['--port', '0']);
  await peer(world, hub, 'ann');
  const prompt = scripted({ sh: `${world.bin}/switchboard-hub sessions --json` });
  const token = await mcpByToken(hub, ['stand-in']);
  for (const [asker, providers] of [
    [token, ['stand-in']],
    [hub, ['claude', 'stand-in', 'stand-in']],
  ]) {
    const { worker, text } = await asker.call('agent_ask', { to: 'stand-in', prompt, cwd: world.folder('project') });
    const { you, sessions } = JSON.parse(text);
    expect([you, sessions.map(({ provider }) => provider)]).toEqual([worker, providers]);
  }
});

bare(
  'with no daemon a person is still one, an agent is still none, and sessions are not said to be absent',
  async ({ world }) => {
    const hub = await startHub(world);
    const terminal = world.terminal();
    expect(await terminal.run('switchboard-hub token list')).toBe(0);
    expect((await hub.call('agents_list')).providers).toContainEqual(
      expect.objectContaining({ provider: 'claude', sessions: null }),
    );
    await expect(hub.call('agent_sessions')).rejects.toMatchObject({ code: 'DAEMON_UNAVAILABLE' });
    await terminal.launch('claude');
    expect(await terminal.run('switchboard-hub token list')).toBe(1);
    expect(await terminal.run('switchboard-hub inbox')).toBe(1);
    expect(terminal.output).toMatch(/only a person[\s\S]*nothing is listening/);
  },
);
