import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { addHooks, emptyContainers, removeHooks } from '../../../src/ctl/setup/hook-settings.ts';

const integration = { command: 'hook', events: ['Start', 'Stop'], matchers: { Start: 'x' }, timeout: 2 };
const program = { word: 'switchboard-ctl', works: (word) => word === 'switchboard-ctl' };
const add = (text) => addHooks(text, integration, program);
const group = (...commands) => ({ hooks: commands.map((command) => ({ type: 'command', command })) });

const foreignGroups = fc.array(
  fc.array(fc.constantFrom('notify', 'echo "]}, //"'), { maxLength: 2 }).map((commands) => group(...commands)),
  { maxLength: 2 },
);
const settings = fc.record(
  {
    model: fc.jsonValue({ maxDepth: 2 }),
    hooks: fc.dictionary(fc.constantFrom('Start', 'Stop', 'Other'), foreignGroups),
    theme: fc.string(),
  },
  { requiredKeys: [] },
);
const saved = fc
  .tuple(
    settings,
    fc.constantFrom(0, 2, 4, '\t'),
    fc.constantFrom('\n', '\r\n'),
    fc.constantFrom('', '\ufeff'),
    fc.constantFrom('', '\n'),
    fc.constantFrom('', ' // note', ' /* a, b */'),
  )
  .map(
    ([value, indent, newline, bom, end, comment]) =>
      bom + (JSON.stringify(value, null, indent).replaceAll('\n', `${comment}\n`) + end).replaceAll('\n', newline),
  );

test('however a file is saved, adding keeps the rest, adding again changes nothing, and removing restores every byte', () => {
  fc.assert(
    fc.property(saved, (original) => {
      const { text } = add(original);
      const [before, after] = [original, text].map((source) => parse(source.replace('\ufeff', '')));
      const ours = (event) => ({
        matcher: integration.matchers[event],
        hooks: [{ type: 'command', command: `switchboard-ctl hook ${event}`, timeout: 2 }],
      });
      const events = integration.events.map((event) => [event, [...(before.hooks?.[event] ?? []), ours(event)]]);
      expect(after).toEqual({ ...before, hooks: { ...before.hooks, ...Object.fromEntries(events) } });
      expect(add(text)).toEqual({ text, changes: [] });
      expect(removeHooks(text, integration, emptyContainers(original)).text).toBe(original);
    }),
    { numRuns: 500 },
  );
});

test('removal finds our entries wherever the user has moved them, in any layout', () => {
  const commands = fc.array(
    fc.constantFrom('notify', 'switchboard-ctl hook Stop', "'/my apps/switchboard-ctl' hook Stop"),
    { minLength: 1, maxLength: 3 },
  );
  fc.assert(
    fc.property(
      fc.array(commands, { minLength: 1, maxLength: 3 }),
      fc.constantFrom(0, 2),
      fc.constantFrom('', ' // a, b'),
      (groups, indent, comment) => {
        const original = JSON.stringify(
          { hooks: { Stop: groups.map((list) => group(...list)) }, model: 1 },
          null,
          indent,
        );
        const errors = [];
        const left = parse(removeHooks(original.replaceAll('\n', `${comment}\n`), integration, []).text, errors);
        const Stop = groups
          .map((list) => list.filter((command) => command === 'notify'))
          .filter((list) => list.length > 0)
          .map((list) => group(...list));
        expect([left, errors]).toEqual([{ model: 1, ...(Stop.length > 0 && { hooks: { Stop } }) }, []]);
      },
    ),
  );
});

test("the user's own pipeline around our command counts as installed, and is never removed", () => {
  const original = JSON.stringify({ hooks: { Stop: [group('tee -a log | switchboard-ctl hook Stop')] } });
  const { text, changes } = add(original);
  expect(changes).toEqual(['+ Start: switchboard-ctl hook Start']);
  expect(removeHooks(text, integration, []).text).toBe(original);
});

test('an entry whose program is gone is mended in place', () => {
  const { text } = add(JSON.stringify({ hooks: { Stop: [group('/old/switchboard-ctl hook Stop')] } }));
  expect(JSON.parse(text).hooks.Stop).toMatchObject([group('switchboard-ctl hook Stop')]);
});

test('a hand-written hook that cannot carry an answer is replaced by one that can, once', () => {
  const holding = { ...integration, events: ['Stop'], held: { event: 'Stop', timeout: 600 } };
  const { text } = addHooks(
    JSON.stringify({ hooks: { Stop: [group('switchboard-ctl hook Stop')] } }),
    holding,
    program,
  );
  expect(JSON.parse(text).hooks.Stop).toEqual([
    { hooks: [{ type: 'command', command: 'switchboard-ctl hook Stop --hold', timeout: 600 }] },
  ]);
  expect(addHooks(text, holding, program).changes).toEqual([]);
  expect(removeHooks(text, holding, []).text).toBe('{}');
});
