import { randomInt, randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import { startHub } from '../support/hub.ts';
import { live as test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { configureWorkers, heardByWorkers, STAND_IN_PROVIDER, scripted } from '../support/workers.ts';

const CLIENTS = 20;
const ROUNDS = 4;

test('kill -9 among 20 askers loses no ticket, runs none twice and leaves no process', async ({ world, daemon }) => {
  configureWorkers(world, { max: CLIENTS });
  const acknowledged = new Map();
  for (let round = 0; round < ROUNDS; round++) {
    const hub = await startHub(world);
    const killAt = acknowledged.size + randomInt(1, 10 * CLIENTS);
    async function client() {
      for (let order = { to: STAND_IN_PROVIDER, cwd: world.home, name: randomUUID() }; ; ) {
        const prompt = `${randomUUID()} ${scripted({ detach: 'sleep 600' })}`;
        const result = await hub.call(randomInt(2) ? 'agent_ask' : 'agent_ask_async', { ...order, prompt });
        acknowledged.set(result.ticket, { ...result, prompt });
        if (acknowledged.size === killAt) await hub.stop('SIGKILL');
        order = { to: result.worker };
      }
    }
    const ends = await Promise.allSettled(Array.from({ length: CLIENTS }, client));
    expect(
      ends
        .map(({ reason }) => reason.message)
        .filter((message) => !/ECONN|EPIPE|hang up|listening|aborted/.test(message)),
    ).toEqual([]);
    await until(() => world.processes().every((pid) => pid === daemon.pid), undefined, 30_000);
  }

  const hub = await startHub(world);
  const heard = heardByWorkers(world).map(({ text }) => text);
  expect(new Set(heard).size).toBe(heard.length);
  for (const [ticket, told] of acknowledged) {
    const { state } = await hub.call('agent_tickets', { ticket });
    const possible = heard.includes(told.prompt) ? ['done', 'unknown'] : ['aborted', 'unknown'];
    expect(told.state === 'done' ? ['done'] : possible).toContain(state);
  }
  expect(world.pids()).toEqual([]);
});
