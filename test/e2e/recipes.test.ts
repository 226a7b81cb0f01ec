import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished } from 'vitest';
import { tmuxLiteral } from '../../src/bars/recipes/views.ts';
import { EmulatedScreen } from '../support/screen.ts';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { Desktop } from './support/desktop.ts';
import { agentWindow, BottomBar, CHIP_COLOURS, useSharpText } from './support/x11-bar.ts';

const { working, idle, permission } = CHIP_COLOURS;

async function recipe(world, bar) {
  return world.write(`${bar}.conf`, (await world.ctl('bar', bar, '--config')).stdout);
}

test('i3blocks draws live sessions in i3bar, and a click reaches each', async ({ world }) => {
  useSharpText(world);
  const desktop = await Desktop.start(world, 'i3');
  onTestFinished(() => desktop.stop());
  const daemon = await world.startDaemon([], desktop.env);
  const [config, output] = [await recipe(world, 'i3blocks'), world.write('i3blocks.out', '')];
  const barConfig = `bar {\nid main\nfont pango:monospace 12\nstatus_command i3blocks -c ${config} | tee ${output}\n}\n`;
  world.write('i3.conf', readFileSync(world.path('i3.conf'), 'utf8') + barConfig);
  await desktop.message('reload');
  desktop.spawn('i3bar', ['--bar_id=main']);
  const bar = new BottomBar(desktop, 20);
  const first = await agentWindow(world, desktop, 'api', { status: 'busy', name: '<b>&"\\n$(>ran)' });
  const second = await agentWindow(world, desktop, 'web', { status: 'idle', name: 'Ünï 日本語' });
  // A block that has just changed hands ignores clicks.
  const reaches = (agent, colour) =>
    until(
      async () => {
        await bar.click(colour);
        return (await desktop.focused())?.id === agent.windowId;
      },
      undefined,
      60_000,
    );
  const drawn = () => JSON.parse(readFileSync(output, 'utf8').split('\n').at(-2).replace(/^,/, ''));
  const texts = () => drawn().flatMap(({ full_text }) => full_text.replace(/<\/?[bu]>/g, '') || []);

  await bar.shows(idle);
  await reaches(first, working);
  await reaches(second, idle);
  expect(texts()).toEqual(['● api-&#60;b&#62;&#38;&#34;&#92;n$(&#62;ran)', '✓ web-Ünï 日本語']);
  expect(existsSync(join(world.home, 'ran'))).toBe(false);

  // Each block now stands for the other session.
  await desktop.moveToWorkspace(first.windowId, 2);
  first.record({ status: 'waiting', waitingFor: 'permission prompt' });
  await until(async () => (await bar.shows(permission))[0] > (await bar.shows(idle))[0]);
  await reaches(first, permission);
  await reaches(second, idle);

  await daemon.stop();
  await until(() => texts().join() === '✕');
  await world.startDaemon([], desktop.env);
  await until(() => texts().length === 2 && !texts().includes('✕'));
});

function tmuxScreen(world, config) {
  const terminal = world.terminal({ columns: 100 });
  const screen = new EmulatedScreen(terminal);
  terminal.type(`tmux -u -S ${world.path('tmux.sock')} -f ${config} new-session sh\n`);
  return screen;
}

const exactly = (text) => new RegExp(text.replace(/[^\w\s]/g, (sign) => (sign < '\x80' ? `\\${sign}` : sign)));

test("tmux's status line shows live sessions, and their names as text", async ({ world, daemon }) => {
  const screen = tmuxScreen(world, await recipe(world, 'tmux'));
  const claude = await StandInClaude.launch(world, { folder: 'a' });
  for (const name of ['#(>ran)#H', '#[fg=red]%H#', '#{pid}##[x]é']) {
    claude.record({ status: 'busy', name });
    await screen.shows(exactly(` ● a-${name}  `));
  }
  claude.record({ status: 'waiting', waitingFor: 'permission prompt', name: 'asks' });
  await screen.shows(/ ! a-asks {2}\d\d:\d\d/);
  expect(existsSync(join(world.home, 'ran'))).toBe(false);
  await daemon.stop();
  await screen.shows(/ ✕ /);
});

test('tmux draws any escaped text as it was', async ({ world }) => {
  const unit = fc.constantFrom('#', '#', '#', '[', ']', '{', '}', '(', ')', ',', '%', 'H', '\\', 'fg=red');
  const names = fc.sample(fc.string({ unit, minLength: 2, maxLength: 7 }), 40);
  const rows = [0, 1, 2, 3, 4].map((row) => names.slice(row * 8, row * 8 + 8));
  const formats = rows.map((row, index) => {
    const line = row.map((name) => `#[bold] ${tmuxLiteral(name)} #[default]`).join('');
    return `set -g status-format[${index}] '#(cat ${world.write(`row-${index}`, `|${line}|\n`)})'\n`;
  });
  const screen = tmuxScreen(world, world.write('tmux.conf', `set -g status 5\n${formats.join('')}`));
  for (const row of rows) await screen.shows(exactly(`| ${row.join('  ')} |`));
});
