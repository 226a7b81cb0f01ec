import fc from 'fast-check';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { BUNDLED_LISTS, Catalog } from '../../../src/history/pricing/catalog.ts';
import { formatUsd } from '../../../src/history/pricing/cost.ts';
import { PriceList } from '../../../src/history/pricing/price-list.ts';
import { CostTally } from '../../../src/history/pricing/tally.ts';
import { billableOfLine, sampleFields } from '../../../src/history/usage/sample-line.ts';

const FRESH = new Catalog(BUNDLED_LISTS, 0);
const OPUS = { model: 'claude-opus-5-5' };
const input = (input_tokens) => ({ input_tokens });

function tallyOf(requests, catalog = FRESH) {
  const tally = new CostTally(catalog);
  for (const request of requests) tally.add(request);
  return tally;
}

const costOf = (identity, usage, catalog?) => tallyOf([{ identity, usage }], catalog).cost();

test('the bundled lists are valid', () => {
  expect(v.parse(v.array(PriceList), BUNDLED_LISTS)).toEqual(BUNDLED_LISTS);
});

test.each([
  ['each bucket', OPUS, { input_tokens: 1e6, cached_input_tokens: 1e6, output_tokens: 1e6 }, 24.2],
  ['a 5-minute write', OPUS, { cache_write_input_tokens: 1e6, cache_write_5m_input_tokens: 1e6 }, 5],
  ['a 1-hour write', OPUS, { cache_write_input_tokens: 1e6, cache_write_1h_input_tokens: 1e6 }, 8],
  ['a write of unknown lifetime', OPUS, { cache_write_input_tokens: 1e6 }, null],
  ['reasoning', OPUS, { output_tokens: 1e6, reasoning_output_tokens: 5e5 }, 20],
  ['a web search', OPUS, { input_tokens: 1e6, web_search_requests: 2 }, 4.02],
  ['fast mode', { ...OPUS, speed: 'fast' }, input(1e6), 8],
  ['US inference', { ...OPUS, inference_geo: 'us' }, input(1e6), 4.4],
  ['an unlisted tier', { ...OPUS, service_tier: 'priority' }, input(1e6), null],
  ['a free fetch beside unpriced tokens', { ...OPUS, speed: 'new' }, { ...input(1e6), web_fetch_requests: 1 }, null],
  ['the long-context mark', { model: 'claude-opus-5-5[1m]' }, input(1e6), 4],
  ['a relative of a known model', { model: 'claude-opus-5-5-turbo' }, input(1e6), null],
  ['a name that every object has', { model: 'constructor' }, input(1e6), null],
  ['a prompt at the tier', { model: 'gpt-5.6-sol' }, input(272_000), 1.088],
  ['a prompt past it', { model: 'gpt-5.6-sol' }, { input_tokens: 272_000, cached_input_tokens: 1000 }, 2.1768],
  ["OpenAI's priority tier", { model: 'gpt-5.6-sol', service_tier: 'priority' }, input(1000), 0.008],
  ['half a micro-dollar', { model: 'claude-haiku-5-5' }, input(5), 0.000001],
])('prices %s', (_name, identity, usage, usd) => {
  expect(costOf(identity, usage).api_equivalent_usd).toBe(usd);
});

test('the status says how far a figure can be trusted', () => {
  const partial = costOf(OPUS, { input_tokens: 3e6, cache_write_input_tokens: 1e6 });
  expect(partial).toMatchObject({ status: 'partial', coverage: 0.75, estimated_billed_usd: null });
  expect([partial, costOf({}, input(1)), costOf(OPUS, input(1))].map(formatUsd)).toEqual([
    '$12.00+',
    'unknown',
    '<$0.0001',
  ]);
  expect(costOf(OPUS, input(1), new Catalog(BUNDLED_LISTS, Date.UTC(2100))).status).toBe('stale');
  expect(costOf({ ...OPUS, billing_route: 'subscription' }, input(1)).status).toBe('included');
  expect(costOf({ ...OPUS, billing_route: 'api' }, input(1e6)).estimated_billed_usd).toBe(4);
});

test('a cost is the same however its requests are split, and after a trip through the activity log', () => {
  const identity = fc.record({
    agent: fc.constantFrom('claude', 'codex'),
    model: fc.constantFrom('claude-haiku-5-5', 'gpt-5.6-sol', 'other'),
  });
  const usage = fc.record({ input_tokens: fc.nat(3e5), cached_input_tokens: fc.nat(3e5), output_tokens: fc.nat(9e3) });
  const requests = fc.array(fc.record({ identity, usage, reportedUsd: fc.constantFrom(0, 0.125) }));
  fc.assert(
    fc.property(requests, requests, (some, others) => {
      const logged = others.map((request) => billableOfLine(JSON.parse(JSON.stringify(sampleFields('id', request)))));
      const [split, whole] = [CostTally.sum(FRESH, [tallyOf(some), tallyOf(logged)]), tallyOf([...some, ...others])];
      expect([split.cost(), split.usage()]).toEqual([whole.cost(), whole.usage()]);
    }),
  );
});
