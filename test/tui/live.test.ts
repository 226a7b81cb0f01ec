import { existsSync, readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { readImage, readStat } from '../../src/seams/process/proc.ts';
import { EmulatedScreen } from '../support/screen.ts';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { live, test } from '../support/test.ts';
import { ROOT } from '../support/tools.ts';
import { until } from '../support/wait.ts';

const [RED, GREEN, AMBER, DEFAULT] = [1, 2, 3, -1];

function open(world, command, env = {}) {
  const terminal = world.terminal({ env });
  const screen = new EmulatedScreen(terminal);
  terminal.type(`${command}; echo "exit $?"\n`);
  return { terminal, screen };
}

const running = (world, name) =>
  world.processes().filter((pid) =>
    readImage(readStat(pid) ?? { pid })
      ?.argv.join(' ')
      .includes(name),
  );

test('npm start shows a session appear, turn green, red and amber, and vanish, then leaves nothing running', async ({
  world,
}) => {
  const { terminal, screen } = open(world, `npm start --prefix ${ROOT}`);
  await screen.shows(/No agent sessions yet[\s\S]*Run claude, or another agent, in any other terminal/);

  const claude = await StandInClaude.launch(world);
  await screen.shows(/○ unknown +claude +~\/project +pid \d+/);
  for (const [status, shown, colour] of [
    ['busy', 'working', GREEN],
    ['waiting', 'permission', RED],
    ['idle', 'idle', AMBER],
  ]) {
    claude.record({ status, name: 'fix-login' });
    await screen.shows(new RegExp(`● ${shown} +\\ds +fix-login`));
    expect(screen.colourOf('●')).toBe(colour);
  }
  claude.kill();
  await screen.shows(/No agent sessions yet/);

  terminal.type('q');
  await screen.shows(/exit 0/);
  expect(screen.isAlternate).toBe(false);
  expect(terminal.output).not.toContain('Error');
  await until(() => !existsSync(world.socketPath));
});

test('its own daemon ends even when the list is killed', async ({ world }) => {
  const { screen } = open(world, 'claude-tui -start-daemon');
  await screen.shows(/0 sessions/);
  process.kill(running(world, 'claude-tui')[0], 'SIGKILL');
  await expect.poll(() => existsSync(world.socketPath), { timeout: 5000 }).toBe(false);
});

test('it uses a running daemon, waits through its restart, and leaves it running', async ({ world, daemon }) => {
  const { terminal, screen } = open(world, 'claude-tui', { NO_COLOR: '1' });
  const claude = await StandInClaude.launch(world);
  claude.prompted();
  await screen.shows(/● working/);
  expect(screen.colourOf('●')).toBe(DEFAULT);
  await daemon.stop('SIGKILL');
  await screen.shows(/waiting for the daemon/);
  expect(screen.text()).not.toContain('working');
  await world.startDaemon();
  await screen.shows(/● working/);
  terminal.type('\x03');
  await screen.shows(/exit 0/);
  expect((await world.ctl('status')).code).toBe(0);
});

live('Ctrl-Z and a signal both give the terminal back', async ({ world }) => {
  const { terminal, screen } = open(world, 'claude-tui');
  await screen.shows(/0 sessions/);
  terminal.type('\x1a');
  await screen.shows(/exit 148/);
  expect(screen.isAlternate).toBe(false);
  terminal.type('fg\n');
  await screen.shows(/0 sessions/);
  process.kill(running(world, 'claude-tui')[0]);
  await until(() => !screen.isAlternate && running(world, 'claude-tui').length === 0);
  expect(await terminal.run('stty -a | grep -q " icanon"')).toBe(0);
});

test('-once prints one plain frame, or exits 1 with no daemon', async ({ world }) => {
  expect(await world.run('claude-tui', ['-once'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('connect daemon'),
  });
  const { pid } = await StandInClaude.launch(world);
  expect(await world.run('claude-tui', ['-once', '-start-daemon'])).toEqual({
    code: 0,
    stdout: `switchboard · 1 session · observe\n\n    ○ unknown            claude  ~/project  pid ${pid}\n`,
    stderr: '',
  });
});

test('a daemon that cannot start says why', async ({ world }) => {
  const outcome = await world.run('claude-tui', ['-once', '-start-daemon'], {
    env: { XDG_CACHE_HOME: world.write('file', '') },
  });
  expect(outcome).toMatchObject({ code: 1, stderr: expect.stringContaining('ENOTDIR') });
});

live('npm run demo plays its sessions apart from the real ones, and cleans up', async ({ world }) => {
  const scratch = world.folder('tmp');
  const { terminal, screen } = open(world, `npm run demo --prefix ${ROOT}`, { TMPDIR: scratch });
  await screen.shows(/permission +\ds +fix-checkout-rounding +~\/Projects\/storefront/, 20_000);
  await screen.shows(/● working[\s\S]*● idle[\s\S]*● suspended[\s\S]*headless/);
  expect(world.pids()).toEqual([]);
  terminal.type('q');
  await screen.shows(/exit 0/);
  await expect.poll(() => [...running(world, 'stdin.resume'), ...running(world, 'switchboard-demo')]).toEqual([]);
  expect(readdirSync(scratch).filter((name) => name.startsWith('switchboard-demo'))).toEqual([]);
});
