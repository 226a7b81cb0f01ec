/** These need the npm registry, and NODE_FOLDERS: the bin folders of other Node versions, joined by colons. */
import { execFileSync } from 'node:child_process';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import { askAt } from '../../src/protocol/client.ts';
import { startHub } from '../support/hub.ts';
import { ERAS, mcpByToken, mcpUnder } from '../support/mcp.ts';
import { configureProviders } from '../support/provider.ts';
import { EmulatedScreen } from '../support/screen.ts';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { standInSystemctl } from '../support/stand-in-systemctl.ts';
import { NO_BACKSTOP, test } from '../support/test.ts';
import { ROOT } from '../support/tools.ts';

const scratch = mkdtempSync(join(tmpdir(), 'sb-install-'));
const repository = join(scratch, 'repository');
const otherNodes = process.env.NODE_FOLDERS?.split(':') ?? [];
/** As a person's shell has it, not as `npm run` leaves it. */
const shellEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_|VITEST|NODE_ENV)/.test(name)),
);
shellEnv.PATH = process.env.PATH.split(':')
  .filter((folder) => !folder.includes('node_modules'))
  .join(':');
let tarball = '';

function run(command, args, cwd = scratch, env = {}) {
  return execFileSync(command, args, { cwd, env: { ...shellEnv, ...env }, encoding: 'utf8', stdio: 'pipe' });
}

function clone(name) {
  run('git', ['clone', '-q', repository, name]);
  return join(scratch, name);
}

/** A PATH with no compiler on it. */
function barePath() {
  const folder = mkdtempSync(join(scratch, 'path-'));
  for (const name of ['node', 'npm', 'sh'])
    symlinkSync(run('sh', ['-c', `command -v ${name}`]).trim(), join(folder, name));
  return folder;
}

function installInto(world, args, env = {}) {
  for (const name of readdirSync(world.bin)) if (name !== 'claude') rmSync(join(world.bin, name));
  run('npm', ['install', '--global', '--prefix', dirname(world.bin), ...args], scratch, env);
}

/** An agent that setup has registered starts the hub, which finds the session and calls a provider. */
async function servesMcp(world, claude) {
  expect(await world.ctl('setup', '--mcp', '--yes')).toMatchObject({ code: 0, stderr: '' });
  expect(JSON.parse(readFileSync(world.path('.claude.json'), 'utf8')).mcpServers.switchboard.command).toBe(
    'switchboard-hub',
  );
  configureProviders(world);
  for (const era of ERAS) {
    const { call } = await mcpUnder(world, claude, { era });
    expect((await call('agent_sessions')).sessions).toMatchObject([{ name: 'installed' }]);
    const echo = { provider: 'shop', tool: 'echo', arguments: { text: '"hello"' }, requestId: era };
    expect(await call('provider_call', echo)).toBe('hello');
  }
  const hub = await startHub(world, ['--port', '0']);
  expect((await (await mcpByToken(hub, ['claude'], { era: 'modern' })).call('agent_sessions')).sessions).toHaveLength(
    1,
  );
  await hub.stop();
  const logs = readFileSync(world.path('.local/state/switchboard/hub/hub.log'), 'utf8') + hub.log();
  expect(logs.split('\n').filter((line) => line && !/ started: | giving way /.test(line))).toEqual([]);
}

async function doesTheMainJob(world) {
  const daemon = await world.startDaemon(NO_BACKSTOP);
  const terminal = world.terminal();
  const screen = new EmulatedScreen(terminal);
  terminal.type('claude-tui\n');
  const claude = await StandInClaude.launch(world);
  await claude.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'make' } });
  await screen.shows(/● permission/);
  claude.record({ status: 'idle', name: 'installed' });
  await screen.shows(/● idle +\ds +installed/);
  expect((await world.ctl('status')).stdout).toBe('1 session(s)\n');
  expect(await world.ctl('--help')).toMatchObject({ code: 0, stderr: '', stdout: expect.stringContaining('watch') });
  await servesMcp(world, claude);
  claude.kill();
  await screen.shows(/No agent sessions yet/);
  await daemon.stop();
  expect(
    daemon
      .log()
      .split('\n')
      .filter((line) => line && !/ started: | session_(start|end) /.test(line)),
  ).toEqual([]);
}

beforeAll(() => {
  // The working tree as it would be committed.
  for (const file of run('git', ['ls-files', '-co', '--exclude-standard'], ROOT).trim().split('\n')) {
    mkdirSync(dirname(join(repository, file)), { recursive: true });
    if (existsSync(join(ROOT, file))) copyFileSync(join(ROOT, file), join(repository, file));
  }
  run(
    'sh',
    ['-c', 'git init -q && git add -A && git -c user.name=test -c user.email=test@example.invalid commit -qm test'],
    repository,
  );
  const packed = clone('packed');
  tarball = join(scratch, run('npm', ['pack', '--silent', '--pack-destination', scratch], packed).trim());
  rmSync(packed, { recursive: true });
});

afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test('the tarball installs with no compiler', async ({ world }) => {
  installInto(world, [tarball], { PATH: barePath() });
  await doesTheMainJob(world);
});

test("the service's launcher finds an install that is not on a service's PATH", async ({ world }) => {
  installInto(world, [tarball]);
  standInSystemctl(world);
  expect(await world.ctl('setup', '--service', '--yes')).toMatchObject({ code: 0, stderr: '' });
  const launch = (...command) =>
    world.run('/bin/sh', [world.path('.local/state/switchboard/launch'), ...command], { env: { PATH: '/none' } });
  for (const program of ['switchboard', 'switchboard-ctl', 'switchboard-hub', 'switchboard-polybar']) {
    expect((await launch(program, '--version')).stdout).toMatch(new RegExp(`^${program} \\d`));
  }
  for (const bar of ['polybar', 'i3blocks', 'eww', 'tmux']) {
    expect((await launch('switchboard-ctl', 'bar', bar, '--config')).stdout).toContain('switchboard');
  }
  await world.startDaemon(NO_BACKSTOP);
  expect((await askAt(world.socketPath)({ cmd: 'version' })).build).toMatch(/^[0-9a-f]{12}$/);
});

test('a tarball from another architecture is compiled', async ({ world }) => {
  const folder = world.folder('repack');
  run('tar', ['xzf', tarball], folder);
  for (const file of ['addon.node', 'switchboard-ctl'])
    writeFileSync(join(folder, 'package/dist', file), '\x7fELF foreign');
  run('tar', ['czf', 'foreign.tgz', 'package'], folder);
  installInto(world, [join(folder, 'foreign.tgz')]);
  await doesTheMainJob(world);
});

test('a git URL installs', async ({ world }) => {
  installInto(world, ['--install-links', `git+file://${repository}`]);
  await doesTheMainJob(world);
});

test('other Node versions are given', () => {
  expect(otherNodes, 'set NODE_FOLDERS, as .ci/run does').not.toEqual([]);
});

test.for(otherNodes)('the tarball installs and runs on the Node in %s', async (folder, { world }) => {
  world.env.PATH = `${world.bin}:${folder}:${shellEnv.PATH}`;
  installInto(world, [tarball], { PATH: world.env.PATH });
  expect((await world.run('node', ['--version'])).stdout.trim()).not.toBe(process.version);
  await doesTheMainJob(world);
});

test('npm start alone runs a fresh clone', async ({ world }) => {
  // npm needs the user's registry settings; the product gets the scratch home.
  const npmSettings = ['userconfig', 'cache'].map((key) => [
    `npm_config_${key}`,
    run('npm', ['config', 'get', key]).trim(),
  ]);
  const { pid } = await StandInClaude.launch(world);
  const env = {
    ...shellEnv,
    ...world.env,
    XDG_CACHE_HOME: '',
    XDG_CONFIG_HOME: '',
    XDG_STATE_HOME: '',
    ...Object.fromEntries(npmSettings),
  };
  expect(run('npm', ['start', '--', '-once'], clone('fresh'), env)).toContain(`pid ${pid}`);
});

test('a fresh clone with no compiler says so', () => {
  expect(() => run('npm', ['start'], clone('bare'), { PATH: barePath() })).toThrow(
    /a C compiler is needed.*cc, gcc, clang/,
  );
});
