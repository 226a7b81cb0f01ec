import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { rowsNow } from '../support/navigation.ts';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { frameOf, untilHost, untilListed, untilUnlisted } from '../support/stand-in-host.ts';
import { Terminal } from '../support/terminal.ts';
import { count, history } from '../support/test.ts';
import { PTY, ROOT } from '../support/tools.ts';
import { sleep, until } from '../support/wait.ts';
import { streamProcesses } from './support/ssh-host.ts';
import { test } from './support/ssh-test.ts';

const CTL = join(ROOT, 'dist/switchboard-ctl');

/** An agent on the host's own screen, which no trouble on the cable can end. */
async function agentOn(host, name, before = ':') {
  const { script, started } = host.agent(name);
  new Terminal(host.world.spawn('nsenter', host.inside(PTY, '80', '24', 'sh', '-i'))).type(`${before}; ${script}\n`);
  const agent = await started();
  agent.record({ status: 'idle', name });
  return agent;
}

async function following(world, box) {
  const agent = await agentOn(box, 'alpha');
  const daemon = await world.startDaemon(['-remote', box.name]);
  await untilListed(world, { ...agent.row, status: 'idle' });
  return { agent, daemon, seen: await history(world, (rows) => rows.map((row) => row.status).join(), '-all') };
}

async function turnRed(world, agent) {
  agent.record({ status: 'waiting' });
  await untilListed(world, { ...agent.row, status: 'permission' });
}

test('W10: sessions appear, change and die across two links, beside a local one with the same pid', async ({
  world,
  host,
}) => {
  const [box, gpu] = [await host('box'), await host('gpu')];
  world.write('.config/switchboard/config.json', '{"remotes": ["dev@gpu"]}');
  const daemon = await world.startDaemon(['-remote', 'box']);
  const local = await StandInClaude.launch(world);
  local.record({ status: 'idle', name: 'mine' });
  const twin = await agentOn(box, 'theirs', `echo ${local.pid - 1} > /proc/sys/kernel/ns_last_pid`);
  const other = await agentOn(gpu, 'training');
  expect(twin.pid).toBe(local.pid);
  await untilListed(world, {
    ...twin.row,
    resolved_name: 'theirs',
    remote: true,
    observe_only: 'no SSH login shows it',
  });
  await turnRed(world, other);
  await turnRed(world, twin);
  await world.row(local.pid, { resolved_name: 'mine', status: 'idle' });
  expect([world.pids(), (await world.ctl('status')).stdout]).toEqual([[local.pid], '3 session(s)\n']);
  await twin.kill();
  await untilUnlisted(world, twin.row);
  expect(await rowsNow(world)).toHaveLength(2);
  await daemon.stop();
  await until(() => [world, box.world, gpu.world].flatMap(streamProcesses).length === 0);
});

test('W9: rows stay through a killed ssh, a drop of 2 s, and a restart of the daemon there', async ({
  world,
  host,
}) => {
  const box = await host('box');
  const { agent, daemon, seen } = await following(world, box);
  const reconnected = (times) => until(() => count(daemon.log(), 'category=connected') === times + 1, daemon.log);
  await box.setCable('down');
  process.kill(streamProcesses(world)[0], 'SIGKILL');
  await sleep(2000);
  await box.setCable('up');
  await reconnected(1);
  await box.stopDaemon();
  await box.startDaemon();
  await reconnected(2);
  await turnRed(world, agent);
  expect(await seen()).toEqual(['idle', 'permission']);
});

test('W9, W11: a frame that is cut in the middle is dropped, and nothing steps back', async ({ world, host }) => {
  const box = await host('box');
  // The first stream ends within its second frame.
  const script = `#!/bin/sh
    [ -e cut ] && exec ${CTL} "$@"
    : > cut
    ${CTL} "$@" | { read -r line; printf '%s\\n' "$line"; until [ -e go ]; do /bin/sleep 0.05; done; printf %.200s "$line"; }`;
  box.setProgram('switchboard-ctl', box.world.write('cutter', script, 0o755));
  const { agent, daemon, seen } = await following(world, box);
  agent.record({ status: 'waiting' });
  await box.world.row(agent.pid, { status: 'permission' });
  box.world.write('go', '');
  await untilListed(world, { ...agent.row, status: 'permission' });
  expect(await seen()).toEqual(['idle', 'permission']);
  expect(daemon.log().match(/category=\w+/g)).toEqual([
    'category=connected',
    'category=reconnecting',
    'category=connected',
  ]);
});

test('a partition removes the rows, and they come back when it heals', async ({ world, host }) => {
  const [box, gpu] = [await host('box'), await host('gpu')];
  world.write('.config/switchboard/config.json', '{"remotes": ["gpu"]}');
  const { agent } = await following(world, box);
  const other = await agentOn(gpu, 'training');
  await box.setCable('down');
  await turnRed(world, other);
  await untilHost(world, 'box', 'down', 75_000);
  expect((await rowsNow(world)).map((row) => row.hostname)).toEqual(['gpu']);
  agent.record({ status: 'waiting' });
  await box.setCable('up');
  await untilHost(world, 'box', 'connected', 45_000);
  await untilListed(world, { ...agent.row, status: 'permission' });
});

test('after a sleep a dead link is made again, with no flash', async ({ world, host }) => {
  const box = await host('box');
  const { agent, daemon, seen } = await following(world, box);
  process.kill(streamProcesses(world)[0], 'SIGSTOP');
  process.kill(daemon.pid, 'SIGSTOP');
  agent.record({ status: 'waiting' });
  await sleep(14_000);
  process.kill(daemon.pid, 'SIGCONT');
  await untilListed(world, { ...agent.row, status: 'permission' });
  expect(await seen()).toEqual(['idle', 'permission']);
});

test('hosts and doctor name each failure and its fix', async ({ world, host }) => {
  const box = await host('box');
  const [knownHosts, authorized] = [world.path('ssh/known_hosts'), box.world.path('ssh/authorized_keys')];
  const [hostKey, clientKey] = [knownHosts, authorized].map((path) => readFileSync(path, 'utf8'));
  world.write('ssh/known_hosts', '');
  box.world.write('ssh/authorized_keys', '');
  box.setProgram('switchboard-ctl');
  box.setProgram('node');
  await box.stopDaemon();
  await world.startDaemon(['-remote', 'box', '-remote', '-V']);
  const printing = (text) => () =>
    box.setProgram(
      'switchboard-ctl',
      box.world.write('printer', `#!/bin/sh\nexec /bin/cat ${box.world.write('text', text)}`, 0o755),
    );
  for (const [cause, words, fix, next] of [
    [
      'unknown_host_key',
      'host key is unknown',
      'ssh box true',
      () => world.write('ssh/known_hosts', `${box.address} ${clientKey}`),
    ],
    ['changed_host_key', 'not the one in known_hosts', 'ssh box true', () => world.write('ssh/known_hosts', hostKey)],
    [
      'authentication',
      'authentication failed',
      'ssh-copy-id box',
      () => box.world.write('ssh/authorized_keys', clientKey),
    ],
    [
      'ctl_missing',
      'switchboard-ctl is not on the PATH',
      'command -v switchboard-ctl',
      () => box.setProgram('switchboard-ctl', CTL),
    ],
    ['node_missing', 'node is not on the PATH', 'command -v node', () => box.setProgram('node', process.execPath)],
    ['no_daemon', 'no daemon is running', 'setup --service', printing(frameOf('box', [], { schema_version: 4 }))],
    ['schema_mismatch', 'its schema is 4', '--version', printing('x'.repeat(5e6))],
    ['invalid_frame', 'more than 4194304 bytes', 'remote-stream', printing(frameOf(hostname().toLowerCase(), []))],
    ['local_hostname', "this machine's hostname", 'ssh box hostname', () => box.setProgram('switchboard-ctl', CTL)],
  ]) {
    await world.ctl('hosts', '--retry');
    await untilHost(world, 'box', cause, 45_000);
    expect((await world.ctl('hosts')).stdout).toMatch(new RegExp(`cause=${cause}.*\\n.*${words}.*\\n  run: .*${fix}`));
    expect((await world.ctl('doctor')).stdout).toMatch(
      new RegExp(`fault +Remote +box: .*${words}.*\\n +run: .*${fix}`),
    );
    await untilHost(world, 'box', cause, 45_000);
    next();
  }
  await box.startDaemon();
  await world.ctl('hosts', '--retry');
  await untilHost(world, 'box', 'connected', 45_000);
  await untilHost(world, '-V', 'bad_destination');
});

test('a second host with the same hostname is refused, and takes over when the first has gone', async ({
  world,
  host,
}) => {
  const [box, clone] = [await host('box'), await host('clone', 'box')];
  await clone.stopDaemon();
  await world.startDaemon(['-remote', 'box', '-remote', 'clone']);
  await untilHost(world, 'box', 'connected');
  await clone.startDaemon();
  expect((await untilHost(world, 'clone', 'duplicate_hostname', 45_000)).failure.message).toContain(
    'box has the same hostname',
  );
  await box.stopDaemon();
  await untilHost(world, 'box', 'no_daemon');
  await untilHost(world, 'clone', 'connected', 45_000);
});

test("with no XDG_RUNTIME_DIR for SSH commands, the service's socket is still found", async ({ world, host }) => {
  const box = await host('box');
  await box.run(
    'sh',
    '-c',
    `mount -t tmpfs none /run && mkdir /run/user && ln -s ${box.world.env.XDG_RUNTIME_DIR} /run/user/1000`,
  );
  box.setProgram(
    'switchboard-ctl',
    box.world.write('bare', `#!/bin/sh\nunset XDG_RUNTIME_DIR\nexec ${CTL} "$@"`, 0o755),
  );
  const { agent } = await following(world, box);
  await turnRed(world, agent);
});

test("the manual's restricted key gets the stream and nothing else", async ({ world, host }) => {
  const box = await host('box');
  const [options] = /restrict,command="[^"]+"/.exec(readFileSync(join(ROOT, 'docs/federation.md'), 'utf8'));
  box.world.write('ssh/authorized_keys', `${options} ${readFileSync(world.path('ssh/id.pub'), 'utf8')}`);
  await following(world, box);
  const [answer] = await world.spawn('ssh', ['box', 'echo hello']).stdout.take(1).toArray();
  expect(JSON.parse(answer).host).toBe('box');
});
