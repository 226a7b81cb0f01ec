import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { Store } from '../../src/hub/store.ts';
import { readImage, readStat } from '../../src/seams/process/proc.ts';
import { startHub } from '../support/hub.ts';
import { urlOf } from '../support/mcp.ts';
import { peer } from '../support/peers.ts';
import { live as test } from '../support/test.ts';
import { sleep, until } from '../support/wait.ts';
import { configureWorkers, heardByWorkers, scripted } from '../support/workers.ts';

const CLIENTS = 20;
const DELEGATORS = 3;
const KILLS = Number(process.env.CRASH_KILLS ?? 5);
const MARK = /\b[mt]-\d+-\d+\b/g;

const marksIn = (texts) => texts.flatMap((text) => text.match(MARK) ?? []);
const repeats = (items) => items.filter((item, index) => items.indexOf(item) !== index);

test('kill -9 under 20 clients loses nothing acknowledged, repeats nothing and orphans no worker', async ({
  world,
}) => {
  configureWorkers(world);
  let hub = await startHub(world, ['--port', '0']);
  const ann = await peer(world, hub, 'ann');
  const acknowledged = { messages: [], delivered: [], tickets: [] };
  const pulled = [];
  /** Empty while no hub runs, since its port may be another test's by then. */
  let url = urlOf(hub);
  let replies = 0;
  let isOver = false;

  /** Retries under one requestId until a hub answers. Nothing if the outcome is unknown. */
  async function call(token, name, input) {
    for (; ; await sleep(20)) {
      if (!url) continue;
      const request = { method: 'POST', headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(input) };
      const body = await fetch(new URL(`/actions/${name}`, url), request)
        .then((response) => response.json())
        .catch(() => {});
      if (!body) continue;
      replies++;
      if (body.error && body.code !== 'OUTCOME_UNKNOWN') throw new Error(`${name}: ${body.error}`);
      return body.data;
    }
  }

  async function delegate(token, mark) {
    const prompt = `${mark} ${scripted({ detach: 'exec sleep 4242' }, { say: 'done' })}`;
    const { ticket, worker } =
      (await call(token, 'agent_ask_async', { to: 'stand-in', cwd: ann.claude.cwd, prompt, requestId: mark })) ?? {};
    if (!ticket) return;
    acknowledged.tickets.push({ ticket, mark });
    const unlessKilled = (error) => expect(error.message).toMatch(/no running worker|no live session/);
    await call(token, 'agent_wait', { address: worker }).catch(unlessKilled);
    await call(token, 'agent_stop', { to: worker }).catch(unlessKilled);
  }

  async function send(token, mark, to) {
    const { sent: [receipt] = [] } = (await call(token, 'agent_send', { to, text: mark, requestId: mark })) ?? {};
    if (receipt) acknowledged.messages.push(mark);
    if (receipt?.state === 'delivered') acknowledged.delivered.push(mark);
  }

  const tokens = [];
  for (let index = 0; index < CLIENTS; index++) {
    tokens.push((await hub.call('token_create', { name: `c${index}`, providers: ['claude', 'stand-in'] })).token);
  }
  const clients = tokens.map(async (token, index) => {
    for (let round = 0; !isOver; round++) {
      if (index < DELEGATORS) await delegate(token, `t-${index}-${round}`);
      else await send(token, `m-${index}-${round}`, index % 2 ? ann.address : 'person');
    }
  });
  const pull = async () => (await hub.call('agent_inbox', { limit: 100 }).catch(() => ({}))).messages ?? [];
  const reader = (async () => {
    for (; !isOver; await sleep(5)) pulled.push(...(await pull()).map(({ text }) => text));
  })();
  const workerProcesses = () =>
    world.processes().filter((pid) => {
      const stat = readStat(pid);
      return stat && /stand-in-acp|switchboard-keeper|4242/.test(readImage(stat)?.argv.join(' ') ?? '');
    });

  const killer = (async () => {
    const hasEachKind = () => [acknowledged.delivered, acknowledged.tickets, pulled].every(({ length }) => length > 0);
    await until(hasEachKind, undefined, 60_000);
    const points = fc.record({ after: fc.integer({ min: 1, max: 150 }), delayMs: fc.nat(8), hasTask: fc.boolean() });
    for (const [index, { after, delayMs, hasTask }] of fc.sample(points, KILLS).entries()) {
      const [goal, tasks] = [replies + after, heardByWorkers(world).length];
      await until(
        () => replies >= goal && ((index > 0 && !hasTask) || heardByWorkers(world).length > tasks),
        undefined,
        30_000,
      );
      await sleep(delayMs);
      url = '';
      await hub.stop('SIGKILL');
      expect(hub.log()).not.toContain('internal error');
      await until(
        () => workerProcesses().length === 0,
        () => `orphans: ${workerProcesses()}`,
      );
      hub = await startHub(world, ['--port', '0']);
      url = urlOf(hub);
    }
  })().finally(() => {
    isOver = true;
  });
  await Promise.all([killer, reader, ...clients]);
  const { tickets } = await hub.call('agent_tickets', { limit: 1000 });
  await hub.stop();

  const store = new Store(join(world.home, '.local/state/switchboard/hub/hub.db'));
  const stored = store.all('SELECT * FROM messages');
  store.close();
  const marks = marksIn(stored.map(({ text }) => text));
  const [pushed, prompted] = [marksIn(ann.heard), marksIn(heardByWorkers(world).map(({ text }) => text))];
  expect(acknowledged.messages.filter((mark) => !marks.includes(mark))).toEqual([]);
  expect(acknowledged.delivered.filter((mark) => !pushed.includes(mark))).toEqual([]);
  expect([repeats(marks), repeats([...pushed, ...pulled]), repeats(prompted)]).toEqual([[], [], []]);
  expect(stored.filter(({ state, text }) => state === 'waiting' && [...pushed, ...pulled].includes(text))).toEqual([]);
  for (const { ticket, mark } of acknowledged.tickets) {
    const { state } = tickets.find((candidate) => candidate.ticket === ticket);
    expect(['done', 'unknown', 'failed', 'aborted']).toContain(state);
    if (state === 'done') expect(prompted).toContain(mark);
    expect(stored.filter(({ text }) => text.includes(`Ticket ${ticket} `))).toHaveLength(1);
  }
}, 240_000);
