import { existsSync, readFileSync } from 'node:fs';
import { parse } from 'jsonc-parser';
import { expect } from 'vitest';
import { test } from '../../support/test.ts';
import { shippedConfig } from './rig.ts';

const TOP = { 'on-sigusr1': 'toggle', 'on-sigusr2': 'noop' };
const BOTTOM = { 'on-sigusr1': 'noop', 'on-sigusr2': 'toggle', start_hidden: true };

test('merge gives each window its own signal, and can be run again', async ({ world }) => {
  const source = '\ufeff// mine\r\n{ "clock": { "format": "{:%H} // ⏰", }, /* wide */ "height": 30, }\r\n';
  const top = world.write('.config/waybar/config.jsonc', source);
  const output = world.path('.config/waybar/combined.jsonc');
  for (const _run of [1, 2]) {
    expect(await world.ctl('bottombar', 'merge')).toEqual({ code: 0, stdout: `${output}\n`, stderr: '' });
  }
  expect(parse(readFileSync(output, 'utf8'))).toEqual([
    { clock: { format: '{:%H} // ⏰' }, height: 30, ...TOP },
    { ...shippedConfig('claude.jsonc'), ...BOTTOM },
  ]);
  expect(readFileSync(top, 'utf8')).toBe(source);
});

test('merge takes several top bars and the person’s own bottom bar, and can print', async ({ world }) => {
  world.write('.config/waybar/config', '[{"output":"a"},{"output":"b"}]');
  world.write('.config/waybar/claude.jsonc', '{"height":20}');
  expect(parse((await world.ctl('bottombar', 'merge', '--output', '-')).stdout)).toEqual([
    { output: 'a', ...TOP },
    { output: 'b', ...TOP },
    { height: 20, ...BOTTOM },
  ]);
});

test.for([
  ['{\n"a": 1\n"b": 2}', 'it is not valid JSON (CommaExpected on line 3)'],
  ['[1]', 'it is neither a bar nor a list of bars'],
  [undefined, 'there is no such file'],
])('merge refuses %j and writes nothing', async ([text, reason], { world }) => {
  const top = text === undefined ? world.path('top') : world.write('top', text);
  const outcome = await world.ctl('bottombar', 'merge', '--top', top);
  expect(outcome).toEqual({ code: 1, stdout: '', stderr: `switchboard-ctl: ${top}: ${reason}\n` });
  expect(existsSync(world.path('.config/waybar/combined.jsonc'))).toBe(false);
});

test('merge never overwrites a file that it did not write', async ({ world }) => {
  const top = world.write('top', '{}');
  const { code, stderr } = await world.ctl('bottombar', 'merge', '--top', top, '--output', top);
  expect([code, stderr]).toEqual([1, expect.stringContaining('choose another --output')]);
  expect(readFileSync(top, 'utf8')).toBe('{}');
});
