import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseResetTime } from '../../../../src/seams/agents/claude/reset-time.ts';

test.for([
  ['resets 5:06pm (UTC)', '2027-01-02T15:00Z', '2027-01-02T17:06Z'],
  ['resets 12am (Asia/Kolkata)', '2027-01-02T15:00Z', '2027-01-02T18:30Z'],
  ['resets 9am (Europe/Paris)', '2027-03-27T22:00Z', '2027-03-28T07:00Z'],
  ['resets Jan 3, 12pm (UTC)', '2026-12-30T00:00Z', '2027-01-03T12:00Z'],
  ['resets Jan 5 at 3pm (America/New_York)', '2027-01-02T00:00Z', '2027-01-05T20:00Z'],
])('%s at %s is %s', ([text, now, expected]) => {
  expect(parseResetTime(text, Date.parse(now))).toBe(Date.parse(expected));
});

test('an unknown zone or wording has no time', () => {
  expect(['resets 5pm (Mars/Olympus)', 'resets soon'].map((text) => parseResetTime(text, 0))).toEqual([
    undefined,
    undefined,
  ]);
});

test('a time of day is always within about the next day', () => {
  const zone = fc.constantFrom('UTC', 'America/Los_Angeles', 'Australia/Lord_Howe', 'Pacific/Kiritimati');
  fc.assert(
    fc.property(
      fc.integer({ min: 1.7e9, max: 1.9e9 }),
      fc.integer({ min: 1, max: 12 }),
      fc.constantFrom('am', 'pm'),
      zone,
      (seconds, hour, half, name) => {
        const hoursAhead = (parseResetTime(`resets ${hour}${half} (${name})`, seconds * 1000) / 1000 - seconds) / 3600;
        return hoursAhead > -1 / 60 && hoursAhead <= 25;
      },
    ),
  );
});
