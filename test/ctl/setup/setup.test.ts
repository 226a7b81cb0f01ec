import { chmodSync, existsSync, linkSync, lstatSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { StandInClaude } from '../../support/stand-in-claude.ts';
import { count, live, test } from '../../support/test.ts';

const SETTINGS = '.claude/settings.json';
const FOREIGN = `{
    "model": "opus",
    "hooks": {
        "SessionStart": [{ "matcher": "compact", "hooks": [{ "type": "command", "command": "cat notes.md" }] }]
    }
}
`;

const read = (world, relative = SETTINGS) => readFileSync(world.path(relative), 'utf8');

/** With a PATH that holds only what the test installed. */
function ctl(world, ...args) {
  world.link('.local/bin/node', process.execPath);
  return world.run('switchboard-ctl', args, { env: { PATH: world.bin } });
}

test('F11: foreign entries survive, ours appear once, and removal restores the original', async ({ world }) => {
  world.write(SETTINGS, FOREIGN, 0o640);
  expect(await ctl(world, 'setup', '--yes')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('+ Stop: switchboard-ctl hook Stop'),
  });
  const installed = read(world);
  expect((await ctl(world, 'setup', '--yes')).stdout).toContain('already set up');
  expect(read(world)).toBe(installed);
  expect(count(installed, 'switchboard-ctl hook SessionStart')).toBe(1);
  expect(JSON.parse(installed)).toMatchObject({ model: 'opus', hooks: { SessionStart: [{ matcher: 'compact' }, {}] } });
  expect(statSync(world.path(SETTINGS)).mode & 0o777).toBe(0o640);
  expect((await ctl(world, 'setup', '--remove', '--yes')).code).toBe(0);
  expect(read(world)).toBe(FOREIGN);
});

test.for([[undefined], [''], ['{}\n'], ['{"hooks":{"Stop":[]}}']])(
  'settings that were %j are so again after removal',
  async ([original], { world }) => {
    if (original !== undefined) world.write(SETTINGS, original);
    await ctl(world, 'setup', '--yes');
    expect(JSON.parse(read(world)).hooks.Stop).toHaveLength(1);
    await ctl(world, 'setup', '--remove', '--yes');
    expect(existsSync(world.path(SETTINGS)) ? read(world) : undefined).toBe(original);
  },
);

test.for([
  ['{\n"model": "opus",\n}', 'not valid JSON (PropertyNameExpected on line 3)'],
  ['[]', 'not a JSON object'],
  ['{"hooks":[]}', '"hooks" is not an object'],
  [Buffer.from('{"a":"\xe9"}', 'latin1'), 'not UTF-8'],
])('F11: %j is left untouched, with the snippet to add by hand', async ([content, reason], { world }) => {
  writeFileSync(world.path(SETTINGS), content);
  const { code, stdout } = await ctl(world, 'setup', '--yes');
  expect([code, readFileSync(world.path(SETTINGS))]).toEqual([1, Buffer.from(content)]);
  expect(stdout).toContain(reason);
  expect(JSON.parse(stdout.slice(stdout.indexOf('{\n'), stdout.lastIndexOf('}') + 1)).hooks.Stop).toHaveLength(1);
});

test('a link into a dotfiles repository stays a link, and so does a hard link', async ({ world }) => {
  const target = world.write('dotfiles/claude.json', FOREIGN);
  world.link(SETTINGS, target);
  await ctl(world, 'setup', '--yes');
  expect(lstatSync(world.path(SETTINGS)).isSymbolicLink()).toBe(true);
  expect(read(world, 'dotfiles/claude.json')).toContain('switchboard-ctl');
  linkSync(target, world.path('dotfiles/twin.json'));
  await ctl(world, 'setup', '--remove', '--yes');
  expect(read(world, 'dotfiles/twin.json')).toBe(FOREIGN);
});

test('a read-only file, as Nix makes them, is left untouched', async ({ world }) => {
  const target = world.write('store/settings.json', FOREIGN);
  chmodSync(target, 0o444);
  world.link(SETTINGS, target);
  expect(await ctl(world, 'setup', '--yes')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`${target}, which is read-only`),
  });
  expect(read(world)).toBe(FOREIGN);
});

test('nothing is written without a yes', async ({ world }) => {
  expect(await ctl(world, 'setup', '--dry-run', '--yes')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('+ Stop'),
  });
  expect(await ctl(world, 'setup')).toMatchObject({ code: 1, stderr: expect.stringContaining('pass --yes') });
  const terminal = world.terminal({ env: { PATH: `${world.bin}:/bin` } });
  await terminal.enter('switchboard-ctl setup', /\[y\/N\]/);
  await terminal.enter('', /Nothing was changed/);
  expect(existsSync(world.path(SETTINGS))).toBe(false);
  await terminal.enter('switchboard-ctl setup', /\[y\/N\]/);
  await terminal.enter('y', /Claude Code: done/);
  expect(read(world)).toContain('switchboard-ctl hook Stop');
});

live('off the PATH, the hooks name it by a path that runs', async ({ world }) => {
  world.link('.local/bin/node', process.execPath);
  const moved = world.link(
    'elsewhere/switchboard-ctl',
    (await world.run('readlink', [world.path('.local/bin/switchboard-ctl')])).stdout.trim(),
  );
  rmSync(world.path('.local/bin/switchboard-ctl'));
  await world.run(moved, ['setup', '--yes'], { env: { PATH: world.bin, CLAUDE_CONFIG_DIR: world.folder('.pro') } });
  const claude = await StandInClaude.launch(world);
  await claude.terminal.run(
    `${JSON.parse(read(world, '.pro/settings.json')).hooks.UserPromptSubmit[0].hooks[0].command} </dev/null`,
  );
  expect(await world.row(claude.pid, { status: 'working' })).toMatchObject({ agent: 'claude' });
});

test('doctor names what is wrong and the command that mends it', async ({ world }) => {
  const findings = async () => JSON.parse((await ctl(world, 'doctor', '--json')).stdout);
  expect(await ctl(world, 'doctor')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^fault +Daemon +not running.*\n +run: switchboard &/),
  });
  await world.startDaemon();
  const { pid } = await StandInClaude.launch(world);
  await world.row(pid);
  expect((await findings()).filter(({ subject }) => subject === 'Claude Code').map(({ fix }) => fix)).toEqual([
    'switchboard-ctl setup',
    undefined,
    `switchboard-ctl explain --pid ${pid}`,
  ]);
  await ctl(world, 'setup', '--yes');
  expect(await findings()).toContainEqual({
    subject: 'Claude Code',
    state: 'ok',
    message: `hooks installed in ${world.path(SETTINGS)}`,
  });
  expect((await ctl(world, 'doctor')).code).toBe(0);
  world.write(SETTINGS, read(world).replaceAll('"switchboard-ctl', '"/gone/switchboard-ctl'));
  expect((await ctl(world, 'doctor')).code).toBe(1);
});

live('doctor names a fault in config.json by its line', async ({ world }) => {
  world.write('.config/switchboard/config.json', '{\n  "agnets": {}\n}');
  expect(await ctl(world, 'doctor')).toMatchObject({
    code: 1,
    stderr: '',
    stdout: expect.stringMatching(/fault +Config +.*line 2: agnets/),
  });
});

const TUI = '.config/opencode/tui.jsonc';

test.for([
  [undefined],
  [''],
  ['{ "plugin": [] }'],
  ['{\n  // Mine\n  "theme": "nord",\n}\n'],
  ['{\n  "plugin": [\n    ["other", { "a": 1 }], // Mine\n  ],\n}\n'],
])("OpenCode's screen plugin is listed once in %j, and removal restores that", async ([original], { world }) => {
  world.folder('.config/opencode/plugins');
  if (original !== undefined) world.write(TUI, original);
  expect(count((await ctl(world, 'setup', '--yes')).stdout, 'OpenCode: done')).toBe(1);
  const installed = read(world, TUI);
  expect(count(installed, '"./switchboard-tui.js"')).toBe(1);
  expect(read(world, '.config/opencode/switchboard-tui.js')).toContain('from "solid-js"');
  await ctl(world, 'setup', '--yes');
  expect(read(world, TUI)).toBe(installed);
  expect((await ctl(world, 'setup', '--remove', '--yes')).code).toBe(0);
  expect(existsSync(world.path(TUI)) ? read(world, TUI) : undefined).toBe(original);
  expect(existsSync(world.path('.config/opencode/switchboard-tui.js'))).toBe(false);
});

test('an entry that a formatter has given a trailing comma goes with it', async ({ world }) => {
  world.write(TUI, '{"plugin":["./switchboard-tui.js",],}');
  await ctl(world, 'setup', '--remove', '--yes');
  expect(read(world, TUI)).toBe('{}');
});

test('a plugin list that is no list is left untouched, and doctor says so', async ({ world }) => {
  world.folder('.config/opencode/plugins');
  world.write(TUI, '{"plugin":1}');
  expect(await ctl(world, 'setup', '--yes')).toMatchObject({ code: 1, stdout: expect.stringContaining('by hand') });
  expect(read(world, TUI)).toBe('{"plugin":1}');
  expect((await ctl(world, 'doctor')).stdout).toMatch(/fault +OpenCode .*"plugin" is not an array/);
});
