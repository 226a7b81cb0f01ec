/** The list as a person meets it: on tmux's screen, beside sessions in other panes. */
import { join } from 'node:path';
import { expect } from 'vitest';
import { entries, StandInClaude } from '../support/stand-in-claude.ts';
import { test } from '../support/test.ts';
import { sleep, until } from '../support/wait.ts';

const replyOf = (text) => ({
  ...entries.answer(),
  message: { role: 'assistant', content: [{ type: 'text', text }], stop_reason: 'end_turn' },
});

/** The list in window 0 of an attached tmux, and a session in each further window. */
async function stage(world, names) {
  const server = ['-u', '-f', '/dev/null', '-S', join(world.home, 'tmux.sock')];
  const tmux = async (...args) => (await world.run('tmux', [...server, ...args])).stdout.trimEnd();
  await tmux('new-session', '-d', '-s', 'main', 'sh');
  world.terminal({ columns: 100, rows: 25 }).type(`tmux ${server.join(' ')} attach\n`);
  await until(() => tmux('list-clients'));
  const sessions = [];
  for (const name of names) {
    const cwd = world.folder(name);
    const pid = Number(
      await tmux('new-window', '-dP', '-F', '#{pane_pid}', '-n', name, '-c', cwd, 'claude', '--verbose'),
    );
    const claude = new StandInClaude(world, undefined, pid, cwd, world.folder('.claude'));
    claude.record({ status: 'idle', name });
    claude.log(replyOf(`Reply of ${name} \x1b]0;owned\x07`));
    await world.row(pid, { status: 'idle' });
    sessions.push(claude);
  }
  const keys = (...args) => tmux('send-keys', '-t', 'main:0', ...args);
  const text = () => tmux('capture-pane', '-p', '-t', 'main:0');
  async function shows(pattern) {
    let seen = '';
    const matches = async () => {
      seen = await text();
      return pattern.test(seen);
    };
    await until(matches, () => `${pattern} on:\n${seen}`);
    return seen;
  }
  await keys('claude-tui; echo "exit $?"', 'Enter');
  await shows(/❯/);
  return { tmux, keys, shows, sessions, activeWindow: () => tmux('display', '-p', '-t', 'main:', '#{window_name}') };
}

test('keys move, filter, explain and jump', async ({ world, daemon: _ }) => {
  const { keys, shows, sessions, activeWindow } = await stage(world, ['alpha', 'beta', 'gamma']);
  await shows(/❯.*alpha[\s\S]*idle: the agent says so[\s\S]*│ Reply of alpha �]0;owned�/);
  await keys('j', 'Down', 'k');
  await shows(/❯.*beta[\s\S]*Reply of beta/);
  sessions[1].prompted();
  sessions[1].log(replyOf('A newer reply'));
  await shows(/● working[\s\S]*A newer reply/);
  await shows(/● idle +\d*[1-9]s +alpha/);

  await keys('?');
  await shows(/Enter +jump to its window/);
  await keys('x', 'd');
  expect(await shows(/❯.*beta/)).toContain('gamma');
  await expect.poll(() => shows(/beta/)).not.toContain('newer reply');

  await keys('/', 'g', 'a', 'm');
  expect(await shows(/\/gam▏/)).not.toContain('alpha');
  await keys('Enter');
  await expect.poll(activeWindow, { timeout: 10_000 }).toBe('gamma');
});

test('the mouse selects, scrolls and jumps, and a failed jump says why', async ({ world, daemon: _ }) => {
  const { keys, shows, activeWindow } = await stage(world, ['alpha', 'beta']);
  const mouse = (button, row) => keys('-l', `\x1b[<${button};10;${row}M`);
  await world.row(world.spawn('claude', ['-p']).pid);
  await shows(/headless/);
  await mouse(0, 5);
  await shows(/❯.*headless/);
  await keys('Enter');
  await shows(/cannot jump: headless session/);
  await mouse(64, 5);
  await shows(/❯.*beta/);
  await mouse(0, 4);
  await expect.poll(activeWindow, { timeout: 10_000 }).toBe('beta');
});

test('it follows a resize and a daemon restart, and leaves the terminal as it found it', async ({ world, daemon }) => {
  const { tmux, keys, shows } = await stage(world, ['alpha', 'beta']);
  const modes = () => tmux('display', '-p', '-t', 'main:0', '#{alternate_on}#{mouse_any_flag}#{cursor_flag}');
  expect(await modes()).toBe('110');
  await keys('j');
  await tmux('resize-window', '-t', 'main:0', '-x', '40', '-y', '10');
  await sleep(200);
  const narrow = await shows(/❯ +● idle +\d+s +beta[^\n]*\n+\? help · q quit[^\n]*$/);
  expect(narrow.split('\n')).toHaveLength(10);

  await daemon.stop('SIGKILL');
  await shows(/waiting for the daemon/);
  await world.startDaemon();
  await shows(/❯.*beta/);
  await keys('q');
  await shows(/exit 0/);
  expect(await modes()).toBe('001');
});
