import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { attempt } from '../../../src/seams/process/files.ts';
import { pidExists } from '../../../src/seams/process/proc.ts';
import { namedSocketsOf } from '../../../src/seams/terminal/descriptors.ts';
import { rowsNow } from '../../support/navigation.ts';
import { frameOf, remoteRow, StandInHost, untilHost, untilListed } from '../../support/stand-in-host.ts';
import { count, history, test } from '../../support/test.ts';
import { until } from '../../support/wait.ts';

const statuses = (world) => history(world, (rows) => rows.map((row) => row.status).join(), '-all');

async function linked(world, ...others) {
  const box = new StandInHost(world, 'box');
  const daemon = await world.startDaemon([box, ...others].flatMap((host) => host.flags));
  await box.send(remoteRow(7));
  await untilListed(world, { hostname: 'box', pid: 7 });
  return { box, daemon };
}

test('ssh is run hardened, and ends with the daemon', async ({ world }) => {
  const { box, daemon } = await linked(world);
  const [pid, askpass, ...args] = box.runs()[0].split(' ');
  expect([askpass, ...args.slice(0, 2), ...args.slice(-3)].join(' ')).toBe(
    'never -n -T box switchboard-ctl remote-stream',
  );
  expect(args).toEqual(
    expect.arrayContaining([
      'BatchMode=yes',
      'StrictHostKeyChecking=yes',
      'ClearAllForwardings=yes',
      'ForwardAgent=no',
      'ControlPath=none',
    ]),
  );
  expect((await world.ctl('hosts')).stdout).toMatch(/^box: connected for \w+, host=box sessions=1\n$/);
  await daemon.stop();
  await until(() => !world.processes().includes(Number(pid)));
});

test('W9: rows stay through a killed ssh and a cut frame', async ({ world }) => {
  const { box, daemon } = await linked(world);
  const seen = await statuses(world);
  await box.write(frameOf('box', [remoteRow(7, { status: 'error' })]).slice(0, -1));
  box.cut();
  await untilHost(world, 'box', 'reconnecting');
  await box.send(remoteRow(7, { status: 'working' }));
  await untilHost(world, 'box', 'connected');
  expect(await seen()).toEqual(['idle', 'working']);
  expect(daemon.log()).toContain('destination=box host=box category=reconnecting');
});

test('W9: a failed reconnect removes the rows, fails a wait, and is retried', async ({ world }) => {
  const { box, daemon } = await linked(world);
  const waiting = world.ctl('wait', 'box:7', '--until', 'gone');
  // The relay's own connection has closed by the time that it has become the Node CLI.
  const isNodeCli = (pid) =>
    attempt(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8'))?.includes('switchboard-ctl.js');
  await until(() => world.processes().some(isNodeCli) && namedSocketsOf(daemon.pid).length > 1);
  box.behave('echo "ssh: connect to host box port 22: Connection refused" >&2; exit 255');
  box.cut();
  expect((await untilHost(world, 'box', 'unreachable')).failure.message).toContain('Connection refused');
  expect(await rowsNow(world)).toEqual([]);
  expect((await world.ctl('focus', 'box:7')).code).toBe(1);
  expect(await waiting).toMatchObject({ code: 1, stderr: 'switchboard-ctl: contact with box was lost\n' });
  expect(box.runs().length).toBeLessThan(6);
  box.behave();
  await box.send(remoteRow(8));
  await world.ctl('hosts', '--retry');
  await untilListed(world, { pid: 8 });
});

const REFUSED = [
  ['Welcome!\n', 'invalid_frame', '"Welcome!" in place of a frame'],
  ['x'.repeat(4 * 1024 * 1024 + 1), 'invalid_frame', 'more than 4194304 bytes'],
  [frameOf('Bad Name', []), 'invalid_frame', 'host is "Bad Name"'],
  [frameOf('box', []), 'duplicate_hostname', 'box has the same hostname'],
  [frameOf('old', [], { schema_version: 2 }), 'schema_mismatch', 'its schema is 2'],
  [frameOf('one', [remoteRow(1)]) + frameOf('two', []), 'hostname_changed', 'from one to two'],
];

test('a bad frame or destination is refused with its cause, while other hosts carry on', async ({ world }) => {
  const bad = REFUSED.map(([text], index) => {
    const host = new StandInHost(world, `bad${index}`);
    const [file, go] = [world.write(`text${index}`, text), world.path('go')];
    host.behave(`until [ -e ${go} ]; do sleep 0.05; done; cat ${file}; exec sleep 600`);
    return host;
  });
  const option = `-oProxyCommand=touch\${IFS}${world.path('made')}`;
  const { box, daemon } = await linked(world, ...bad, {
    flags: ['-remote', option, '-remote', 'a b', '-remote', 'box'],
  });
  world.write('go', '');
  for (const [index, [, cause, words]] of REFUSED.entries()) {
    expect((await untilHost(world, `bad${index}`, cause)).failure.message).toContain(words);
    expect(daemon.log()).toMatch(new RegExp(`destination=bad${index} host=\\w* category=${cause}: `));
  }
  expect((await untilHost(world, option, 'bad_destination')).failure.message).toContain('starts with "-"');
  await untilHost(world, 'a b', 'bad_destination');
  await until(async () => (await rowsNow(world)).map((row) => row.hostname).join() === 'box');
  expect([box.runs().length, count(daemon.log(), 'given twice')]).toEqual([1, 1]);
  await until(() => !pidExists(Number.parseInt(bad[0].runs()[0], 10)));
});

test('a host with this hostname, and a missing ssh, are named', async ({ world }) => {
  const mirror = new StandInHost(world, 'mirror');
  mirror.behave('exec switchboard-ctl remote-stream');
  const daemon = await world.startDaemon(mirror.flags);
  await world.ctl('hosts', '--retry');
  await untilHost(world, 'mirror', 'local_hostname');
  await daemon.stop();
  world.link('bare/node', process.execPath);
  world.link('bare/switchboard', `${world.bin}/switchboard`);
  await world.startDaemon(mirror.flags, { PATH: world.folder('bare') });
  expect((await untilHost(world, 'mirror', 'start')).failure.message).toContain("not on the daemon's PATH");
});

test('a flooding host and a silent one hold up nobody', async ({ world }) => {
  const [flood, silent] = [new StandInHost(world, 'flood'), new StandInHost(world, 'silent')];
  const frames = ['idle', 'working'].map((status) =>
    frameOf(
      'flood',
      Array.from({ length: 50 }, (_, pid) => remoteRow(pid + 1, { status })),
    ),
  );
  flood.behave(`yes noise >&2 & exec yes "$(cat ${world.write('frames', frames.join(''))})"`);
  const { box } = await linked(world, flood, silent);
  await untilHost(world, 'flood', 'connected');
  for (const status of ['working', 'permission', 'idle']) {
    await box.send(remoteRow(7, { status }));
    await untilListed(world, { hostname: 'box', status });
  }
  expect(flood.runs()).toHaveLength(1);
});

test('the fix for a missing program links the one that a login shell finds', async ({ world }) => {
  const box = new StandInHost(world, 'box');
  box.behave('exit 127');
  const daemon = await world.startDaemon(box.flags);
  const { failure } = await untilHost(world, 'box', 'ctl_missing');
  await daemon.stop();
  world.write('.local/bin/ssh', '#!/bin/sh\nSHELL=/bin/sh exec sh -c "$3"\n', 0o755);
  world.write('.local/bin/sudo', '#!/bin/sh\necho "$@"\n', 0o755);
  world.write('.profile', `PATH=${world.bin}:$PATH\n`);
  expect((await world.run('sh', ['-c', failure.fix])).stdout).toContain(
    `ln -s ${world.bin}/switchboard-ctl /usr/local/bin/\n`,
  );
});

test('doctor names a failure with its fix, and sees at once that it is mended', async ({ world }) => {
  const box = new StandInHost(world, 'box');
  box.behave('echo "me@box: Permission denied (publickey)." >&2; exit 255');
  world.write('.config/switchboard/config.json', '{"remotes": ["box", 5]}');
  await world.startDaemon();
  await untilHost(world, 'box', 'authentication');
  const findings = async () => JSON.parse((await world.ctl('doctor', '--json')).stdout);
  expect(await findings()).toEqual(
    expect.arrayContaining([
      {
        subject: 'Remote',
        state: 'fault',
        message: expect.stringContaining('box: authentication'),
        fix: 'ssh-copy-id box',
      },
      expect.objectContaining({
        subject: 'Config',
        message: expect.stringContaining('remotes.1 must be an SSH destination'),
      }),
    ]),
  );
  box.behave();
  await box.send();
  await findings();
  await untilHost(world, 'box', 'connected');
  expect(await findings()).toContainEqual({
    subject: 'Remote',
    state: 'ok',
    message: 'box: connected to box, with 0 session(s)',
  });
});
