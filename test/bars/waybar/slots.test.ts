import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitLabels } from '../../../src/bars/waybar/fit.ts';
import { literal } from '../../../src/bars/waybar/pango.ts';
import { chipSlots, circleSlots } from '../../../src/bars/waybar/slots.ts';
import { strip } from '../../../src/bars/waybar/strip.ts';
import { widthOf } from '../../../src/tui/line.ts';
import { minutesAgo, sceneOf, shown } from './scenes.ts';

const chipsOf = (sessions, fields) => chipSlots(sceneOf(sessions, fields), 'by-selector');
const many = (count, reds = []) =>
  Array.from({ length: count }, (_, index) => ({ status: reds.includes(index) ? 'permission' : 'idle' }));
const pidsOf = (slots) => slots.map(({ selector }) => Number(selector?.split(':')[3]));
const pieces = [
  'a',
  'b-',
  ' ',
  '日本',
  '👩‍👩‍👧',
  'e\u0301',
  'שלום',
  '<b>',
  '</span>',
  '&amp;',
  '"',
  "'",
  '\\x',
  '{}',
  '$(x)',
];
const names = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 7 }).map((parts) => parts.join(''));

test('a chip has its glyph and label, and an unused slot is empty', () => {
  const [chip, ...unused] = chipsOf([{ resolved_name: 'cart' }]);
  expect(chip).toMatchObject({ text: '● shop-cart', class: ['working'], alt: 'working' });
  expect(chip.selector).toBe(`host:desk:pid:100:started:${minutesAgo(140)}`);
  expect(unused).toEqual(Array(9).fill({ text: '', class: ['empty'] }));
});

test.for([
  ['working delegating', { status: 'delegating' }],
  ['unknown limited', { status: 'limited' }],
  ['permission error', { status: 'error' }],
  ['unknown', { status: 'from-a-newer-daemon' }],
  ['idle unseen', { status: 'idle', unseen: true }],
  [
    'working focused suspended headless remote unnavigable',
    { focused: true, suspended: true, headless: true, remote: true, navigable: false },
  ],
])('classes: %s', ([classes, session]) => {
  expect(chipsOf([session])[0].class.join(' ')).toBe(classes);
});

test('every status has a glyph of its own', () => {
  const statuses = ['working', 'delegating', 'idle', 'permission', 'error', 'limited', 'unknown'];
  const circles = circleSlots(sceneOf([...statuses.map((status) => ({ status })), { suspended: true }])).slice(0, 8);
  expect(new Set(circles.map(({ text }) => text)).size).toBe(8);
  expect(circles.map(({ text }) => widthOf(text))).toEqual(Array(8).fill(1));
});

test('ten sessions all show; past that the last slot counts the rest, and the red ones stay', () => {
  expect(pidsOf(chipsOf(many(10))).at(-1)).toBe(109);
  const slots = chipsOf(many(14, [9, 13]));
  expect(pidsOf(slots.slice(0, 9))).toEqual([100, 101, 102, 103, 104, 105, 106, 109, 113]);
  expect(slots[9]).toMatchObject({ text: '+5', class: ['unknown', 'overflow'] });
  expect(shown(slots[9].tooltip).split('\n')).toHaveLength(5);
  expect(pidsOf(circleSlots(sceneOf(many(14, [9, 13]))))).toEqual(pidsOf(slots));
});

test('W8: a bar that clicks by index keeps session N in slot N, and its count turns red', () => {
  const slots = chipSlots(sceneOf(many(14, [13])), 'by-index');
  expect(pidsOf(slots.slice(0, 9))).toEqual([100, 101, 102, 103, 104, 105, 106, 107, 108]);
  expect(slots[9]).toMatchObject({ text: '! +5', class: ['permission', 'overflow'] });
});

test('the single module lists the sessions, stars the focused one and says when the daemon is down', () => {
  const output = strip(
    sceneOf([
      { resolved_name: 'a', focused: true },
      { resolved_name: 'b', status: 'permission' },
    ]),
  );
  expect([shown(output.text), output.class, output.alt]).toEqual(['● *shop-a  ! shop-b', ['multi', 'attention'], '2']);
  expect(shown(strip(sceneOf(many(12))).text)).toMatch(/ {2}\+2$/);
  expect(strip(sceneOf([])).text).toBe('');
  expect(strip(sceneOf([], { connected: false }))).toMatchObject({ text: '✕', class: ['tracker-down'] });
});

test('short labels stay whole, and a spare column goes to the label that it completes', () => {
  expect(fitLabels(['ab', 'abcdefghijkl', 'abcdef'], 13)).toEqual(['ab', 'abcd…', 'abcdef']);
  expect(fitLabels(['日本語の名前', 'abcdefgh'], 12)).toEqual(['日本…', 'abcde…']);
  expect(fitLabels(['abcdef', 'abcdef'], -4)).toEqual(['ab…', 'ab…']);
});

test('labels fit their columns, and are cut only when they must be', () => {
  fc.assert(
    fc.property(fc.array(names, { maxLength: 10 }), fc.nat(200), (labels, columns) => {
      const total = (texts) => texts.reduce((sum, text) => sum + widthOf(text), 0);
      const fitted = fitLabels(labels, columns);
      expect(total(fitted)).toBeLessThanOrEqual(Math.max(columns, 3 * labels.length));
      if (total(labels) <= columns) expect(fitted).toEqual(labels);
      for (const [at, text] of fitted.entries()) expect(labels[at].startsWith(text.replace(/…$/, ''))).toBe(true);
    }),
  );
});

test('a row of chips never passes the edge of the monitor', () => {
  fc.assert(
    fc.property(fc.array(names, { maxLength: 14 }), fc.integer({ min: 700, max: 2000 }), (labels, widthPx) => {
      const sessions = labels.map((name) => ({ resolved_name: name, status: 'permission' }));
      const used = chipsOf(sessions, { widthPx }).filter(({ text }) => text);
      expect(used.reduce((sum, { text }) => sum + 24 + 8.05 * widthOf(shown(text)), 0)).toBeLessThanOrEqual(widthPx);
    }),
    { numRuns: 40 },
  );
});

test('any name shows as that text in every view', () => {
  fc.assert(
    fc.property(names, (name) => {
      const scene = sceneOf([{ resolved_name: name, cwd: `/${name}`, hostname: name, hyprland: { workspace: name } }]);
      const [chip] = chipSlots(scene, 'by-selector');
      const single = strip(scene);
      for (const markup of [chip.text, chip.tooltip, single.text, single.tooltip])
        expect(shown(markup)).toContain(name);
    }),
  );
});

test('nothing that Waybar would choke on, or that acts instead of showing, gets through', () => {
  const units = fc.oneof(fc.nat(0xffff), fc.nat(0x9f), fc.constantFrom(0xd800, 0xdfff, 0xfffe, 0x202e));
  fc.assert(
    fc.property(fc.array(units), (codes) => {
      const markup = literal(String.fromCharCode(...codes));
      expect(shown(markup)).not.toMatch(/[\p{Cc}\p{Cs}\ufffe\uffff\u202e]/u);
      expect(markup).not.toContain('\\');
    }),
  );
  expect(literal('שלום')).toBe('\u2068שלום\u2069');
});
