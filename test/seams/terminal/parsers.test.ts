import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseSocketTable } from '../../../src/seams/terminal/descriptors.ts';
import { parseSplits } from '../../../src/seams/terminal/kitty.ts';
import { parseListing } from '../../../src/seams/terminal/tmux/listing.ts';
import { ForeignProtocolError, frame, ReplyReader } from '../../../src/seams/terminal/tmux/wire.ts';
import { parseTitle } from '../../../src/seams/terminal/wezterm.ts';
import { differsBeyondSpinner } from '../../../src/seams/terminal/windows.ts';
import { parseFronts } from '../../../src/seams/terminal/zellij.ts';
import { cases, damagedBytes } from '../../support/mutations.ts';

const integer = (value) => Buffer.from(Int32Array.of(value).buffer);
const [EXIT, WRITE, VERSION] = [203, 304, 12];

test("tmux's reply reads the same however it is split", () => {
  const lines = fc.array(fc.string({ unit: 'grapheme' }));
  fc.assert(
    fc.property(lines, fc.integer({ min: 1, max: 50 }), (texts, size) => {
      const bytes = Buffer.concat([
        ...texts.map((text) => frame(WRITE, integer(1), Buffer.from(text))),
        frame(EXIT, integer(0)),
      ]);
      const reader = new ReplyReader();
      const results = [];
      for (let at = 0; at < bytes.length; at += size)
        results.push(reader.push(bytes.subarray(at, at + size), () => {}));
      expect(results.filter((result) => result !== undefined)).toEqual([texts.join('')]);
    }),
  );
});

test("tmux's complaint becomes the error, and another protocol is recognised", () => {
  const failure = Buffer.concat([frame(WRITE, integer(2), Buffer.from("can't find pane\n")), frame(EXIT, integer(1))]);
  expect(() => new ReplyReader().push(failure, () => {})).toThrow("tmux: can't find pane");
  expect(() => new ReplyReader().push(frame(VERSION), () => {})).toThrow(ForeignProtocolError);
});

test("a damaged reply of tmux's is a listing, a complaint or another protocol", () => {
  const listing = 'pane /dev/pts/3 %1 $0 0\nclient /dev/pts/1 70 $0 %1 /dev/pts/3 80 12 0 attached\n';
  const frames = [
    frame(WRITE - 1, integer(1)),
    frame(WRITE, integer(1), Buffer.from(listing)),
    frame(EXIT, integer(0)),
  ];
  for (const bytes of cases(damagedBytes([Buffer.concat(frames)]), 1000)) {
    let output = '';
    try {
      output = new ReplyReader().push(bytes, () => {}) ?? '';
    } catch (error) {
      expect(error instanceof ForeignProtocolError || error.message.startsWith('tmux: ')).toBe(true);
    }
    const { panes, clients } = parseListing(output);
    for (const { id } of panes.values()) expect(id).toMatch(/^%\d+$/);
    for (const { pid, activityAt } of clients) expect(pid + activityAt).not.toBeNaN();
  }
});

test("tmux's listing leaves out dead panes and control clients", () => {
  const { panes, clients } = parseListing(
    [
      'pane /dev/pts/3 %1 $0 0',
      'pane /dev/pts/3 %1 $2 0',
      'pane /dev/pts/3 %9 $0 1',
      'client /dev/pts/1 70 $0 %1 /dev/pts/3 80 12 0 attached,UTF-8',
      'client /dev/pts/2 71 $0 %1 /dev/pts/3 80 13 1 attached,control-mode',
    ].join('\n'),
  );
  expect([...panes]).toEqual([['/dev/pts/3', { id: '%1', sessions: ['$0', '$2'] }]]);
  expect(clients).toMatchObject([{ tty: '/dev/pts/1', pid: 70, paneId: '%1', panePid: 80, activityAt: 12_000 }]);
});

test("W1: wezterm's markers are read whatever the title before them says", () => {
  fc.assert(
    fc.property(fc.string(), fc.nat(), fc.nat(), (text, pane, window) => {
      const title = `[sbp:1] [sbw:2:3] ${text} [sbp:${pane}] [sbw:77:${window}]`;
      expect(parseTitle(title)).toMatchObject({ pane, window: `77:${window}` });
    }),
  );
  expect(parseTitle('[Z] [2/3] ⠋ task [sbw:77:0]')).toEqual({ text: 'task', pane: undefined, window: '77:0' });
});

test('W1: a spinner is no change of title, and a word is', () => {
  const glyph = fc.constantFrom(...'◐◑◒◓⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏✳⠂⠐⠁⠈⠠⠄⡀⢀');
  fc.assert(
    fc.property(glyph, glyph, fc.string(), (one, other, text) => {
      expect(differsBeyondSpinner(`[1/2] ${one} ${text}`, `[1/2] ${other} ${text}`)).toBe(false);
      expect(differsBeyondSpinner(`${one} ${text}`, `${one} ${text}x`)).toBe(true);
    }),
  );
});

test("a newer kitty's active split is known while its window has no focus", () => {
  const tab = (is_active, id) => ({
    is_active,
    is_focused: false,
    windows: [{ id, pid: id, is_active: true, is_focused: false }],
  });
  const splits = parseSplits([{ id: 1, platform_window_id: null, tabs: [tab(false, 5), tab(true, 6)] }]);
  expect(splits.filter(({ isActive }) => isActive)).toEqual([
    { id: 6, pid: 6, osWindow: '1', x11Id: undefined, isActive: true },
  ]);
  expect(parseSplits({ os_windows: [] })).toBeUndefined();
});

test("zellij's table gives panes, never a command's words", () => {
  expect(
    parseFronts('CLIENT_ID ZELLIJ_PANE_ID RUNNING_COMMAND\n1   terminal_12  vim terminal_3\n2   plugin_1  x\n'),
  ).toEqual(['terminal_12', 'plugin_1']);
});

test('the socket table keeps any path whole', () => {
  fc.assert(
    fc.property(fc.string({ minLength: 1 }), fc.nat(), (name, inode) => {
      const row = `0000000000000000: 00000002 00000000 00010000 0001 01 ${String(inode).padStart(5)}`;
      expect(parseSocketTable(`Num RefCount\n${row}\n${row} /${name}\n`)).toEqual([
        { inode, path: `/${name}`, isListening: true },
      ]);
    }),
  );
});
