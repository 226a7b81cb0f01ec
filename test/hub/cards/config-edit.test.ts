import { chmodSync, lstatSync, readFileSync, statSync } from 'node:fs';
import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { expect } from 'vitest';
import { edited } from '../../../src/hub/cards/config-edit.ts';
import { hubTest } from '../../support/hub.ts';
import { mcpAsAgent } from '../../support/mcp.ts';
import { test } from '../../support/test.ts';

const CONFIG = '.config/switchboard/config.json';
const delay = (value) => ({ why: 'Too eager', edits: [{ path: ['notifications', 'delay'], value }] });
const SAVED = '\ufeff{\r\n\t// mine\r\n\t"notifications": {\r\n\t\t"desktop": false, // quiet\r\n\t},\r\n}\r\n';

hubTest('an edit is shown as a diff, and keeps the layout, the mode and a link', async ({ world, hub }) => {
  const target = world.write('dotfiles/config.json', SAVED, 0o640);
  const path = world.link(CONFIG, target);
  const agent = await mcpAsAgent(world);
  const card = await agent.call('propose_config_edit', delay('5s'));
  expect(card.details).toBeUndefined();
  expect((await hub.call('cards_list')).cards[0].details).toContain(
    ' \t\t"desktop": false, // quiet\n+\t\t"delay": "5s",\n',
  );
  expect(readFileSync(path, 'utf8')).toBe(SAVED);
  await hub.call('card_press', { id: card.id });
  expect(readFileSync(target, 'utf8')).toBe(SAVED.replace('quiet', 'quiet\r\n\t\t"delay": "5s",'));
  expect([lstatSync(path).isSymbolicLink(), statSync(target).mode & 0o777]).toEqual([true, 0o640]);
});

hubTest('a missing file is made private, and a file that changed makes the card stale', async ({ world, hub }) => {
  const [first, second] = [
    await hub.call('propose_config_edit', delay('5s')),
    await hub.call('propose_config_edit', delay('9s')),
  ];
  await hub.call('card_press', { id: first.id });
  await expect(hub.call('card_press', { id: second.id })).rejects.toThrow('stale');
  expect(JSON.parse(readFileSync(world.path(CONFIG), 'utf8'))).toEqual({ notifications: { delay: '5s' } });
  expect(statSync(world.path(CONFIG)).mode & 0o777).toBe(0o600);
});

hubTest('an edit that would not work is refused with its cause', async ({ world, hub }) => {
  const propose = (input) => hub.call('propose_config_edit', input);
  await expect(propose(delay('soon'))).rejects.toThrow('notifications.delay must be a duration');
  await expect(propose({ why: 'a', edits: [{ path: ['colour'], value: 1 }] })).rejects.toThrow('is not a setting');
  await expect(propose(delay(undefined))).rejects.toThrow('like that already');
  await expect(propose(delay('5'.repeat(60_000)))).rejects.toMatchObject({ code: 'TOO_LARGE' });
  world.write(CONFIG, '{"notifications": 3}');
  await expect(propose(delay('5s'))).rejects.toThrow('notifications is not an object');
  world.write(CONFIG, '{"notifications": ');
  await expect(propose(delay('5s'))).rejects.toThrow('not valid JSON');
  chmodSync(world.write(CONFIG, '{"colour": 1}'), 0o400);
  await expect(propose(delay('5s'))).rejects.toThrow('read-only');
  chmodSync(world.path(CONFIG), 0o600);
  expect((await propose(delay('5s'))).state).toBe('open');
});

test('any edits to any layout give the values asked for, and keep the comments between members', async () => {
  const key = fc.constantFrom('a', 'b', 'c');
  const gap = fc.constantFrom('', ' ', '\n  ', '\r\n\t', ' /* kept */ ', ' // kept\n');
  const member = fc
    .tuple(gap, key, fc.integer(), gap)
    .map(([before, name, value, after]) => `${before}"${name}": ${value}${after}`);
  const file = fc
    .tuple(fc.array(member, { maxLength: 4 }), fc.boolean(), gap)
    .map(([members, hasComma, end]) => `{${members.join(',')}${hasComma && members.length > 0 ? ',' : ''}${end}}`);
  const edit = fc.record({
    path: fc.tuple(key),
    value: fc.option(fc.oneof(fc.integer(), fc.string()), { nil: undefined }),
  });
  await fc.assert(
    fc.asyncProperty(fc.oneof(file, gap), fc.array(edit, { maxLength: 4 }), async (before, edits) => {
      const after = await edited(before, edits);
      const errors = [];
      const expected = { ...parse(before), ...Object.fromEntries(edits.map(({ path, value }) => [path[0], value])) };
      expect(parse(after, errors, { allowTrailingComma: true })).toEqual(expected);
      expect([errors, after.split('kept').length]).toEqual([[], before.split('kept').length]);
    }),
    { numRuns: 500 },
  );
});
