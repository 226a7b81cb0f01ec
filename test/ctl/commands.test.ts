import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { live, test } from '../support/test.ts';
import { ROOT } from '../support/tools.ts';
import { until } from '../support/wait.ts';

const PROGRAMS = ['switchboard', 'switchboard-ctl', 'claude-tui'];

live('list and status print what existing scripts expect', async ({ world }) => {
  expect(await world.ctl('list')).toEqual({ code: 0, stdout: 'no agent sessions\n', stderr: '' });
  const { pid, cwd } = await StandInClaude.launch(world);
  await world.row(pid);
  expect((await world.ctl('list')).stdout).toBe(`  [0] host=${hostname().toLowerCase()} pid=${pid} cwd=${cwd}\n`);
  expect((await world.ctl('status')).stdout).toBe('1 session(s)\n');
  expect(JSON.parse((await world.ctl('status', '--json')).stdout)).toEqual({ sessions: 1, by_status: { unknown: 1 } });
});

live('--json works on either side of the command, and the relay and the Node CLI agree', async ({ world }) => {
  const claude = await StandInClaude.launch(world);
  claude.record({ status: 'idle', name: 'é'.repeat(30_000) });
  await world.row(claude.pid, { status: 'idle' });
  const expected = await world.run('node', [join(ROOT, 'dist/switchboard-ctl.js'), 'list', '--json']);
  expect(JSON.parse(expected.stdout).sessions).toMatchObject([{ pid: claude.pid }]);
  for (const args of [
    ['--json', 'list'],
    ['list', '-json'],
  ]) {
    expect(await world.run('switchboard-ctl', args, { env: { PATH: world.bin } })).toEqual(expected);
  }
});

live('a reply larger than the socket buffer arrives whole', async ({ world }) => {
  for (let index = 0; index < 8; index++) {
    const claude = await StandInClaude.launch(world);
    claude.record({ status: 'idle', name: 'x'.repeat(60_000) });
    await world.row(claude.pid, { status: 'idle' });
  }
  expect(JSON.parse((await world.ctl('list', '--json')).stdout).sessions).toHaveLength(8);
});

live('control characters in a name reach no terminal, and JSON keeps the true text', async ({ world }) => {
  const claude = await StandInClaude.launch(world, { folder: 'a\x1b]0;owned\x07\x9b2J\nb\u202e' });
  claude.record({ status: 'idle', name: '\x1b[31mred\r' });
  expect((await world.row(claude.pid, { status: 'idle' })).cwd).toBe(claude.cwd);
  const outputs = [
    await world.ctl('list'),
    await world.ctl('list', '--json'),
    await world.run('claude-tui', ['-once']),
  ];
  for (const { stdout } of outputs) {
    expect(stdout).toContain('owned');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  }
  expect(outputs[0].stdout.split('\n')).toHaveLength(2);
});

test('watch prints a line per change, and exits 1 when the daemon goes', async ({ world, daemon }) => {
  const watch = world.spawn('switchboard-ctl', ['watch']);
  let output = '';
  watch.stdout.on('data', (text) => {
    output += text;
  });
  await until(() => output.endsWith('\n'));
  const { pid } = await StandInClaude.launch(world);
  await until(() => output.includes(`"pid":${pid}`));
  const closed = once(watch, 'close');
  await daemon.stop();
  expect((await closed)[0]).toBe(1);
  expect(
    output
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).sessions.length),
  ).toEqual([0, 1]);
});

test('--socket names another daemon', async ({ world }) => {
  await world.startDaemon(['-socket', 'other.sock']);
  for (const args of [
    ['-socket', 'other.sock', 'status'],
    ['status', '--socket=other.sock'],
  ]) {
    expect((await world.run('switchboard-ctl', args, { env: { PATH: world.bin } })).stdout).toBe('0 session(s)\n');
  }
});

test.for(['list', 'status', 'watch'])(
  '%s with no daemon exits 1 and says how to start one',
  async (command, { world }) => {
    const stderr = `switchboard-ctl: connect daemon: nothing is listening on ${world.socketPath}; start it with \`switchboard\`\n`;
    expect(await world.ctl(command)).toEqual({ code: 1, stdout: '', stderr });
  },
);

test('a frozen daemon is reported, not waited on for ever', async ({ world, daemon }) => {
  process.kill(daemon.pid, 'SIGSTOP');
  for (const outcome of await Promise.all([world.ctl('status'), world.ctl('watch')])) {
    expect(outcome).toMatchObject({ code: 1, stderr: 'switchboard-ctl: the daemon did not answer within 5 s\n' });
  }
});

live.for([
  ['switchboard-ctl', [], 'no command given'],
  ['switchboard-ctl', ['lst'], 'unknown command "lst"'],
  ['switchboard-ctl', ['list', '--jsno'], 'unknown flag --jsno'],
  ['switchboard', ['-scan-interval', 'soon'], '--scan-interval needs a duration'],
  ['claude-tui', ['extra'], 'unexpected argument "extra"'],
])('%s %j exits 2', async ([program, args, message], { world }) => {
  expect(await world.run(program, args)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(`${program}: ${message}`),
  });
});

test('a socket path that is too long is refused by name', async ({ world }) => {
  for (const [program, ...args] of [['switchboard'], ['switchboard-ctl', 'status']]) {
    const outcome = await world.run(program, [...args, '-socket', join(world.home, 'x'.repeat(110))]);
    expect(outcome).toMatchObject({ code: 1, stderr: expect.stringContaining('longer than the 107 bytes') });
  }
});

test.for(PROGRAMS)('%s has help and a version', async (program, { world }) => {
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(await world.run(program, ['-version'])).toEqual({ code: 0, stdout: `${program} ${version}\n`, stderr: '' });
  expect(await world.run(program, ['--help'])).toMatchObject({ code: 0, stdout: expect.stringContaining('--socket') });
});

live('a command has its own help, hook included', async ({ world }) => {
  expect((await world.ctl('hook', '--help')).stdout).toMatch(/^switchboard-ctl hook <event>/);
});

test('bash completes commands and flags', async ({ world }) => {
  const complete = async (...words) => {
    const script = `eval "$(switchboard-ctl completion)"; COMP_WORDS=(switchboard-ctl ${words.join(' ')}); COMP_CWORD=${words.length}
      _switchboard-ctl_yargs_completions; echo "\${COMPREPLY[@]}"`;
    return (await world.run('bash', ['-c', script], { env: { SHELL: '/bin/bash' } })).stdout.trim();
  };
  expect(await complete('li')).toBe('list');
  expect(await complete('list', '--js')).toBe('--json');
});
