/** What people have in their own ssh_config, and on their servers. */
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { untilHost } from '../support/stand-in-host.ts';
import { until } from '../support/wait.ts';
import { streamProcesses } from './support/ssh-host.ts';
import { test } from './support/ssh-test.ts';

const configure = (world, ...lines) => appendFileSync(world.path('ssh/config'), `${lines.join('\n')}\n`);

/** A login of the person's, which lasts until its input ends. */
async function openMaster(world) {
  configure(world, 'ControlMaster auto', `ControlPath ${world.path('master')}`);
  const login = world.spawn('ssh', ['box', '/bin/cat']);
  await until(() => existsSync(world.path('master')), undefined, 20_000);
  return login;
}

test("the link keeps off the person's shared connection, whose login could not end otherwise", async ({
  world,
  host,
}) => {
  await host('box');
  const login = await openMaster(world);
  const daemon = await world.startDaemon(['-remote', 'box']);
  await untilHost(world, 'box', 'connected');
  login.stdin.end();
  await until(() => login.exitCode === 0, undefined, 20_000);
  expect(daemon.log().match(/category=\w+/g)).toEqual(['category=connected']);
});

test('a host that refuses a login of its own is reached through the shared connection', async ({ world, host }) => {
  const box = await host('box');
  const login = await openMaster(world);
  box.world.write('ssh/authorized_keys', '');
  await box.stopDaemon();
  await world.startDaemon(['-remote', 'box']);
  await untilHost(world, 'box', 'no_daemon');
  await box.startDaemon();
  await world.ctl('hosts', '--retry');
  await untilHost(world, 'box', 'connected');
  // Servers ban an address that keeps failing to log in.
  expect(box.log().match(/closed by authenticating user/g)).toHaveLength(1);
  login.kill();
  await untilHost(world, 'box', 'authentication');
});

test('settings that are meant for logins change neither the stream nor the diagnosis', async ({ world, host }) => {
  const box = await host('box');
  const made = world.path('made');
  configure(world, 'RequestTTY force', 'RemoteCommand tmux new -A', 'LogLevel QUIET', 'LocalForward 4000 localhost:22');
  configure(world, 'PermitLocalCommand yes', `LocalCommand echo hello; touch ${made}`, 'VisualHostKey yes');
  box.world.write('ssh/banner', 'Authorised usage only.\n');
  box.world.write('ssh/authorized_keys', '');
  await world.startDaemon(['-remote', 'box']);
  await untilHost(world, 'box', 'authentication');
  box.world.write('ssh/authorized_keys', readFileSync(world.path('ssh/id.pub'), 'utf8'));
  await world.ctl('hosts', '--retry');
  await untilHost(world, 'box', 'connected');
  expect(existsSync(made)).toBe(false);
});

test('what a start-up file prints is named, and a destination may be a URI', async ({ world, host }) => {
  const [box, uri] = [await host('box'), 'ssh://dev@box:22'];
  box.world.write('.ssh/rc', 'echo Welcome back\n');
  await world.startDaemon(['-remote', uri]);
  expect((await untilHost(world, uri, 'invalid_frame')).failure.message).toMatch(/"Welcome back".*start-up files/);
  box.world.write('.ssh/rc', 'echo Welcome back >&2\n');
  await untilHost(world, uri, 'connected');
});

test('a daemon that is killed leaves no stream at either end', async ({ world, host }) => {
  const box = await host('box');
  const daemon = await world.startDaemon(['-remote', 'box']);
  await untilHost(world, 'box', 'connected');
  expect([world, box.world].flatMap(streamProcesses).length).toBeGreaterThan(1);
  process.kill(daemon.pid, 'SIGKILL');
  await until(() => [world, box.world].flatMap(streamProcesses).length === 0);
});
