import fc from 'fast-check';
import { afterEach, describe, expect, vi } from 'vitest';
import { addDays, dayOf, startOfDay } from '../../../src/history/log/days.ts';
import { encodeLine } from '../../../src/history/log/line.ts';
import { readEvents } from '../../../src/history/log/reader.ts';
import { expiredDays } from '../../../src/history/log/retention.ts';
import { readSettings } from '../../../src/history/log/settings.ts';
import { test } from '../../support/test.ts';

const ts = '2026-06-10T09:00:00.000Z';

afterEach(() => vi.unstubAllEnvs());

test('minimal detail drops seven keys, and no line has an empty one', () => {
  const kept = { ts, type: 'transition', project: 'api', agent_type: 'Explore', rule: 'r' };
  const fullOnly = { cwd: '/', pending: 'p', reason: 'r', description: 'd', label: 'l', nickname: 'n', role: 'r' };
  const line = { ...kept, ...fullOnly, from: '', subagents: 0, background: false };
  expect(JSON.parse(encodeLine(line, 'minimal'))).toEqual(kept);
  expect(JSON.parse(encodeLine(line, 'full'))).toEqual({ ...kept, ...fullOnly });
});

test('a file cut at any byte gives its whole lines, and those written after it', ({ world }) => {
  fc.assert(
    fc.property(fc.array(fc.string({ unit: 'grapheme', minLength: 1 })), fc.nat(), (labels, seed) => {
      const encode = (label) => encodeLine({ ts, type: 'session_label', label }, 'full');
      const bytes = Buffer.from(labels.map(encode).join(''));
      const kept = bytes.subarray(0, seed % (bytes.length + 1));
      const read = [];
      readEvents(world.write('day', Buffer.concat([kept, Buffer.from(`\n${encode('after')}`)])), ({ keys }) =>
        read.push(keys.label),
      );
      const whole = `${bytes.subarray(0, kept.length + 1)}`.split('\n').length - 1;
      expect(read).toEqual([...labels.slice(0, whole), 'after']);
    }),
  );
});

test('the reader counts what it skips, and sees through zeros, a byte order mark and CRLF', ({ world }) => {
  const good = JSON.stringify({ ts, type: 'focus' });
  const path = world.write(
    'day',
    `\ufeff${good}\r\n\r\nnull\n{"type":"focus"}\n${'x'.repeat(2 ** 21)}\n\0\0${good}\n${good}`,
  );
  const read = [];
  expect(readEvents(path, (event) => read.push(event))).toBe(3);
  expect(read).toHaveLength(3);
});

test.for(['America/Santiago', 'America/Havana', 'Asia/Kathmandu', 'Europe/London'])(
  'in %s every instant is in its day',
  (zone) => {
    vi.stubEnv('TZ', zone);
    for (let at = Date.parse('2026-01-01'); at < Date.parse('2027-01-01'); at += 1_800_000) {
      if (at < startOfDay(dayOf(at)) || at >= startOfDay(addDays(dayOf(at), 1)))
        expect.fail(new Date(at).toISOString());
    }
    expect(new Date(startOfDay('2026-07-01')).getHours()).toBe(0);
  },
);

test.for([
  [{ retainDays: 2, maxBytes: 0 }, ['07']],
  [{ retainDays: 0, maxBytes: 30 }, ['07', '08']],
  [{ retainDays: 0, maxBytes: 1 }, ['07', '08', '09']],
  [{ retainDays: 0, maxBytes: 0 }, []],
  [{ retainDays: 1e15, maxBytes: 50 }, []],
])('retention by %j takes %j, and never today', ([limits, expected]) => {
  const files = ['07', '08', '09', '10', '11'].map((date) => ({ day: `2026-06-${date}`, path: date, bytes: 10 }));
  expect(expiredDays(files, limits, '2026-06-10').map(({ path }) => path)).toEqual(expected);
});

describe('history.json', () => {
  const DEFAULTS = { enabled: false, detail: 'minimal', retainDays: 90, maxBytes: 104857600 };

  test.for([
    ['', {}],
    [
      '{"enabled":true,"detail":"full","retain_days":0,"max_bytes":1e6}',
      { enabled: true, detail: 'full', retainDays: 0, maxBytes: 1e6 },
    ],
    ['\ufeff{\r\n  // mine\r\n  "Enabled": true,\r\n  "detail": null,\r\n}\r\n', { enabled: true }],
  ])('%j is read', ([content, expected], { world }) => {
    expect(readSettings(world.write('history.json', content))).toEqual({
      settings: { ...DEFAULTS, ...expected },
      problems: [],
    });
  });

  test.for([
    ['{"enabled":"true"}', 'enabled must be true or false, not "true"', false],
    ['{"enabled":true,"max_bytes":"100MB"}', 'max_bytes must be a whole number', false],
    ['{"enabled":true,"retain_days":-1}', 'retain_days must be a whole number, or 0 for no limit, not -1', false],
    ['{\n"enabled":true\n"detail":"full"}', 'on line 3', false],
    ['[]', 'not a JSON object', false],
    ['{"enabled":true,"detail":"verbose"}', 'counts as "minimal"', true],
  ])('%j is reported: %s', ([content, message, enabled], { world }) => {
    expect(readSettings(world.write('history.json', content))).toEqual({
      settings: { ...DEFAULTS, enabled },
      problems: [expect.stringContaining(message)],
    });
  });

  test('an unknown key is reported, and keeps the default limits from deleting anything', ({ world }) => {
    expect(readSettings(world.write('history.json', '{"enabled":true,"retain":7,"max_bytes":5}'))).toEqual({
      settings: { ...DEFAULTS, enabled: true, retainDays: 0, maxBytes: 5 },
      problems: [expect.stringContaining('"retain" is not a setting')],
    });
  });
});
