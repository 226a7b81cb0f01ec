import { expect } from 'vitest';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { live } from '../support/test.ts';

const json = async (world, ...args) => JSON.parse((await world.ctl(...args, '--json')).stdout);

async function askingClaude(world) {
  const claude = await StandInClaude.launch(world, { folder: 'SECRET-FOLDER' });
  await claude.hook('UserPromptSubmit', { prompt: 'SECRET-PROMPT' });
  await claude.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'SECRET-INPUT' } });
  claude.record({ status: 'waiting', name: 'SECRET-NAME' });
  await world.row(claude.pid, { resolved_name: 'SECRET-NAME' });
  return claude;
}

live('explain names the evidence that decided and the evidence that lost', async ({ world }) => {
  const { pid, sessionId } = await askingClaude(world);
  expect(await json(world, 'explain', '--pid', `${pid}`)).toMatchObject({
    root: { pid, provider: 'claude', session_id: sessionId, started_at: world.rowOf(pid).started_at },
    status: 'permission',
    source: 'claude_session_file',
    evidence_kind: 'provider_snapshot',
    reason: 'graph_authority',
    rejected: [
      { source: 'hook', status: 'permission', reject_reason: 'source_outranked' },
      { source: 'hook', status: 'working', reject_reason: 'source_outranked' },
    ],
  });
  expect((await world.ctl('explain', '-pid', `${pid}`)).stdout).toMatch(
    /^root pid=\d+ .*\ndecision status=permission source=claude_session_file .* fresh_until=- decided_at=\S+\nrejected .*\nrejected .*\n$/,
  );
});

live('explain shows what a limit covers, and why a status is unknown', async ({ world }) => {
  const claude = await StandInClaude.launch(world);
  await world.row(claude.pid);
  expect(await json(world, 'explain', '--pid', `${claude.pid}`)).toMatchObject({
    status: 'unknown',
    reason: 'binding_missing',
  });
  await claude.hook('StopFailure', { error: 'rate_limit', last_assistant_message: "You've hit your limit" });
  expect(await json(world, 'explain', '--pid', `${claude.pid}`)).toMatchObject({
    status: 'limited',
    reason: 'usage_limit_overlay',
    underlying: { status: 'idle', reason: 'event_authority' },
  });
});

live('explain refuses what it cannot answer', async ({ world }) => {
  expect((await world.ctl('explain')).code).toBe(2);
  expect(await world.ctl('explain', '--pid', '1')).toMatchObject({
    code: 1,
    stderr: 'switchboard-ctl: no session has pid 1\n',
  });
  expect((await world.ctl('explain', '--pid', '1', '--host', 'elsewhere')).stderr).toContain('only for this host');
});

live('diagnose lists the changes, by any filter', async ({ world }) => {
  const claude = await askingClaude(world);
  claude.record({ status: 'idle' });
  await world.row(claude.pid, { status: 'idle' });
  const changes = async (...flags) =>
    (await json(world, 'diagnose', ...flags)).map(({ to, reason }) => `${to} ${reason}`);
  const all = ['working event_authority', 'permission event_authority', 'idle graph_authority'];
  expect(await changes('--pid', `${claude.pid}`, '--session', claude.sessionId.slice(0, 4), '--since', '1m')).toEqual(
    all,
  );
  expect(await changes('--around', new Date().toISOString())).toEqual(all);
  expect(await changes('--symptom', 'red')).toEqual(all.slice(1));
  expect(await changes('--limit', '1')).toEqual(all.slice(2));
  expect((await world.ctl('diagnose', '--until', '1h')).stdout).toBe('no status changes\n');
  expect(await world.ctl('diagnose', '--since', 'lunch')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--since needs a time'),
  });
});

live('agent-diagnostics counts faults by kind', async ({ world }) => {
  expect((await world.ctl('agent-diagnostics')).stdout).toBe('no agent diagnostics\n');
  for (const _ of [1, 2]) await world.ctl('hook', 'Stop');
  expect((await world.ctl('agent-diagnostics')).stdout).toMatch(/^claude hook_without_session count=2 last_at=\S+\n$/);
});

live('none of them prints a folder, a name or any content', async ({ world }) => {
  const { pid } = await askingClaude(world);
  for (const args of [['explain', `--pid=${pid}`], ['diagnose'], ['diagnose', '--observer']]) {
    for (const format of [[], ['--json']]) {
      const { stdout } = await world.ctl(...args, ...format);
      expect(stdout).toContain(`${pid}`);
      expect(stdout).not.toMatch(/SECRET|\//);
    }
  }
});
