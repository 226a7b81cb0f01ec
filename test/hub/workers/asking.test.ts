import { readFileSync, statSync } from 'node:fs';
import { expect } from 'vitest';
import { mcpAsSession } from '../../support/mcp.ts';
import { live as test } from '../../support/test.ts';
import { until } from '../../support/wait.ts';
import { heardByWorkers, LIMIT, STAND_IN_WORKERS, scripted } from '../../support/workers.ts';
import { heard, hubWith, task } from './rig.ts';

test('an ask returns the final text, the tools and the cost, and a worker keeps its conversation', async ({
  world,
}) => {
  const hub = await hubWith(world);
  const steps = [{ say: 'Let me look.' }, { sh: 'pwd' }, { cost: 0.25 }];
  const first = await hub.call('agent_ask', { ...task(world, ...steps), name: 'helper' });
  expect(first).toMatchObject({
    state: 'done',
    text: `${world.folder('project')}\n`,
    tools: ['execute'],
    costUsd: 0.25,
  });
  const recall = { to: 'helper', prompt: scripted({ recall: true }, { cost: 0.5 }) };
  expect(await hub.call('agent_ask', recall)).toMatchObject({ worker: first.worker, text: '1 earlier', costUsd: 0.5 });
  await expect(hub.call('agent_ask', { ...recall, model: 'other' })).rejects.toThrow(
    'model applies only to a new worker',
  );
  await expect(hub.call('agent_ask', { ...task(world), name: 'helper' })).rejects.toMatchObject({ code: 'CONFLICT' });

  expect(await hub.call('agent_new_session', { to: 'helper' })).toMatchObject({ status: 'idle', costUsd: 0.75 });
  expect(await hub.call('agent_ask', recall)).toMatchObject({ worker: first.worker, text: '0 earlier' });
  expect(await hub.call('agent_stop', { to: first.worker })).toMatchObject({ status: 'gone' });
  await expect(hub.call('agent_ask', recall)).rejects.toMatchObject({ code: 'NOT_FOUND' });
  expect((await hub.call('agent_inbox')).messages).toEqual([]);
});

test('with no figure from the agent the cost comes from list prices, and is null for an unknown model', async ({
  world,
}) => {
  const hub = await hubWith(world);
  expect((await hub.call('agent_ask', task(world))).costUsd).toBeNull();
  // 1000 tokens in at $0.30 a million, and 100 out at $2.50.
  expect((await hub.call('agent_ask', { ...task(world), model: 'gemini-2.5-flash' })).costUsd).toBe(0.00055);
});

test('after a timeout the worker carries on, and its result reaches only the asker, once', async ({ world }) => {
  await hubWith(world);
  const [asker, other] = [await mcpAsSession(world), await mcpAsSession(world)];
  const slow = (gate: string) => ({ ...task(world, { until: gate }, { say: `past ${gate}` }), timeoutMs: 1 });
  const [awaited, left] = [await asker.call('agent_ask', slow('one')), await asker.call('agent_ask', slow('two'))];
  expect(awaited).toMatchObject({ state: 'running', note: expect.stringContaining('carries on') });
  await heard(world, 2);
  expect(heardByWorkers(world)[0].text).toMatch(/^\[From another agent \(host:/);
  await expect(other.call('agent_tickets', { ticket: left.ticket })).rejects.toMatchObject({ code: 'NOT_FOUND' });
  await expect(other.call('agent_abort', { to: left.worker })).rejects.toMatchObject({ code: 'NOT_FOUND' });

  const again = asker.call('agent_tickets', { ticket: awaited.ticket, timeoutMs: 30_000 });
  expect((await asker.call('agent_tickets')).tickets.map(({ state }) => state)).toEqual(['running', 'running']);
  world.write('one', '');
  expect(await again).toMatchObject({ state: 'done', text: 'past one' });
  world.write('two', '');
  const { messages } = await asker.call('agent_inbox', { timeoutMs: 30_000 });
  expect(messages.map(({ text }) => text)).toEqual([
    expect.stringMatching(`^Ticket ${left.ticket} .*done[^]*past two$`),
  ]);
  expect((await other.call('agent_inbox')).messages).toEqual([]);
  expect((await other.call('agent_tickets')).tickets).toEqual([]);
});

test('a result that its asker has fetched is not delivered again', async ({ world }) => {
  const hub = await hubWith(world);
  const { ticket } = await hub.call('agent_ask_async', task(world, { say: 'All done.' }));
  await until(async () => (await hub.call('agent_tickets')).tickets[0].state === 'done');
  expect((await hub.call('agent_tickets', { ticket })).text).toBe('All done.');
  expect((await hub.call('agent_inbox')).messages).toEqual([]);
});

test('a result whose caller stopped waiting goes to the inbox', async ({ world }) => {
  const hub = await hubWith(world);
  const asker = world.spawn('switchboard-hub', ['ask', 'stand-in', scripted({ until: 'go' }, { say: 'late' })]);
  await heard(world, 1);
  asker.kill();
  await until(() => asker.signalCode);
  await hub.call('agent_tickets');
  world.write('go', '');
  expect((await hub.call('agent_inbox', { timeoutMs: 30_000 })).messages[0].text).toContain('late');
});

test('a busy worker queues tasks, and an abort drops them but keeps the conversation', async ({ world }) => {
  const hub = await hubWith(world);
  const { worker: to, ticket } = await hub.call('agent_ask_async', task(world, { say: 'so far' }, { hang: true }));
  const queued = await hub.call('agent_ask_async', { to, prompt: 'next' });
  expect(queued.state).toBe('queued');
  await expect(hub.call('agent_steer', { to, text: 'faster' })).rejects.toMatchObject({ code: 'UNSUPPORTED' });
  await heard(world, 1);
  expect(await hub.call('agent_abort', { to })).toMatchObject({
    status: 'idle',
    tickets: [
      { ticket, state: 'aborted', text: 'so far' },
      { ticket: queued.ticket, state: 'aborted' },
    ],
  });
  expect((await hub.call('agent_inbox')).messages).toEqual([]);
  expect((await hub.call('agent_ask', { to, prompt: scripted({ recall: true }) })).text).toBe('1 earlier');
});

test('a crash, a limit and a program that is missing or does not start each name their cause', async ({ world }) => {
  const broken = { command: ['sh', '-c', 'echo not logged in >&2; exit 7'] };
  const hub = await hubWith(world, { providers: { ...STAND_IN_WORKERS.providers, broken, absent: {}, codex: false } });
  const crashed = await hub.call('agent_ask', task(world, { exit: 3 }));
  expect(crashed).toMatchObject({ state: 'failed', error: 'it exited with code 3: out of luck' });
  const limited = await hub.call('agent_ask', task(world, LIMIT));
  expect(limited).toMatchObject({ state: 'failed', error: LIMIT.fail });
  const row = await until(() => world.state().sessions.find(({ status }) => status === 'limited'));
  expect(row).toMatchObject({ worker: limited.worker, usage_limit: { resets_at: expect.any(String) } });
  const ask = (to: string) => hub.call('agent_ask', { ...task(world), to });
  await expect(ask('broken')).rejects.toThrow('broken did not start: it exited with code 7: not logged in');
  await expect(ask('absent')).rejects.toThrow('absent was not found');
  await expect(ask('codex')).rejects.toThrow('name a provider: claude, opencode, pi, gemini, stand-in');
  expect((await hub.call('agent_sessions')).sessions.map(({ address }) => address)).toEqual([limited.worker]);
});

test('a long result spills to a private file, which the command prints whole', async ({ world }) => {
  const hub = await hubWith(world, { result_chars: 101 });
  const say = '🙂'.repeat(200);
  const { text, file, ticket } = await hub.call('agent_ask', task(world, { say }));
  expect([text, readFileSync(file, 'utf8'), statSync(file).mode & 0o777]).toEqual(['🙂'.repeat(50), say, 0o600]);
  expect(await world.run('switchboard-hub', ['tickets', ticket])).toMatchObject({ code: 0, stdout: `${say}\n` });
});

test('the commands ask, list, wait and abort, with exit codes for scripts', async ({ world }) => {
  await hubWith(world);
  const run = (args: string[], input = '') =>
    world.run('switchboard-hub', args, { input, cwd: world.folder('project') });
  const asked = await run(['ask', 'stand-in', '-', '--name', 'one'], scripted({ sh: 'pwd' }, { cost: 1 }));
  expect(asked).toMatchObject({ code: 0, stdout: `${world.folder('project')}\n` });
  expect(asked.stderr).toMatch(/^Ticket t-\w+ of worker:\w+: done\. Tools: execute\. Cost: \$1\.00\.\n$/);
  const ticket = (await run(['ask', 'one', scripted({ hang: true }), '--async'])).stdout.trim();
  expect((await run(['tickets', ticket, '--wait', '1ms'])).code).toBe(124);
  expect((await run(['worker', 'steer', 'one', 'Hurry'])).stderr).toContain('stand-in cannot be steered');
  expect((await run(['worker', 'abort', 'one'])).stdout).toMatch(/ is idle\n$/);
  expect((await run(['tickets'])).stdout).toMatch(/^t-\w+ +aborted .*\nt-\w+ +done .*\$1\.00 +person\n$/);
});
