import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { test as base } from '../support/test.ts';
import { ROOT } from '../support/tools.ts';
import { sleep, until } from '../support/wait.ts';
import { WaybarDesktop } from './support/waybar-desktop.ts';

const [RED, CARD, MENU] = ['f38ba8', '181825', '123456'];
const [RIGHT_BUTTON, WHEEL_UP, WHEEL_DOWN] = [3, 4, 5];
const WAITING = { status: 'waiting', waitingFor: 'permission prompt' };

const test = base.extend({
  desktop: async ({ world }, use) => {
    world.env.SWITCHBOARD_WAYBAR_MARKER = world.path('hidden');
    world.write('.config/fuzzel/fuzzel.ini', `[colors]\nbackground=${MENU}ff\n`);
    const desktop = new WaybarDesktop(world);
    await desktop.start();
    await world.startDaemon([], desktop.env);
    await use(desktop);
    await desktop.stop();
  },
});

async function openWorking(desktop, ...names) {
  const agents = [];
  for (const name of names) agents.push(await desktop.openAgent(name));
  for (const agent of agents) agent.prompted();
  return agents;
}

const serve = (desktop) => desktop.spawn('switchboard-ctl', ['display', 'serve']);

const untilFocused = (desktop, title) => until(async () => (await desktop.focusedTitle()) === title, undefined, 30_000);

function startOwnBar(world, desktop, config, style) {
  const files = ['-c', world.write('bar.json', JSON.stringify(config)), '-s', world.write('bar.css', style)];
  return desktop.spawn('waybar', files);
}

test('chips follow the sessions, and a click or the wheel focuses the right window', async ({ desktop }) => {
  const [, beta] = await openWorking(desktop, 'alpha', 'beta', 'gamma');
  serve(desktop);
  beta.record(WAITING);
  const chip = await desktop.seen(RED);
  await desktop.click(chip);
  await untilFocused(desktop, 'beta');
  await desktop.click(chip, WHEEL_DOWN);
  await untilFocused(desktop, 'gamma');
  await desktop.click(chip, WHEEL_UP);
  await untilFocused(desktop, 'beta');
  beta.prompted();
  await desktop.vanished(RED);
});

test('W8: a click reaches the session that was drawn, though the list has reordered', async ({ desktop, world }) => {
  const [alpha, beta] = await openWorking(desktop, 'alpha', 'beta', 'gamma');
  const broker = serve(desktop);
  beta.record(WAITING);
  const chip = await desktop.seen(RED);
  broker.kill('SIGSTOP');
  await desktop.moveToWorkspace((await desktop.window('alpha')).id, 5);
  await until(() => world.pids().at(-1) === alpha.pid);
  await desktop.click(chip);
  await untilFocused(desktop, 'beta');
});

test('W13: a hover stays open while sessions work', async ({ desktop, world }) => {
  const [alpha, beta] = await openWorking(desktop, 'alpha', 'beta');
  serve(desktop);
  alpha.record(WAITING);
  await desktop.point(await desktop.seen(RED));
  const card = await desktop.seen(CARD);
  for (let turn = 0; turn < 10; turn++) {
    const status = turn % 2 ? 'working' : 'idle';
    beta.record({ status: turn % 2 ? 'busy' : 'idle', promptedAt: Date.now() });
    const drawn = () => readFileSync(world.path('run/switchboard/slot-1.drawn'), 'utf8');
    await until(() => drawn().includes(`"alt":"${status}"`), drawn);
    await sleep(100);
    expect((await desktop.picture()).find(CARD)?.top).toBe(card.top);
  }
});

test('markup in a name is drawn as text, and the picker finds that session', async ({ desktop, world }) => {
  const name = `<b>&"'\\x41 $(touch ran)`;
  const [odd] = await openWorking(desktop, name, 'plain');
  serve(desktop);
  odd.record(WAITING);
  const chip = await desktop.seen(RED);
  // Every character is there, at about 8 px each, inside the padding.
  expect(Math.abs((chip.right - chip.left - 18) / 7.9 - `! ${name}`.length)).toBeLessThan(1);
  await desktop.point(chip);
  await desktop.seen(CARD);
  await desktop.click(chip, RIGHT_BUTTON);
  await desktop.seen(MENU);
  await desktop.input('key', 'Return');
  await untilFocused(desktop, name);
  expect(existsSync(join(world.home, 'ran'))).toBe(false);
});

test('twelve long names fit the monitor as it changes, with the red one among them', async ({ desktop, world }) => {
  const agents = [];
  while (agents.length < 12) {
    agents.push(await StandInClaude.launch(world, { folder: `a-rather-long-project-name-${agents.length}` }));
  }
  agents[11].record(WAITING);
  serve(desktop);
  for (const width of [1280, 900]) {
    await desktop.message(`output * resolution ${width}x720`);
    // It is ninth, before the count, and the nine share nearly all of the width.
    const isInPlace = (box) => box && box.right > width * 0.85 && box.right < width - 35;
    await until(async () => isInPlace((await desktop.picture()).find(RED)), undefined, 30_000);
  }
  expect(JSON.parse(readFileSync(world.path('run/switchboard/slot-9.json'), 'utf8')).text).toBe('+3');
});

test('circles take the place of the chips in a top bar that started first', async ({ desktop, world }) => {
  const [alpha] = await openWorking(desktop, 'alpha', 'beta');
  const modules = Array.from({ length: 10 }, (_, slot) => `custom/circle-${slot}`);
  const config = { include: [join(ROOT, 'waybar/circles.jsonc')], height: 40, 'modules-right': modules };
  const top = startOwnBar(world, desktop, config, `@import "${join(ROOT, 'waybar/switchboard.css')}";`);
  await until(() => existsSync(join(world.home, `run/switchboard/circles-waybar.${top.pid}.ready`)), undefined, 30_000);
  serve(desktop);
  alpha.record(WAITING);
  expect((await desktop.seen(RED)).top).toBeGreaterThan(600);

  await world.ctl('display', 'mode', 'toggle');
  await until(async () => (await desktop.picture()).find(RED)?.bottom < 40, undefined, 30_000);
  const circle = await desktop.seen(RED);
  expect(circle.right - circle.left).toBe(circle.bottom - circle.top);
  await desktop.click(circle);
  await untilFocused(desktop, 'alpha');
});

test('the single module works as the manual prints it', async ({ desktop, world }) => {
  const [alpha] = await openWorking(desktop, 'alpha', 'beta');
  const [module] = /"custom\/switchboard": \{.*?\n\}/s.exec(readFileSync(join(ROOT, 'docs/waybar.md'), 'utf8'));
  const config = { 'modules-left': ['custom/switchboard'], ...JSON.parse(`{${module}}`) };
  startOwnBar(world, desktop, config, '* { font-size: 40px; }');
  alpha.record(WAITING);
  await desktop.click(await desktop.seen(RED));
  await untilFocused(desktop, 'alpha');
});

test('a config that reads the slot files itself and clicks by index works', async ({ desktop, world }) => {
  const folder = '$XDG_RUNTIME_DIR/switchboard';
  const ready = `echo "$PPID $(cut -d' ' -f22 /proc/$PPID/stat)" > ${folder}/bottom-waybar.ready; `;
  const modules = [0, 1].map((slot) => [
    `custom/claude-${slot}`,
    {
      exec: `${slot === 0 ? ready : ''}cat ${folder}/slot-${slot}.json`,
      'return-type': 'json',
      interval: 'once',
      signal: slot + 1,
      'on-click': `switchboard-ctl focus idx:${slot}`,
    },
  ]);
  const config = { position: 'bottom', 'modules-left': modules.map(([name]) => name), ...Object.fromEntries(modules) };
  world.write('.config/waybar/claude.jsonc', JSON.stringify(config));
  world.write('.config/waybar/style.css', `.permission { background: #${RED}; }`);
  const [alpha, beta] = await openWorking(desktop, 'alpha', 'beta');
  serve(desktop);
  beta.record(WAITING);
  await desktop.seen(RED);
  beta.prompted();
  await desktop.vanished(RED);
  alpha.record(WAITING);
  await desktop.click(await desktop.seen(RED));
  await untilFocused(desktop, 'alpha');
});
