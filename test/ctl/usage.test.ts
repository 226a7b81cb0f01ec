import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect } from 'vitest';
import { progressOn } from '../../src/ctl/usage.ts';
import { jsonl, reply } from '../history/usage/lines.ts';
import { test } from '../support/test.ts';

const TRANSCRIPT = '.claude/projects/app/a.jsonl';

test('usage needs no daemon, splits at local midnight, and marks what it cannot price', async ({ world }) => {
  const late = reply('1', 1e6, { timestamp: '2027-01-02T18:14:59Z' });
  const early = reply('2', 5, { timestamp: '2027-01-02T18:15:00Z', model: 'new\x1b[2J' });
  world.write(TRANSCRIPT, jsonl(late, early));
  const run = (...args) => world.run('switchboard-ctl', ['usage', ...args], { env: { TZ: 'Asia/Kathmandu' } });
  const { stdout } = await run();
  expect(stdout).toMatch(
    /^2027-01-02 +1 +1,000 +0 +0 +1,000,000 +\$20\.00\n2027-01-03 .* unknown\ntotal .*\$20\.00\+$/m,
  );
  expect(stdout).toMatch(/API-equivalent[\s\S]*no price for model new\ufffd/);
  expect(JSON.parse((await run('--since', '2027-01-03', '--json')).stdout).totals).toMatchObject({ cost_usd: null });
  expect(await run('--until', '2027-02-30')).toMatchObject({ code: 2, stderr: expect.stringContaining('--until') });
  expect(await run('--agent', 'cursor')).toMatchObject({ code: 2, stderr: expect.stringContaining('claude, codex') });
});

test('days are given as for timeline, and a request dated beyond the calendar is left out', async ({ world }) => {
  const dated = (timestamp) => reply(timestamp, 1, { timestamp });
  world.write(
    TRANSCRIPT,
    jsonl(...['2020-01-01T12:00:00Z', '9000-01-01T12:00:00Z', '+275760-09-13T00:00:00Z'].map(dated)),
  );
  const requests = async (...args) => {
    const { stdout } = await world.run('switchboard-ctl', ['usage', '--json', ...args], { env: { TZ: 'Asia/Tokyo' } });
    return JSON.parse(stdout).totals.requests;
  };
  expect([await requests(), await requests('--since', 'today'), await requests('--until', 'yesterday')]).toEqual([
    2, 1, 1,
  ]);
});

test('a source that cannot be read is named, and the rest still counts', async ({ world }) => {
  world.write(TRANSCRIPT, jsonl(reply('1', 1)));
  const broken = world.write('.gemini/tmp/app/chats/session-1.json', '{');
  const { code, stdout, stderr } = await world.ctl('usage', '--json');
  expect([code, JSON.parse(stdout).totals.requests]).toEqual([1, 1]);
  expect(stderr).toContain(`these figures are incomplete: cannot read ${broken}`);
});

test('progress shows only once the reading has proved long', () => {
  let [now, shown] = [0, ''];
  const progress = progressOn({ isTTY: true, write: (text) => (shown += text) }, () => now);
  progress.show(1e6, 9e6);
  now = 600;
  progress.show(5e6, 9e6);
  expect(shown).toBe('\r\x1b[KReading logs: 5 of 9 MB');
});

test('pricing refresh prices a new model, and a failed one keeps what it had', async ({ world }) => {
  const models = { fresh: { cost: { input: 7, output: 1 } }, free: { cost: { input: 0, output: 0 } }, odd: {} };
  const server = createServer(({ url }, response) => {
    response.statusCode = url === '/down' ? 503 : 200;
    response.end(JSON.stringify(url === '/api.json' ? { anthropic: { models } } : {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const base = `http://127.0.0.1:${server.address().port}`;
  const refresh = (path) => world.ctl('pricing', 'refresh', '--provider', 'anthropic', '--json', '--url', base + path);
  const cost = async () => JSON.parse((await world.ctl('usage', '--json')).stdout).totals.cost;
  world.write(TRANSCRIPT, jsonl(reply('1', 0, { model: 'fresh' })));
  expect(await cost()).toMatchObject({ status: 'unknown' });

  expect(JSON.parse((await refresh('/api.json')).stdout).diagnostics).toMatchObject([{ freshness: 'current' }]);
  expect(await refresh('/down')).toMatchObject({ code: 1, stderr: expect.stringContaining('HTTP 503') });
  expect(await refresh('/empty')).toMatchObject({ code: 1, stdout: expect.stringContaining('lists no prices') });
  server.close();
  expect(await cost()).toMatchObject({ api_equivalent_usd: 0.007, status: 'estimated' });

  world.write('.cache/switchboard/pricing/anthropic.prices.json', '{');
  expect((await world.ctl('pricing', 'status')).stdout).toMatch(/anthropic: .*bundled[\s\S]*ignored .*prices\.json/);
});
