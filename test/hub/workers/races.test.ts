import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { live as test } from '../../support/test.ts';
import { until } from '../../support/wait.ts';
import { STAND_IN_WORKERS, scripted } from '../../support/workers.ts';
import { heard, hubWith, nextPrompt, prompts, task } from './rig.ts';

/** A stand-in whose second start runs a command first. */
function restartingWith(command: string) {
  const script = `if [ -e started ]; then ${command}; fi; touch started; exec "$@"`;
  return {
    providers: {
      'stand-in': { command: ['sh', '-c', script, 'sh', ...STAND_IN_WORKERS.providers['stand-in'].command] },
    },
  };
}

test('the result of a task comes as a message if the call that ended it fails', async ({ world }) => {
  const hub = await hubWith(world, restartingWith('exit 1'));
  const { worker: to, ticket } = await hub.call('agent_ask_async', task(world, { hang: true }));
  await expect(hub.call('agent_new_session', { to })).rejects.toThrow('did not start');
  expect((await hub.call('agent_inbox')).messages).toMatchObject([{ text: expect.stringContaining(ticket) }]);
});

test('a refused second new session takes no result with it', async ({ world }) => {
  const hub = await hubWith(world, restartingWith('touch again; until [ -e go ]; do sleep 0.02; done'));
  const { worker: to } = await hub.call('agent_ask', task(world));
  const renewed = hub.call('agent_new_session', { to });
  await until(() => existsSync(world.path('project/again')));
  await hub.call('agent_ask_async', { to, prompt: scripted({ recall: true }) });
  await expect(hub.call('agent_new_session', { to })).rejects.toMatchObject({ code: 'CONFLICT' });
  world.write('project/go', '');
  await renewed;
  expect((await hub.call('agent_inbox', { timeoutMs: 30_000 })).messages[0].text).toContain('0 earlier');
});

test('a request that crosses an abort is cancelled, and the worker lives on', async ({ world }) => {
  const hub = await hubWith(world);
  const { worker: to } = await hub.call('agent_ask_async', task(world, { lateAsk: 'ls' }));
  await heard(world, 1);
  expect(await hub.call('agent_abort', { to })).toMatchObject({ status: 'idle', tickets: [{ text: 'cancelled\n' }] });
  expect(await prompts(world)).toEqual([]);
});

test('of two answers that a stalled hub reads together, only the first reaches the agent', async ({ world }) => {
  const hub = await hubWith(world);
  const result = hub.call('agent_ask', task(world, { ask: 'ls' }));
  const { id } = await nextPrompt(world);
  process.kill(hub.pid, 'SIGSTOP');
  expect((await world.ctl('answer', id, 'deny')).stderr).toContain('did not confirm');
  const second = world.ctl('answer', (await nextPrompt(world)).id, 'allow');
  await until(async () => (await prompts(world)).length === 0 || (await Promise.race([second, undefined])));
  process.kill(hub.pid, 'SIGCONT');
  await second;
  const { text, worker: to } = await result;
  // It reads its input in order.
  await hub.call('agent_ask', { to, prompt: 'next' });
  expect(text).toBe('reject_once\n');
  expect(readFileSync(world.path('worker-answers.jsonl'), 'utf8')).not.toContain('allow_once');
});

test('of two asks at once for one name, one is refused', async ({ world }) => {
  const hub = await hubWith(world);
  await world.run(
    'sh',
    ['-c', 'git init -q && git -c user.name=Test -c user.email=test@example.com commit -qm first --allow-empty'],
    { cwd: world.folder('project') },
  );
  const ask = () => hub.call('agent_ask', { ...task(world), name: 'twin', worktree: true });
  const outcomes = await Promise.allSettled([ask(), ask()]);
  expect(outcomes.map(({ reason }) => reason?.code).sort()).toEqual(['CONFLICT', undefined]);
});
