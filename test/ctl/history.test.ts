import { existsSync, lstatSync, readdirSync, readFileSync, statSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { ticksOf } from '../../src/ctl/timeline/axis.ts';
import { timelineText } from '../../src/ctl/timeline/text.ts';
import { formatLength } from '../../src/ctl/timeline/wording.ts';
import { widthOf } from '../../src/tui/line.ts';
import { FOLDER, SETTINGS } from '../daemon/history/rig.ts';
import { at, DAY, MINUTE, session, TWO_LANES, timelineOf, writeLog } from '../history/timeline/rig.ts';
import { test } from '../support/test.ts';

const HOSTILE = '<script>"\x1b[2J日本語';
const odd = session('odd', 3, { project: HOSTILE });
const ODD_LANE = [odd(0, 'session_label', { label: HOSTILE }), odd.to(0, 'permission'), odd(9, 'session_end')];

function withLog(world, lines = TWO_LANES) {
  world.env.TZ = process.env.TZ;
  writeLog(world.folder(FOLDER), lines);
}

describe('history', () => {
  test('enable and disable change one value, through a link, and keep the rest', async ({ world }) => {
    const original = '\ufeff{\r\n\t// mine\r\n\t"enabled": false,\r\n\t"retain_days": 7,\r\n}\r\n';
    const target = world.write('dotfiles/history.json', original);
    world.link(SETTINGS, target);
    expect((await world.ctl('history', 'enable')).stdout).toContain('begins when the daemon starts');
    expect(readFileSync(target, 'utf8')).toBe(original.replace('false', 'true'));
    await world.ctl('history', 'disable');
    expect([readFileSync(target, 'utf8'), lstatSync(world.path(SETTINGS)).isSymbolicLink()]).toEqual([original, true]);
    expect((await world.ctl('history', 'enable', '--detail', 'full')).stdout).toContain('full detail');
  });

  test('a history.json that cannot be understood is named everywhere, and left alone', async ({ world }) => {
    const path = world.write(SETTINGS, '{"retain_days": "30"}');
    const fault = expect.stringContaining('retain_days must be a whole number');
    expect(await world.ctl('history', 'enable')).toMatchObject({ code: 1, stderr: fault });
    expect(await world.ctl('timeline')).toMatchObject({ code: 0, stderr: fault });
    expect(await world.ctl('doctor')).toMatchObject({ code: 1, stdout: fault });
    expect(readFileSync(path, 'utf8')).toBe('{"retain_days": "30"}');
  });

  test('path, tail and stat read the log with no daemon', async ({ world }) => {
    withLog(world, [...TWO_LANES, ...ODD_LANE]);
    world.write(`${FOLDER}/2026-06-11.jsonl`, '{"ts":');
    expect((await world.ctl('history', 'path')).stdout).toBe(`${world.folder(FOLDER)}\n`);
    const { stdout } = await world.ctl('history', 'tail', '-n', '2', '--json');
    expect(
      stdout
        .trimEnd()
        .split('\n')
        .map((text) => JSON.parse(text)),
    ).toEqual(ODD_LANE.slice(1));
    const text = (await world.ctl('history', 'tail', '--day', DAY)).stdout;
    expect(text).toContain('2026-06-10 09:30:00  transition        web claude 2 b  unknown → working\n');
    expect(text).not.toContain('\x1b');
    const stat = JSON.parse((await world.ctl('history', 'stat', '--json')).stdout);
    expect(stat).toMatchObject({ enabled: false, files: 2, first_day: DAY, events: 11, damaged_lines: 1 });
  });

  test('a line dated beyond the calendar is damaged, and the rest is still shown', async ({ world }) => {
    world.write(`${FOLDER}/${DAY}.jsonl`, '{"ts":"+275760-09-13T00:00:00Z","type":"session_start","pid":9}\n');
    withLog(world);
    const { stdout } = await world.ctl('timeline', '--since', DAY);
    expect(stdout).toContain('2 sessions');
    expect(stdout).toContain('Skipped 1 damaged line');
  });

  test('purge takes only day files, and only when told exactly which', async ({ world }) => {
    for (const name of ['2026-06-09.jsonl', `${DAY}.jsonl`, 'mine.jsonl']) world.write(`logs/${name}`, 'x');
    const purge = (...flags) => world.ctl('history', 'purge', '--dir', 'logs', ...flags);
    for (const flags of [[], ['--before', '2026-02-30'], ['--all', '--day', DAY], ['--all', '--before', DAY]]) {
      expect((await purge(...flags)).code).toBe(2);
    }
    await purge('--before', DAY);
    expect(readdirSync(world.folder('logs'))).toEqual([`${DAY}.jsonl`, 'mine.jsonl']);
    await purge('--all');
    expect(readdirSync(world.folder('logs'))).toEqual(['mine.jsonl']);
  });
});

describe('timeline', () => {
  test('draws lanes and figures', async ({ world }) => {
    withLog(world);
    const { stdout } = await world.ctl('timeline', '-day', DAY, '-width', '9');
    expect(stdout).toContain('api claude a  ▇▄▄▇▇▇      1h00m\nweb claude b     ▇▇▇▇▇▇   1h00m\n');
    expect(stdout).toMatch(/union +1h30m.*\n +per session +2h00m.*\n +fan-out +2h20m/);
  });

  test('takes an open range, and names projects by projects.json', async ({ world }) => {
    withLog(world);
    world.write('.config/switchboard/projects.json', '{"projects":{"/src/x":{"canonical":"api","full":"The API"}}}');
    const { window, summary, lanes, plan_window } = JSON.parse(
      (await world.ctl('--json', 'timeline', '--until', DAY, '--plan-window', '--suspect-cap=0')).stdout,
    );
    expect([window, summary.attention_fanout, lanes[0].project_full, plan_window.hours]).toEqual([
      `* … ${DAY}`,
      140 * MINUTE,
      'The API',
      5,
    ]);
  });

  test('says how to turn history on, and makes no folder', async ({ world }) => {
    expect((await world.ctl('timeline')).stdout).toContain('switchboard-ctl history enable');
    expect(JSON.parse((await world.ctl('timeline', '--json')).stdout).lanes).toEqual([]);
    expect(existsSync(`${world.home}/${FOLDER}`)).toBe(false);
  });

  test.for([
    ['--day 10/06/2026', '--day needs a day like'],
    ['--since 2026-06-11 --until 2026-06-10', 'is after'],
    ['--day today --since today', 'either'],
    ['--width 0', '--width needs a number'],
    ['--suspect-cap 4', '--suspect-cap needs a duration'],
  ])('refuses %s', async ([flags, message], { world }) => {
    expect(await world.ctl('timeline', ...flags.split(' '))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });

  test('writes a private page that needs nothing else, in which names stay text', async ({ world }) => {
    withLog(world, [...TWO_LANES, ...ODD_LANE]);
    expect((await world.ctl('timeline', '--day', DAY, '--html', 'day.html')).code).toBe(0);
    const page = readFileSync(world.path('day.html'), 'utf8');
    expect(page).toContain('<dt>fan-out</dt><dd class="value">2h20m</dd>');
    expect(page).toContain('&#60;script&#62;&#34;\ufffd[2J日本語');
    expect(page).not.toMatch(/<script|src=|href=|url\(|NaN|undefined/);
    expect(statSync(world.path('day.html')).mode & 0o777).toBe(0o600);
  });

  test('fits any terminal, and only its own colours reach it', () => {
    const timeline = timelineOf([...TWO_LANES, ...ODD_LANE, session('ghost', 4).to(0, 'working')]);
    fc.assert(
      fc.property(fc.integer({ min: 10, max: 250 }), (columns) => {
        const plain = timelineText(timeline, { columns, palette: 'plain' });
        expect(Math.max(...plain.split('\n').map(widthOf))).toBeLessThanOrEqual(columns);
        expect(plain).not.toContain('\x1b');
      }),
      { numRuns: 25 },
    );
    expect(timelineText(timeline, { columns: 80, palette: 'colour' })).toContain('\x1b[1;31m!');
  });

  test.for([
    [5, '!'],
    [4, '▇'],
  ])('draws a cell in which %d of 20 minutes are blocked as %s', ([minutes, glyph]) => {
    const lane = session('a', 1);
    const timeline = timelineOf([lane.to(0, 'permission'), lane.to(minutes, 'working'), lane(20, 'session_end')]);
    expect(timelineText(timeline, { barWidth: 1, palette: 'plain' })).toContain(`claude a  ${glyph}  `);
  });

  test('marks round local times, and dates at midnight', () => {
    const labels = (end, most) => ticksOf({ start: at(10), end: at(end) }, most).map(({ label }) => label);
    expect(labels(1200, 4)).toEqual(['12:00', '18:00', 'Jun 11']);
    expect(labels(6 * 1440, 3)).toEqual(['Jun 11', 'Jun 13', 'Jun 15']);
    expect(formatLength(3065 * 60_000)).toBe('51h05m');
  });
});
