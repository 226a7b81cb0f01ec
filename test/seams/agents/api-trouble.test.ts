import fc from 'fast-check';
import { expect, test } from 'vitest';
import { troubleOf } from '../../../src/seams/agents/api-trouble.ts';

const NOW = 1_800_000_000_000;

test.each([
  ['429: {"type":"usage_limit_reached","resets_at":1800003600}', {}, 3600],
  ['You have exhausted your capacity on this model. Your quota will reset after 2h3m4s.', {}, 7384],
  ['5 hour usage limit reached. It will reset in 1 day 2 hours. To continue', {}, 93_600],
  ['You have hit your ChatGPT usage limit. Try again in ~45 min.', {}, 2700],
  ['usage limit', { 'retry-after': '90' }, 90],
  ['usage limit', { 'retry-after': new Date(NOW + 60_000).toUTCString() }, 60],
  ['You exceeded your current quota', {}, undefined],
])('%s is a limit', (text, headers, seconds) => {
  expect(troubleOf({ text, headers }, NOW)).toEqual({
    kind: 'limit',
    at: NOW,
    resetsAt: seconds && NOW + seconds * 1000,
  });
});

test.each([
  ['429 Too Many Requests for this API key', undefined],
  ['400: prompt is too long', undefined],
  ['401 Incorrect key', 'auth'],
  ['[API Error: {"error":{"code":400,"message":"API key not valid"}}]', 'auth'],
  ['Connection error.', 'unreachable'],
  ['529 {"type":"overloaded_error"}', 'unreachable'],
])('%s is %s', (text, kind) => {
  expect(troubleOf({ text }, NOW)?.kind).toBe(kind);
});

test('a reset time is a whole time in the future, or absent', () => {
  const noise = fc.string({ unit: fc.constantFrom('9', '.', '0', ' ', 'h', 'm', 's', 'e', '-'), maxLength: 40 });
  const property = fc.property(noise, noise, (delay, header) => {
    const { resetsAt = NOW + 1 } = troubleOf(
      { text: `usage limit, reset in ${delay}`, headers: { 'retry-after': header } },
      NOW,
    );
    return Number.isSafeInteger(resetsAt) && resetsAt > NOW;
  });
  fc.assert(property);
});
