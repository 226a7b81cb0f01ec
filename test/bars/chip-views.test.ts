import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chipRow, DISCONNECTED } from '../../src/bars/chips.ts';
import { clickCommandOf } from '../../src/bars/live-chips.ts';
import { polybarLine } from '../../src/bars/polybar/view.ts';
import { ewwLine, i3block, tmuxLine } from '../../src/bars/recipes/views.ts';

const LOOK = { colours: { working: '#0f0', idle: '#ff0', permission: '#f00', unknown: '#888' }, hasGlyphs: false };
const STARTED = '2026-01-02T03:04:05.000Z';
const click = clickCommandOf({ values: { ctl: 'ctl' } });

function rowOf(sessions, limits = {}) {
  const defaults = { hostname: 'box', pid: 4821, started_at: STARTED, status: 'working', navigable: true, name: 'app' };
  const rows = sessions.map((fields) => ({ ...defaults, ...fields }));
  return chipRow(rows, ({ name }) => name, { sessions: Infinity, labelColumns: Infinity, ...limits });
}

const polybar = (...args) => polybarLine(rowOf(...args), LOOK, click);

/** Splits a line as Polybar does. */
function parsePolybar(line) {
  const commands = [];
  const text = line.replace(/%\{(?:A1:((?:\\:|[^:])*):|A|O0|F[-#\w]+)\}/g, (_, command) => {
    if (command) commands.push(command.replaceAll('\\:', ':'));
    return '\0';
  });
  return { commands, opensTag: text.includes('%{'), text: text.replaceAll('\0', '') };
}

const markup = fc.constantFrom('%', '{', '}', '%{A1:x:}', '%{A}', ':', '\\', '"', "'", '<b>', '&', '#', '\n', '\x1b');
const names = fc.string({ unit: fc.oneof(markup, fc.string({ unit: 'grapheme', maxLength: 2 })) });

const withoutMarkup = (text) =>
  text.replace(/[\u2068\u2069]/g, '').replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));

test('W14: the colons of an action are escaped', () => {
  expect(polybar([{}])).toBe(
    "%{A1:'ctl' focus host\\:box\\:pid\\:4821\\:started\\:2026-01-02T03\\:04\\:05.000Z:}%{F#0f0}● app%{F-}%{A}",
  );
});

test('W14: any name is drawn as its text, under the one action', () => {
  fc.assert(
    fc.property(names, (name) => {
      const row = rowOf([{ name }]);
      expect(row.chips[0].label).not.toMatch(/\p{Cc}/u);
      expect(parsePolybar(polybarLine(row, LOOK, click))).toEqual({
        commands: [`'ctl' focus host:box:pid:4821:started:${STARTED}`],
        opensTag: false,
        text: `● ${row.chips[0].label}`,
      });
    }),
  );
});

test("a click's command holds any program, socket and host as one word each", () => {
  const command = clickCommandOf({ values: { ctl: "/it's/ctl", socket: '/a b' } });
  expect(command(rowOf([{ hostname: '$(x)' }]).chips[0])).toBe(
    `'/it'\\''s/ctl' --socket '/a b' focus 'host:$(x):pid:4821:started:${STARTED}'`,
  );
});

test.for([
  [{ status: 'delegating' }, '%{F#0f0}● app%{F-}'],
  [{ status: 'error' }, '%{F#f00}● app%{F-}'],
  [{ status: 'limited' }, '%{F#888}● app%{F-}'],
  [{ status: 'permission', suspended: true }, '%{F#888}● app%{F-}'],
  [{ headless: true }, '%{F#888}● app%{F-}'],
  [{ headless: true, worker: 'worker:1', status: 'permission' }, '%{F#f00}● app%{F-}'],
  [{ remote: true, name: ' a \t b' }, '%{F#0f0}● box: a b%{F-}'],
  [{ status: 'idle', focused: true }, '%{u#ff0}%{+u}%{F#ff0}● app%{F-}%{-u}'],
])('%j is drawn as %s, with no action where no jump reaches', ([fields, expected]) => {
  expect(polybar([{ ...fields, navigable: false }])).toBe(expected);
});

test('a full bar keeps the red session, cuts labels by columns and counts the rest', () => {
  const sessions = [{ name: '日本語の名前' }, { name: 'b' }, { name: 'c' }, { name: 'red', status: 'permission' }];
  expect(parsePolybar(polybar(sessions, { sessions: 2, labelColumns: 6 })).text).toBe('● 日本…  ● red  +2');
});

test('no sessions are nothing, and no daemon is a cross', () => {
  expect([polybar([]), tmuxLine(rowOf([]))]).toEqual(['', '']);
  expect(polybarLine(DISCONNECTED, LOOK, click)).toBe('%{F#888}✕%{F-}');
  expect(JSON.parse(ewwLine(DISCONNECTED, click))).toEqual({ chips: [], tail: '✕' });
});

test('eww and i3blocks get any name as markup with no tag, quote or backslash', () => {
  fc.assert(
    fc.property(names, (name) => {
      const row = rowOf([{ name }]);
      const [chip] = JSON.parse(ewwLine(row, click)).chips;
      expect(chip.onclick).toBe(`'ctl' focus ${row.chips[0].selector}`);
      for (const text of [chip.markup, JSON.parse(i3block(row.chips[0])).full_text]) {
        expect(text).not.toMatch(/[<>"\\]|&(?!#\d+;)/);
        expect(withoutMarkup(text)).toBe(`● ${row.chips[0].label}`);
      }
    }),
  );
});

test("a huge name still fits i3blocks' buffer, in whole entities", () => {
  const [chip] = rowOf([{ name: '&'.repeat(5000), status: 'error', focused: true }]).chips;
  const { full_text: text } = JSON.parse(i3block(chip));
  expect(Buffer.byteLength(text)).toBeLessThan(1024);
  expect(text).toMatch(/ (&#38;)+…<\/u>/);
});
