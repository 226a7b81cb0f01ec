import { appendFileSync } from 'node:fs';
import { expect } from 'vitest';
import { lines, newThreadId, rolloutPath, rolloutText } from '../support/codex-lines.ts';
import { rowNow, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

function install(world) {
  world.link('.local/bin/codex', world.installStandIn('vendor/bin/codex'));
}

function hookLine(world, event, payload) {
  return `switchboard-ctl codex-hook ${event} <${world.write(`hooks/${newThreadId()}`, JSON.stringify(payload))}`;
}

/** A TUI that holds its own thread, in the middle of a turn. */
async function embedded(world, home = '.codex') {
  const id = newThreadId();
  const lock = world.write(`${home}/thread-writer-locks/${id}.lock`, '');
  const path = world.write(rolloutPath(id).replace('.codex', home), rolloutText(lines.meta(id)));
  const terminal = world.terminal({ cwd: world.folder('project') });
  const pid = await terminal.launch(`CODEX_HOME=${world.folder(home)} codex --no-daemon 5<${lock}`);
  await world.row(pid, { status: 'idle' });
  const log = (...entries) => appendFileSync(path, rolloutText(...entries));
  log(lines.started(), lines.context());
  return { id, pid, terminal, log };
}

test('F1, L9: Nix names, a release binary and the npm wrapper give one row each, and helpers none', async ({
  world,
}) => {
  install(world);
  const wrapper = world.write(
    'node_modules/@openai/codex/bin/codex.js',
    "require('child_process').spawnSync('codex', process.argv.slice(2), { stdio: 'inherit' })",
  );
  const sessions = [
    `bash -c 'exec -a /etc/profiles/per-user/user/bin/codex ${world.installStandIn('nix/.codex-wrapped')}'`,
    world.installStandIn('nix/codex-raw'),
    world.installStandIn('release/codex-x86_64-unknown-linux-musl'),
    `node ${wrapper} resume ${newThreadId()}`,
  ];
  const others = ['codex exec hi', 'codex app-server', `${world.installStandIn('tools/vim')} codex`];
  const pids = await Promise.all([...sessions, ...others].map((line) => world.terminal().launch(line)));
  await world.startDaemon();
  const expected = pids.slice(0, sessions.length).sort();
  await until(() => world.pids().length >= expected.length);
  expect(world.pids().sort()).toEqual(expected);
});

test("each TUI is read from its own CODEX_HOME, and is green once the approved command's process runs", async ({
  world,
}) => {
  install(world);
  await world.startDaemon();
  const [usual, work] = [await embedded(world), await embedded(world, '.codex-work')];
  work.log(lines.escalated('c1'));
  await world.row(work.pid, { status: 'permission' });
  await world.row(usual.pid, { status: 'working' });
  work.terminal.type("CODEX_THREAD_ID=t CODEX_TOOL_CALL_ID=c1 exec sh -c 'while echo; do sleep 0.1; done'\n");
  expect((await world.row(work.pid, { status: 'working' })).codex.session_id).toBe(work.id);
});

test('F9: a nested `codex exec` neither takes the row nor gets one', async ({ world }) => {
  install(world);
  await world.startDaemon();
  const { id, pid, terminal } = await embedded(world);
  await world.row(pid, { status: 'working' });
  await terminal.launch('codex exec --ephemeral');
  const payload = { session_id: newThreadId(), cwd: world.folder('project'), source: 'startup' };
  for (const event of ['SessionStart', 'Stop']) await terminal.run(hookLine(world, event, payload));
  expect(await rowNow(world, pid)).toMatchObject({ status: 'working', codex: { session_id: id } });
  expect(world.pids()).toEqual([pid]);
});

test("F10: a hook from the shared server goes to the TUI in its folder, not to the server's parent", async ({
  world,
}) => {
  install(world);
  await world.startDaemon();
  const [first, second] = ['one', 'two'].map((name) => world.terminal({ cwd: world.folder(name) }));
  const [parent, other] = [await first.launch('codex'), await second.launch('codex')];
  await first.launch('codex app-server --listen unix:// --managed-daemon');
  await Promise.all([world.row(parent), world.row(other)]);
  await first.run(hookLine(world, 'UserPromptSubmit', { session_id: newThreadId(), cwd: world.folder('two') }));
  await world.row(other, { status: 'working' });
  expect(world.rowOf(parent).status).toBe('unknown');
});

test('L6: after a restart the answered prompt is gone, and the others are red with their kinds', async ({ world }) => {
  install(world);
  const daemon = await world.startDaemon();
  const [answered, approval, question] = [await embedded(world), await embedded(world), await embedded(world)];
  answered.log(lines.escalated('c1'));
  approval.log(lines.escalated('c2'));
  question.log(lines.call('c3', 'request_user_input'));
  const before = await Promise.all(
    [answered, approval, question].map(({ pid }) => world.row(pid, { status: 'permission' })),
  );
  await daemon.stop();
  answered.log(lines.output('c1'));
  await world.startDaemon();
  expect(world.rowOf(answered.pid).status).toBe('working');
  for (const { pid, status_since, waiting_for } of before.slice(1))
    expect(world.rowOf(pid)).toMatchObject({ status: 'permission', status_since, waiting_for });
  expect(before.map(({ waiting_for }) => waiting_for.kind)).toEqual(['approval', 'approval', 'user_input']);
});
