import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hearLine } from '../../../src/seams/wm/hyprland.ts';
import { encodeFrame, FrameSplitter } from '../../../src/seams/wm/i3-framing.ts';
import { listTree, TreeNode } from '../../../src/seams/wm/i3-tree.ts';
import { parseReply } from '../../../src/seams/wm/replies.ts';
import { chooseCookie } from '../../../src/seams/wm/x11-authority.ts';
import { cases, damagedBytes } from '../../support/mutations.ts';

const anyText = fc.string({ unit: 'binary' });
const parseTree = (tree) => listTree(parseReply(TreeNode, JSON.stringify(tree), 'GET_TREE'));

test('i3 frames come out whole however the bytes are cut', () => {
  const frames = fc.array(fc.tuple(fc.integer({ min: 0, max: 0xffff_ffff }), anyText));
  fc.assert(
    fc.property(frames, fc.array(fc.integer({ min: 1, max: 60 })), (sent, sizes) => {
      const bytes = Buffer.concat(sent.map(([type, text]) => encodeFrame(type, text)));
      const splitter = new FrameSplitter();
      let offset = 0;
      const received = [...sizes, bytes.length].flatMap((size) => {
        offset += size;
        return splitter.push(bytes.subarray(offset - size, offset));
      });
      expect(received.map(({ type, payload }) => [type, payload.toString()])).toEqual(sent);
    }),
  );
});

test('damaged i3 frames are refused with a reason, and never yield more than was sent', () => {
  const stream = Buffer.concat([encodeFrame(4, '{"id":1}'), encodeFrame(0x8000_0003, ''), encodeFrame(0, '[]')]);
  for (const bytes of cases(damagedBytes([stream]), 1000)) {
    const splitter = new FrameSplitter();
    let frames = [];
    try {
      frames = [...bytes].flatMap((byte) => splitter.push(Buffer.of(byte)));
    } catch (error) {
      expect(error.message).toMatch(/does not speak|longer than/);
    }
    expect(frames.reduce((sum, { payload }) => sum + 14 + payload.length, 0)).toBeLessThanOrEqual(bytes.length);
  }
});

test('a foreign or oversized i3 frame is refused at its header', () => {
  expect(() => new FrameSplitter().push(Buffer.from('HTTP/1.1 400 Bad Request'))).toThrow('does not speak');
  expect(() => new FrameSplitter().push(encodeFrame(4, '').fill(0x7f, 6, 10))).toThrow('longer than');
});

test('a tree yields tiled, floating and scratchpad windows, and no bars or containers', () => {
  const workspace = (name, num, nodes, floating_nodes = []) => ({
    id: 2,
    type: 'workspace',
    name,
    num,
    nodes,
    floating_nodes,
  });
  const tree = {
    id: 1,
    nodes: [
      { id: 3, type: 'dockarea', nodes: [{ id: 4, window: 40, name: 'bar' }] },
      workspace('2: web', 2, [{ id: 5, name: null, window: null, nodes: [{ id: 6, window: 60, name: 'tiled' }] }]),
      workspace('mail', -1, [], [{ id: 7, pid: 70, name: 'floating', focused: true }]),
      workspace('__i3_scratch', undefined, [], [{ id: 8, shell: 'xwayland', pid: 0, name: null }]),
    ],
  };
  expect(parseTree(tree)).toEqual({
    focused: '7',
    windows: [
      { address: '6', x11Id: 60, title: 'tiled', workspace: '2: web', workspaceId: 2 },
      { address: '7', pid: 70, title: 'floating', workspace: 'mail', workspaceId: 0 },
      { address: '8', title: '', workspace: '__i3_scratch', workspaceId: 0 },
    ],
  });
});

test('junk in a tree never costs a sound window, nor makes an address that is not a number', () => {
  const fields = Object.fromEntries(
    ['id', 'pid', 'name', 'window', 'nodes'].map((name) => [name, fc.oneof(fc.nat(), fc.jsonValue())]),
  );
  fc.assert(
    fc.property(fc.array(fc.oneof(fc.jsonValue(), fc.record(fields))), (junk) => {
      const { windows } = parseTree({ id: 1, type: 'workspace', nodes: [...junk, { id: 9, pid: 90, name: 'sound' }] });
      expect(windows.at(-1)).toMatchObject({ address: '9', pid: 90, title: 'sound' });
      for (const { address } of windows) expect(address).toMatch(/^\d+$/);
    }),
  );
});

function heardIn(line) {
  const heard = [];
  hearLine(line, {
    wantsTitles: () => false,
    stale: () => heard.push('stale'),
    focused: (address) => heard.push(address),
  });
  return heard;
}

test('W5: an address in a Hyprland event gains the 0x of the client list', () => {
  expect(heardIn('activewindowv2>>5640f1a2b3c0')).toEqual(['0x5640f1a2b3c0']);
  expect(['activewindowv2>>', 'activewindowv2>>,'].map(heardIn)).toEqual([[undefined], [undefined]]);
});

test('no title passes for a Hyprland event', () => {
  const titles = fc.array(fc.oneof(anyText, fc.constantFrom('>>', ',', 'closewindow', 'activewindowv2>>1')));
  fc.assert(fc.property(titles, (parts) => void expect(heardIn(`windowtitlev2>>a1,${parts.join('')}`)).toEqual([])));
});

function authorityEntry(family, ...fields) {
  const short = (value) => Buffer.from([value >> 8, value & 0xff]);
  return Buffer.concat([
    short(family),
    ...fields.flatMap((field) => [short(field.length), Buffer.from(field, 'latin1')]),
  ]);
}

const COOKIE = 'MIT-MAGIC-COOKIE-1';
const AUTHORITY = Buffer.concat([
  authorityEntry(256, 'other', '0', COOKIE, 'for another host'),
  authorityEntry(256, 'here', '0', 'XDM-AUTHORIZATION-1', 'another scheme'),
  authorityEntry(256, 'here', '0', COOKIE, '\xff\x00zero'),
  authorityEntry(65535, '', '1', COOKIE, 'any host'),
  authorityEntry(256, 'here', '', COOKIE, 'any display'),
]);

test('the X cookie is the first for this host and display', () => {
  const secrets = ['0', '1', '2'].map((display) => chooseCookie(AUTHORITY, 'here', display).data);
  expect(secrets).toEqual(['\xff\x00zero', 'any host', 'any display']);
  expect(chooseCookie(AUTHORITY, 'elsewhere', '0')).toEqual({ name: '', data: '' });
});

test('a torn authority file gives the whole cookie or none', () => {
  for (let length = 0; length < AUTHORITY.length; length++) {
    expect(['', '\xff\x00zero']).toContain(chooseCookie(AUTHORITY.subarray(0, length), 'here', '0').data);
  }
});
