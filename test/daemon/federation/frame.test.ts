import fc from 'fast-check';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { compareSessions } from '../../../src/core/order.ts';
import { encodeFrame } from '../../../src/daemon/federation/exporter.ts';
import { diagnose, Refusal } from '../../../src/daemon/federation/failures.ts';
import { parseFrame } from '../../../src/daemon/federation/frame.ts';
import { Pace } from '../../../src/daemon/federation/pace.ts';
import { RemoteRow, UNSIGHTED } from '../../../src/daemon/federation/remote-row.ts';
import { bounded, readReport } from '../../../src/daemon/federation/report.ts';
import { RowOrder } from '../../../src/daemon/federation/row-order.ts';
import { connectionKey, parseTcpTable } from '../../../src/daemon/federation/tcp-table.ts';
import { Publication } from '../../../src/daemon/publication.ts';
import { sessionSchema } from '../../../src/protocol/snapshot.ts';
import { cases, damagedBytes, damagedJson } from '../../support/mutations.ts';
import { frameOf, remoteRow, STARTED_AT } from '../../support/stand-in-host.ts';

const listed = (raw) => JSON.parse(`${new RemoteRow('box', readReport(bounded(raw)), UNSIGHTED).inReply()}`.slice(1));

const summary = {
  runtime: 'active',
  attention: 'approval',
  status: 'permission',
  live_children: 0,
  waiting_nodes: 1,
  approval_nodes: 1,
  user_input_nodes: 0,
  error_nodes: 0,
};
const node = { id: 't1', nickname: 'nick', runtime: 'active', attention: 'approval', lifecycle: 'running' };
const graph = { root_id: 't1', complete: true, summary, nodes: [{ ...node, usage: { input_tokens: 5 } }] };

test.for([
  ['', '"" in place of a frame'],
  ['{"host":"box","snapshot":{"sessions":[{"cwd":"/secret', 'a line that is no frame'],
  ['{"host":"box"}', 'no snapshot'],
  [frameOf('box', null), 'no list of sessions'],
  [frameOf('box', [], { updated_at: null }), 'no updated_at'],
  [frameOf('box', [], { schema_version: undefined }), 'its schema is missing'],
  [frameOf('box', [remoteRow(0)]), 'pid is 0'],
  [frameOf('box', [null]), 'pid is missing'],
  [frameOf('box', [remoteRow(4), remoteRow(4)]), 'pid 4 twice'],
  [frameOf('box', [remoteRow(4, { started_at: '0001-01-01T00:00:00Z' })]), 'started_at is "0001'],
  [
    frameOf(
      'box',
      Array.from({ length: 1001 }, (_, pid) => remoteRow(pid + 1)),
    ),
    'more than 1000 sessions',
  ],
  ...['Box', 'box.', 'a..b', '', 'a:b', 'box\n', 'x'.repeat(64), `${'x.'.repeat(127)}x`].map((host) => [
    frameOf(host, []),
    'not a lower-case hostname',
  ]),
])('frame %# is refused', ([line, words]) => {
  expect(() => parseFrame(line)).toThrow(words);
});

test("the Go Switchboard's rows and extra frames are read", () => {
  expect(parseFrame('{"host":"box","closeout":{"reason":"signal"}}')).toBeUndefined();
  const codex = { session_id: 't1', status: 'permission', status_since: '2026-03-01T12:00:00.5+02:00' };
  const display_name = { value: 'stale', origin: 'generated', conversation_id: 'other' };
  const raw = remoteRow(7, {
    agent: 'codex',
    status: undefined,
    started_at: '2026-03-01T12:00:00.123456789+02:00',
    codex,
    display_name,
    agent_graph: graph,
    stale: true,
  });
  const [row] = parseFrame(frameOf('box', [raw]).replace('{', '{"keepalive_seconds":10,')).rows;
  expect(listed(row)).toMatchObject({
    started_at: STARTED_AT,
    status: 'permission',
    status_since: codex.status_since,
    waiting_for: { kind: 'approval' },
    resolved_name: 'nick',
  });
  expect(listed({ ...row, codex: { ...codex, status: '' } }).status).toBe('permission');
  expect(listed({ ...row, codex: undefined, agent_graph: undefined }).status).toBe('unknown');
});

test('a field that does not fit costs only itself, and texts are cut', () => {
  const row = listed(remoteRow(7, { status: 'dreaming', context: 'big', model: 'm', resolved_name: 'n'.repeat(1e5) }));
  expect([row.status, row.context, row.model, row.resolved_name.length]).toEqual(['unknown', undefined, 'm', 4096]);
});

test('any line is read or refused, and any row that is read fits the schema', () => {
  const keys = fc.constantFrom(...Object.keys(sessionSchema.entries), 'ssh_logins', '__proto__');
  const values = fc.oneof(
    fc.jsonValue(),
    fc.constantFrom(graph, 'permission', '__proto__', '9999-12-31T23:59:59-23:00'),
  );
  const rows = fc.dictionary(keys, values).map((fields) => frameOf('box', [remoteRow(7, fields)]));
  fc.assert(
    fc.property(fc.oneof(fc.string(), fc.json(), rows, rows), (line) => {
      try {
        for (const raw of parseFrame(line)?.rows ?? []) v.parse(sessionSchema, listed(raw));
      } catch (error) {
        expect(error).toBeInstanceOf(Refusal);
      }
    }),
    { numRuns: 300 },
  );
});

test('after any changes, a reply holds the rows of a plain sort', () => {
  const rowOf = (host, pid, workspaceId) => {
    const placement = { focused: false, navigable: true, window: { workspaceId } };
    return new RemoteRow(host, readReport(remoteRow(pid)), { placement });
  };
  const [pids, workspaces] = [fc.integer({ min: 1, max: 45 }), fc.nat(2)];
  const changes = fc.array(fc.tuple(fc.constantFrom('a', 'b'), pids, workspaces, fc.boolean()), { maxLength: 30 });
  fc.assert(
    fc.property(fc.array(fc.tuple(pids, workspaces)), changes, (own, steps) => {
      const inOrder = (rows) => rows.toSorted((a, b) => compareSessions(a.session, b.session));
      const local = inOrder(own.map(([pid, workspace]) => rowOf('here', pid, workspace)));
      const first = Array.from({ length: 80 }, (_, at) => rowOf('ab'[at % 2], 1 + (at >> 1), 0));
      const [order, all] = [new RowOrder(), new Map(first.map((row) => [row.key, row]))];
      let earlier = new Publication(local, {}, order.after(first, all));
      for (const [host, pid, workspace, stays] of steps) {
        const row = rowOf(host, pid, workspace);
        if (stays) all.set(row.key, row);
        else all.delete(row.key);
        earlier = new Publication(local, {}, order.after(stays ? [row] : [], all), { earlier, isSameHere: true });
        const expected = inOrder([...local, ...[...all.values()].sort((a, b) => a.host.localeCompare(b.host))]);
        const sent = `${Buffer.concat(earlier.replyPieces('aggregate'))}`;
        expect(sent.includes(`"sessions":${JSON.stringify(expected.map(({ wire }) => wire))}`)).toBe(true);
      }
    }),
    { numRuns: 40 },
  );
});

test('a whole frame that is damaged anywhere is refused, or gives rows that fit the schema', () => {
  const times = { status_since: STARTED_AT, usage_limit: { observed_at: STARTED_AT, resets_at: STARTED_AT } };
  const usage = { context: { used_tokens: 1, window_tokens: 2, used_percent: 50 }, quota: [{ window: 'five_hour' }] };
  const nodes = [node, { ...node, id: 't2', parent_id: 't1', started_at: STARTED_AT }];
  const whole = frameOf('box', [remoteRow(7, { ...times, ...usage, agent_graph: { ...graph, nodes } })]);
  const lines = fc.oneof(damagedJson([JSON.parse(whole)]).map(JSON.stringify), damagedBytes([whole]).map(String));
  const rowsIn = (line) => {
    try {
      return parseFrame(line)?.rows ?? [];
    } catch (error) {
      expect(error, line).toBeInstanceOf(Refusal);
      return [];
    }
  };
  const rows = cases(lines, 2000).flatMap(rowsIn).map(listed);
  expect(rows.length).toBeGreaterThan(500);
  for (const row of rows) v.parse(sessionSchema, row);
});

test('child agents give way before a frame passes its limit', () => {
  const nodes = Array.from({ length: 257 }, () => ({ ...node, description: 'x'.repeat(200) }));
  const sessions = Array.from({ length: 100 }, (_, pid) => remoteRow(pid + 1, { agent_graph: { ...graph, nodes } }));
  const { rows } = parseFrame(
    `${encodeFrame('box', { schema_version: 3, updated_at: STARTED_AT, sessions }, new Map())}`,
  );
  expect([rows.length, rows[0].agent_graph.nodes.length, rows[0].agent_graph.complete]).toEqual([100, 1, false]);
});

test.for([
  [127, 'zsh:1: command not found: switchboard-ctl', 'ctl_missing'],
  [127, "/usr/bin/env: 'node': No such file or directory", 'node_missing'],
  [2, 'usage: switchboard-ctl [flags] <command>', 'ctl_outdated'],
  [1, 'switchboard-ctl: unknown cmd: announce-bindings', 'ctl_outdated'],
  [1, 'switchboard-ctl: connect daemon: dial unix /run/user/1000/switchboard.sock', 'no_daemon'],
  [255, 'ssh: Could not resolve hostname box', 'unreachable'],
  [0, '', 'disconnected'],
])('exit %i with "%s" is %s', ([code, stderr, cause]) => {
  expect(diagnose('box', code, stderr, false).cause).toBe(cause);
});

test('SSH_CONNECTION is found in the TCP tables however its addresses are spelled', () => {
  const line = (own, peer, state, inode) =>
    `  1: ${own}:C350 ${peer}:0016 ${state} 00000000:00000000 02:000AFC80 00000000  1000        0 ${inode} 2 0`;
  const table = parseTcpTable(
    [
      line('0100000A', '0200000A', '01', 11),
      line('0300000A', '0200000A', '06', 12),
      line('000080FE000000000000000001000000', '000080FE000000000000000002000000', '01', 13),
      line('0000000000000000FFFF00000400000A', '0000000000000000FFFF00000200000A', '01', 14),
    ].join('\n'),
  );
  const connections = [
    '::ffff:10.0.0.1 50000 10.0.0.2 22',
    '10.0.0.3 50000 10.0.0.2 22',
    'fe80:0::1%eth0 50000 fe80::2%eth0 22',
    '10.0.0.4 50000 10.0.0.2 22',
    '10.0.0.1 50001 10.0.0.2 22',
    'UNKNOWN 65535 UNKNOWN 65535',
  ];
  expect(connections.map((text) => table.get(connectionKey(text)))).toEqual([
    11,
    undefined,
    13,
    14,
    undefined,
    undefined,
  ]);
});

test('a host that has spent its share is overspent, and a modest one is not', () => {
  const [greedy, modest] = [new Pace(), new Pace()];
  greedy.charge(() => {}, 1000);
  expect([greedy.isOverspent, modest.isOverspent]).toEqual([true, false]);
});
