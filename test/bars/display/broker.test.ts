import { readFileSync, rmSync, statSync } from 'node:fs';
import { expect } from 'vitest';
import { NO_BACKSTOP } from '../../support/test.ts';
import { isRunning, jsonLines, shippedConfig, test } from './rig.ts';

const EMPTY = '{"text":"","class":["empty"]}\n';

test('slots are private one-line files that follow the sessions and their project names', async ({ rig, world }) => {
  await rig.serve();
  for (let slot = 0; slot < 10; slot++) {
    expect(readFileSync(rig.file(`slot-${slot}.json`), 'utf8')).toBe(EMPTY);
    expect(statSync(rig.file(`slot-${slot}.json`)).mode & 0o777).toBe(0o600);
  }
  const claude = await rig.agent();
  claude.record({ status: 'waiting', name: 'task' });
  await rig.until(() => rig.json('slot-0.json').text === '! project-task');
  world.write('.config/switchboard/projects.json', JSON.stringify({ projects: { [claude.cwd]: { canonical: 'pj' } } }));
  await rig.until(() => rig.json('slot-0.json').text === '! pj-task');
});

test('W13: a change in one session leaves the other slots alone', async ({ rig }) => {
  const [, second] = [await rig.agent('one'), await rig.agent('two')];
  await rig.serve();
  const stamp = () => statSync(rig.file('slot-0.json'), { bigint: true }).ctimeNs;
  const read = () => [readFileSync(rig.file('slot-0.json'), 'utf8'), stamp()];
  const [textBefore, stampBefore] = read();
  second.record({ status: 'waiting' });
  await rig.untilClass('slot-1.json', 'permission');
  const [text, stampAfter] = read();
  // Only the minute's tick may have rewritten it, and that changes its text.
  expect(stampAfter === stampBefore).toBe(text === textBefore);
});

test('losing the daemon blanks the slots and leaves the bar running', async ({ rig, world, daemon }) => {
  await rig.agent();
  await rig.serve();
  const bar = await rig.bar();
  await daemon.stop();
  await rig.until(() => rig.json('display.json').connected === false);
  expect(readFileSync(rig.file('slot-0.json'), 'utf8')).toBe(EMPTY);
  await world.startDaemon(NO_BACKSTOP);
  await rig.untilClass('slot-0.json', 'working');
  expect([isRunning(bar), rig.starts().length]).toEqual([true, 1]);
});

test('a second broker exits 1 and names the first', async ({ rig, world }) => {
  await rig.serve();
  const { code, stderr } = await world.ctl('bottombar', 'watch');
  expect([code, stderr]).toEqual([
    1,
    expect.stringContaining(`running (pid ${rig.json('display.json').publisher_pid})`),
  ]);
});

test('the files come back when their folder is removed', async ({ rig }) => {
  await rig.serve();
  rmSync(rig.file(''), { recursive: true, maxRetries: 5 });
  await rig.untilClass('slot-9.json', 'empty');
});

test('the mode is kept in a file, and a bad one changes nothing', async ({ world }) => {
  const mode = async (...words) => (await world.ctl('display', ...words)).stdout;
  expect([await mode(), await mode('mode', 'toggle'), await mode('status')]).toEqual([
    'chips\n',
    'circles\n',
    'circles\n',
  ]);
  expect(await world.ctl('display', 'mode', 'squares')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('use chips, circles or toggle'),
  });
  expect(readFileSync(world.path('.local/state/switchboard/display-mode'), 'utf8')).toBe('circles\n');
  expect((await world.ctl('display', 'sideways')).code).toBe(2);
  expect((await world.ctl('display', 'serve', '--width-px', 'wide')).code).toBe(2);
});

test('circles appear only once the bottom bar has gone, and every top bar is signalled', async ({ rig, world }) => {
  await rig.agent();
  await rig.serve();
  const bottom = await rig.bar();
  world.write('linger', '');
  await world.ctl('display', 'mode', 'circles');
  await rig.untilClass('circle-0.json', 'working');
  expect(isRunning(bottom)).toBe(false);
  for (const top of [await rig.desktopBar(), await rig.desktopBar()]) {
    rig.reportReady(top, `circles-waybar.${top}.ready`);
    await rig.until(() => rig.signals(top).includes(34 + shippedConfig('circles.jsonc')['custom/circle-9'].signal));
  }
  await world.ctl('display', 'mode', 'chips');
  await rig.bar(4);
  expect(rig.json('circle-0.json').class).toEqual(['empty']);
});

test('display watch prints each frame, and does not believe a dead broker', async ({ rig, world }) => {
  const claude = await rig.agent();
  const frames = jsonLines(world.spawn('switchboard-ctl', ['display', 'watch']));
  const absent = { version: 1, mode: 'chips', connected: false, visible: false, sessions: [] };
  expect(await rig.until(() => frames()[0])).toMatchObject(absent);
  const broker = await rig.serve();
  const frame = await rig.until(() => frames().find(({ connected }) => connected));
  const { hostname, started_at } = frame.sessions[0];
  expect(frame).toMatchObject({ visible: true, publisher_started: expect.any(Number) });
  expect(frame.sessions).toMatchObject([
    {
      key: `host:${hostname}:pid:${claude.pid}:started:${started_at}`,
      index: 0,
      label: 'project',
      classes: ['working', 'unnavigable'],
      tooltip: `project\nworking · ${hostname}\n${claude.cwd}`,
    },
  ]);
  await broker.stop('SIGKILL');
  await rig.until(() => !frames().at(-1).connected);
  expect(frames().at(-1)).toMatchObject(absent);
});

test('switchboard-waybar streams one module or one chip, and outlives the daemon', async ({ rig, world, daemon }) => {
  await rig.agent('a-long-project-name');
  const single = jsonLines(world.spawn('switchboard-waybar'));
  const chip = jsonLines(world.spawn('switchboard-waybar', ['--slot', '0', '--width-px', '100']));
  expect(await rig.until(() => single()[0])).toMatchObject({ class: ['multi'], alt: '1' });
  expect((await rig.until(() => chip()[0])).text).toBe('● a-long…');
  await daemon.stop();
  await rig.until(() => single().at(-1).text === '✕' && chip().at(-1).text === '');
  await world.startDaemon(NO_BACKSTOP);
  await rig.until(() => single().at(-1).alt === '1');
  expect((await world.run('switchboard-waybar', ['--slot', '10'])).code).toBe(2);
});

test.for([
  ['claude.jsonc', 'claude', 'slot', 'chips'],
  ['circles.jsonc', 'circle', 'circle', 'circles'],
])('W8: a click in %s names the session that was drawn', async ([file, module, prefix, mode], { rig, world }) => {
  const agents = [];
  while (agents.length < 11) agents.push(await rig.agent(`$(touch ran) "selector":"${agents.length}"`));
  await world.ctl('display', 'mode', mode);
  await rig.serve();
  const run = async (slot, key) => {
    const command = shippedConfig(file)[`custom/${module}-${slot}`][key];
    const env = { PATH: `${world.folder('echo')}:${world.env.PATH}` };
    return (await world.run('sh', ['-c', command], { env })).stdout;
  };
  world.write('echo/switchboard-ctl', '#!/bin/sh\necho "$@"\n', 0o755);
  expect(await run(1, 'on-click')).toBe('');
  // Slot 0's command would name this test as its Waybar, which catches no such signal and so is sent none.
  for (let slot = 0; slot < 10; slot++) expect(JSON.parse(await run(slot, 'exec')).text).not.toBe('');

  agents[0].kill();
  await rig.until(() => rig.json(`${prefix}-0.json`).selector.includes(`:pid:${agents[1].pid}:`));
  for (let slot = 0; slot < 9; slot++) {
    expect(await run(slot, 'on-click')).toMatch(
      new RegExp(`^focus host:[^:]+:pid:${agents[slot].pid}:started:\\S+\n$`),
    );
  }
  expect(await run(9, 'on-click')).toBe('display pick\n');
});
