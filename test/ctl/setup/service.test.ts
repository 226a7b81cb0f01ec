import { once } from 'node:events';
import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished } from 'vitest';
import { launcherScript } from '../../../src/ctl/setup/launcher.ts';
import { execArgument } from '../../../src/ctl/setup/service-files.ts';
import { standInSystemctl } from '../../support/stand-in-systemctl.ts';
import { test as base } from '../../support/test.ts';
import { ROOT } from '../../support/tools.ts';

const UNITS = '.config/systemd/user';
const UNIT = `${UNITS}/switchboard.service`;
const LAUNCHER = '.local/state/switchboard/launch';
const RUNNING = { ActiveState: 'active', UnitFileState: 'enabled' };

const test = base.extend({ manager: [({ world }, use) => use(standInSystemctl(world)), { auto: true }] });

const setup = (world, ...flags) => world.ctl('setup', '--service', ...flags);
const read = (world, relative) => readFileSync(world.path(relative), 'utf8');

async function findings(world, subject, ctl = 'switchboard-ctl') {
  const { stdout } = await world.run(ctl, ['doctor', '--json']);
  return JSON.parse(stdout).filter((finding) => finding.subject === subject);
}

/** This build at another place, as a checkout that is on no PATH. */
function copyOfPackage(world, folder) {
  for (const part of ['dist', 'systemd', 'integrations', 'package.json']) {
    cpSync(join(ROOT, part), world.path(`${folder}/${part}`), { recursive: true });
  }
  world.link(`${folder}/node_modules`, join(ROOT, 'node_modules'));
  return world.path(`${folder}/dist/switchboard-ctl`);
}

test('it installs every unit, starts only the daemon, and removes all but the drop-ins', async ({ world, manager }) => {
  world.write('.local/bin/polybar', '', 0o755);
  world.write(`${UNIT}.d/machine.conf`, '[Service]\n');
  expect(await setup(world, '--yes')).toMatchObject({ code: 0, stdout: expect.stringContaining(`+ ~/${UNIT}\n`) });
  expect(manager.calls()).toEqual(['daemon-reload', 'enable switchboard.service', 'restart switchboard.service']);
  expect(read(world, '.config/polybar/switchboard.ini')).toContain('[bar/switchboard]');
  expect(existsSync(world.path('.claude/settings.json'))).toBe(false);

  manager.show('switchboard.service', RUNNING);
  expect((await setup(world, '--yes')).stdout).toBe('Nothing to change.\n');
  expect(await findings(world, 'Service')).toMatchObject([{ state: 'ok', message: 'switchboard.service is running' }]);

  expect((await setup(world, '--remove', '--yes')).code).toBe(0);
  expect(manager.calls()).toEqual([
    'disable --now switchboard.service switchboard-hub.service switchboard-waybar.service switchboard-polybar.service',
    'daemon-reload',
  ]);
  expect(readdirSync(world.path(UNITS))).toEqual(['switchboard.service.d']);
  expect([LAUNCHER, '.config/polybar/switchboard.ini'].filter((file) => existsSync(world.path(file)))).toEqual([]);
});

test('nothing is written or started without a yes', async ({ world, manager }) => {
  expect(await setup(world, '--dry-run', '--yes')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/\$ systemctl --user enable switchboard.service\n.*\nNothing was changed/),
  });
  expect(await setup(world)).toMatchObject({ code: 1, stderr: expect.stringContaining('pass --yes') });
  expect([existsSync(join(world.home, '.config')), manager.calls()]).toEqual([false, []]);
});

test('an edited unit is neither replaced, started nor removed', async ({ world, manager }) => {
  await setup(world, '--yes');
  appendFileSync(world.path(UNIT), '# mine\n');
  const edited = read(world, UNIT);
  manager.calls();
  expect(await setup(world, '--yes')).toMatchObject({ code: 1, stdout: expect.stringContaining('left untouched') });
  expect((await setup(world, '--remove', '--yes')).code).toBe(1);
  expect(manager.calls().filter((call) => call.includes('switchboard.service'))).toEqual([]);
  expect([read(world, UNIT), existsSync(world.path(LAUNCHER))]).toEqual([edited, true]);
});

test('a shipped unit that was copied by hand is replaced', async ({ world }) => {
  cpSync(join(ROOT, 'systemd/switchboard.service'), world.path(UNIT));
  expect(await setup(world, '--yes')).toMatchObject({ code: 0, stdout: expect.stringContaining(`~ ~/${UNIT}`) });
});

test('with no service manager, it says what is still to run', async ({ world, manager }) => {
  manager.refuse('Failed to connect to bus');
  expect(await setup(world, '--yes')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Failed to connect to bus. Still to run:\n  systemctl --user daemon-reload\n'),
  });
  expect(await findings(world, 'Service')).toMatchObject([{ message: expect.stringContaining('cannot be asked') }]);
});

test('a daemon that was started by hand is left running', async ({ world, manager, daemon }) => {
  expect((await setup(world, '--yes')).stdout).toContain(`still running (pid ${daemon.pid})`);
  expect(manager.calls()).toEqual(['daemon-reload', 'enable switchboard.service']);
});

test('doctor notices a broken unit, and setup mends it', async ({ world, manager }) => {
  await setup(world, '--yes');
  manager.calls();
  const crashed = { UnitFileState: 'enabled', Result: 'exit-code', ExecMainStatus: '127' };
  manager.show('switchboard.service', { ...crashed, ActiveState: 'failed' });
  manager.show('switchboard-waybar.service', { ...crashed, SubState: 'auto-restart' });
  rmSync(world.path(LAUNCHER));
  expect(await findings(world, 'Service')).toMatchObject([
    { state: 'fault', message: `${world.path(LAUNCHER)} is missing`, fix: 'switchboard-ctl setup --service' },
    { state: 'fault', message: 'switchboard.service has failed (exit status 127)' },
    { state: 'fault', message: 'switchboard-waybar.service keeps restarting (exit status 127)' },
  ]);
  expect(await findings(world, 'Daemon')).toMatchObject([{ fix: 'systemctl --user start switchboard' }]);
  await setup(world, '--yes');
  expect(manager.calls()).toEqual(['daemon-reload', 'reset-failed switchboard.service', 'restart switchboard.service']);
});

test('after an upgrade doctor notices the old daemon, and setup restarts it', async ({ world, manager }) => {
  const ctl = copyOfPackage(world, 'package');
  world.link('.local/bin/switchboard', world.path('package/dist/switchboard.js'));
  world.link('.local/bin/switchboard-ctl', ctl);
  await setup(world, '--yes');
  await world.startDaemon();
  manager.show('switchboard.service', RUNNING);
  manager.calls();
  expect(await findings(world, 'Daemon')).toMatchObject([{ state: 'ok' }]);

  world.write('package/dist/.bundles', 'another digest');
  expect(await findings(world, 'Daemon')).toMatchObject([
    {
      state: 'fault',
      message: expect.stringContaining('not the installed build'),
      fix: 'switchboard-ctl setup --service --yes',
    },
  ]);
  await setup(world, '--yes');
  expect(manager.calls()).toEqual([
    'restart switchboard.service',
    'try-restart switchboard-waybar.service switchboard-polybar.service',
  ]);
});

test.for([
  [{ ok: true, version: '0.0.10', pid: 7 }, /is version 0\.0\.10, older than the installed/],
  [{ error: 'unknown cmd: version' }, /is older than the installed/],
])('doctor calls a daemon old that answers %j', async ([version, message], { world }) => {
  const answer = (line) => (line.includes('"version"') ? version : { snapshot: { sessions: [] } });
  const server = createServer((socket) =>
    socket.on('error', () => {}).once('data', (line) => socket.end(`${JSON.stringify(answer(`${line}`))}\n`)),
  );
  onTestFinished(() => server.close());
  await once(server.listen(world.socketPath), 'listening');
  expect(await findings(world, 'Daemon')).toMatchObject([{ state: 'fault', message: expect.stringMatching(message) }]);
});

test('a checkout starts through the launcher, from any folder and with no Node on PATH', async ({ world }) => {
  await world.run(copyOfPackage(world, `it's 100% $mine`), ['setup', '--service', '--yes']);
  const [, program] = /^Environment=SWITCHBOARD_BIN=(.*)/m.exec(read(world, UNIT));
  const started = await world.run('/bin/sh', [world.path(LAUNCHER), program, '--version'], { env: { PATH: '/none' } });
  expect(started).toMatchObject({ code: 0, stdout: expect.stringMatching(/^switchboard \d/) });
});

test("the launcher follows nvm's upgrades to the newest install and its Node", async ({ world }) => {
  const bin = (version) => `my [nvm]/versions/node/${version}/bin`;
  const install = (version, time, programs) => {
    for (const [name, script] of Object.entries({ node: `echo ${version}`, ...programs })) {
      utimesSync(world.write(`${bin(version)}/${name}`, `#!/bin/sh\n${script}\n`, 0o755), time, time);
    }
  };
  const folder = world.path(bin('v20.19.0'));
  const launcher = world.write('launch', launcherScript({ programs: folder, node: folder }));
  const nodeUsed = async () => (await world.run('sh', [launcher, 'switchboard-ctl'])).stdout.trim();
  install('v20.19.0', 1000, { 'switchboard-ctl': 'node' });
  install('v24.0.0', 3000, {});
  expect(await nodeUsed()).toBe('v20.19.0');
  install('v22.1.0', 2000, { 'switchboard-ctl': 'node' });
  expect(await nodeUsed()).toBe('v22.1.0');
  rmSync(folder, { recursive: true });
  expect(await nodeUsed()).toBe('v22.1.0');
});

test('any path is one argument of an Exec line', () => {
  const unit = fc.oneof(fc.constantFrom(...'%$"\\\n\' x2'), fc.string({ unit: 'grapheme', maxLength: 1 }));
  fc.assert(
    fc.property(fc.string({ unit }), (path) => {
      const [, inner] = /^"((?:[^"\\\n%$]|%%|\$\$|\\x\w\w)*)"$/.exec(execArgument(path));
      const decoded = inner.replace(/\\x(..)|([%$])\2/g, (_, hex, sign) => sign ?? `${Buffer.from(hex, 'hex')}`);
      expect(decoded).toBe(path);
    }),
  );
});
