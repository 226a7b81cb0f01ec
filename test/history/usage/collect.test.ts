import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { loadCatalog } from '../../../src/history/pricing/catalog.ts';
import { collect } from '../../../src/history/usage/collect.ts';
import { requestOfRow } from '../../../src/history/usage/logs/opencode.ts';
import { LOG_READERS, logReaderFor } from '../../../src/history/usage/logs/registry.ts';
import { Meter } from '../../../src/history/usage/meter.ts';
import { reportOf } from '../../../src/history/usage/report.ts';
import { test } from '../../support/test.ts';
import { at, jsonl, meta, record, reply, runningTotal } from './lines.ts';

const TRANSCRIPT = '.claude/projects/app/a.jsonl';
const rollout = (name) => `.codex/sessions/2027/01/02/rollout-${name}.jsonl`;

async function report(world, by = 'session', cache = 'cache') {
  const options = { readers: LOG_READERS, environment: { HOME: world.home }, cacheFolder: join(world.home, cache) };
  const { requests, unread } = await collect(options);
  expect(unread).toEqual([]);
  return reportOf(requests, { by }, loadCatalog(world.home));
}

async function totals(world, by?) {
  return Object.fromEntries((await report(world, by)).rows.map(({ key, usage }) => [key, usage.total_tokens]));
}

test('F12: streamed fragments count once, at their final size', async ({ world }) => {
  world.write(TRANSCRIPT, jsonl(reply('m', 9, { requestId: 'r' }), reply('m', 9), reply('m', 159)));
  expect((await report(world)).totals).toMatchObject({
    requests: 1,
    usage: { input_tokens: 1000, output_tokens: 159 },
  });
});

test("Claude's children and advisor count for the session, and a fork's copies do not", async ({ world }) => {
  const iterations = [
    { type: 'message', input_tokens: 1000 },
    { type: 'advisor_message', model: 'x', input_tokens: 7 },
  ];
  const copy = reply('m', 1, { sessionId: 'b', forkedFrom: { sessionId: 'a' } });
  world.write('.claude/projects/app/b.jsonl', jsonl(copy, reply('own', 4, { sessionId: 'b', session_id: 'a' })));
  world.write(
    TRANSCRIPT,
    jsonl(reply('m', 1, { usage: { iterations } }), { type: 'user', usage: { input_tokens: 5 } }),
  );
  world.write('.claude/projects/app/a/subagents/workflows/w/agent-1.jsonl', jsonl(reply('child', 2)));
  expect(await totals(world)).toEqual({ a: 2010, b: 1004 });
  expect(await totals(world, 'model')).toEqual({ 'claude-opus-5-5': 3007, x: 7 });
});

test('F13: a fork that replays running totals adds only its own', async ({ world }) => {
  const replay = [meta(60, { id: 'a' }), runningTotal(60, 40), runningTotal(60, 100)];
  const own = [runningTotal(70, 150), runningTotal(80, 150)];
  world.write(rollout('b'), jsonl(meta(60, { id: 'b', forked_from_id: 'a' }), ...replay, ...own));
  world.write(rollout('a'), jsonl(meta(0, { id: 'a' }), runningTotal(5, 40, 40), runningTotal(9, 100, 60)));
  world.write(rollout('unrelated'), jsonl(meta(0, { id: 'c' }), runningTotal(5, 40, 40)));
  expect(await totals(world)).toEqual({ a: 100, b: 50, c: 40 });
});

test("a Codex child that replays its parent's totals counts once, and a live meter finds it", async ({ world }) => {
  const usage = { input_tokens: 100, cached_input_tokens: 30 };
  const root = jsonl(meta(0, { id: 'a' }), record(5, 'r1', 100, usage), runningTotal(5, 100, 100));
  const transcript = world.write(rollout('a'), root);
  const header = meta(9, { session_id: 'a', id: 'kid', parent_thread_id: 'a' });
  world.write(rollout('kid'), jsonl(header, runningTotal(9, 100, 100), record(12, 'r2', 200, usage)));
  world.write(rollout('other'), jsonl(meta(9, { session_id: 'z', id: 'z' }), record(12, 'r3', 100, usage)));
  const [row] = (await report(world)).rows.filter(({ key }) => key === 'a');
  expect(row).toMatchObject({ requests: 2, usage: { input_tokens: 140, cached_input_tokens: 60 } });
  const ids = [];
  await new Meter(logReaderFor('codex'), {}).read({ id: 'a', transcript }, ({ id }) => ids.push(id));
  expect(ids).toEqual(['r1', 'r2']);
});

test("pi's own cost is kept, and its 0 is not taken for a price", async ({ world }) => {
  const usage = (total) => ({ input: 800, cacheRead: 200, output: 50, cost: { total } });
  const message = { type: 'message', id: '1', timestamp: at(1), message: { model: 'm', usage: usage(0.25) } };
  const summary = { type: 'compaction', id: '2', timestamp: at(2), usage: usage(0) };
  world.write('.pi/agent/sessions/app/s.jsonl', jsonl({ type: 'session', id: 's', cwd: '/app' }, message, summary));
  const { totals: all } = await report(world);
  expect(all).toMatchObject({ requests: 2, cost_usd: 0.25, cost: { status: 'partial', coverage: 0.5 } });
});

test('a Gemini message counts once across rewrites and file formats, and a child for its parent', async ({ world }) => {
  const message = (id) => ({ id, timestamp: at(1), tokens: { input: 1000, cached: 200, output: 50, thoughts: 5 } });
  world.write('.gemini/tmp/app/.project_root', '/srv/app');
  world.write('.gemini/tmp/app/chats/session-1.json', JSON.stringify({ sessionId: 's', messages: [message('1')] }));
  world.write('.gemini/tmp/app/chats/session-1.jsonl', jsonl({ sessionId: 's' }, message('1'), message('1')));
  world.write('.gemini/tmp/app/chats/s/kid.jsonl', jsonl({ sessionId: 'kid' }, message('2')));
  expect((await report(world)).rows).toMatchObject([
    { key: 's', project: '/srv/app', usage: { input_tokens: 1600, cached_input_tokens: 400, output_tokens: 110 } },
  ]);
});

test("OpenCode's reasoning is part of the output once, whichever way it was counted", () => {
  const outputOf = (total) => requestOfRow({ tokens: JSON.stringify({ input: 100, output: 20, reasoning: 5, total }) });
  expect([outputOf(125).usage.output_tokens, outputOf(120).usage.output_tokens]).toEqual([25, 20]);
});

test('a huge line, a torn one and a missing final line feed lose no request', async ({ world }) => {
  const huge = { type: 'user', usage: 'x'.repeat(9e6) };
  const long = reply('long', 2, { padding: 'é'.repeat(4e5) });
  world.write(TRANSCRIPT, `${jsonl(huge, reply('a', 1), long)}{"usage":\n${JSON.stringify(reply('b', 4))}`);
  expect(await totals(world)).toEqual({ a: 3007 });
});

test('the cache is private, holds no content, and may be damaged, deleted or outdated', async ({ world }) => {
  const server_tool_use = { web_search_requests: 3, web_fetch_requests: 4 };
  const cache_creation = { ephemeral_5m_input_tokens: 5, ephemeral_1h_input_tokens: 6 };
  world.write(TRANSCRIPT, jsonl(reply('m', 7, { usage: { server_tool_use, cache_creation } })));
  const first = await report(world);
  expect(first.totals.usage).toMatchObject({ ...server_tool_use, cache_write_1h_input_tokens: 6, output_tokens: 7 });
  const [file] = readdirSync(join(world.home, 'cache')).map((name) => join(world.home, 'cache', name));
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readFileSync(file, 'utf8')).not.toContain('secret');
  writeFileSync(file, readFileSync(file, 'utf8').replace(',1000,', ',9000,'));
  expect(await report(world)).toEqual(first);
  world.write(TRANSCRIPT, jsonl(reply('n', 1), reply('o', 1), reply('p', 1)));
  expect(await totals(world)).toEqual({ a: 3003 });
  rmSync(world.path(TRANSCRIPT));
  expect(await totals(world)).toEqual({});
});

test('however the writes are cut, reading as it grows gives the largest fragment of each id', async ({ world }) => {
  const fragments = fc.array(fc.tuple(fc.constantFrom('a', 'b', 'c', 'd'), fc.nat(500)), { minLength: 1 });
  const property = fc.asyncProperty(fragments, fc.nat(2000), async (parts, cut) => {
    rmSync(join(world.home, 'cache'), { recursive: true, force: true });
    const text = jsonl(...parts.map(([id, output]) => reply(id, output)));
    const path = world.write(TRANSCRIPT, text.slice(0, cut));
    await report(world);
    appendFileSync(path, text.slice(cut));
    const largest = new Map(parts.toSorted(([, a], [, b]) => a - b));
    expect(await totals(world)).toEqual({ a: [...largest.values()].reduce((sum, output) => sum + output + 1000, 0) });
  });
  await fc.assert(property, { numRuns: 25 });
});

test('no JSON in a log makes a reader fail or count something that is not a number', async ({ world }) => {
  const keys = fc.constantFrom('usage', 'tokens', 'input', 'input_tokens', 'id', 'info', 'total_token_usage', 'model');
  const junk = fc.dictionary(keys, fc.oneof(fc.jsonValue(), fc.dictionary(keys, fc.jsonValue())));
  const types = fc.constantFrom('assistant', 'message', 'session', 'session_meta', 'token_usage_record', 'token_count');
  const lines = fc.sample(fc.tuple(types, junk), 300).map(([type, fields]) => {
    return { type, timestamp: at(0), ...fields, message: fields, payload: { type, ...fields } };
  });
  for (const path of [TRANSCRIPT, rollout('a'), '.pi/agent/sessions/s.jsonl', '.gemini/tmp/a/chats/s.jsonl']) {
    world.write(path, jsonl(...lines, reply('sound', 1)));
  }
  const { usage } = (await report(world)).totals;
  expect(usage.total_tokens).toBeGreaterThan(1000);
});
