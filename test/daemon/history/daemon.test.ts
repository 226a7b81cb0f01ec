import { appendFileSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { expect } from 'vitest';
import { addDays, dayOf, listDays } from '../../../src/history/log/days.ts';
import { reply } from '../../history/usage/lines.ts';
import { SocketClient } from '../../support/socket-client.ts';
import { entries, StandInClaude } from '../../support/stand-in-claude.ts';
import { count, live, NO_BACKSTOP, test } from '../../support/test.ts';
import { sleep, until } from '../../support/wait.ts';
import { awaitLine, FOLDER, logged, SETTINGS } from './rig.ts';

const FULL = '{"enabled":true,"detail":"full"}';

live('history is off until enabled, and both switches act on a running daemon', async ({ world }) => {
  const claude = await StandInClaude.launch(world);
  claude.prompted();
  await world.row(claude.pid, { status: 'working' });
  expect(await world.ctl('activity', 'idle')).toEqual({ code: 0, stdout: '', stderr: '' });
  expect(existsSync(`${world.home}/${FOLDER}`)).toBe(false);

  expect((await world.ctl('history', 'enable')).stdout).toContain(`recording to ${world.home}/${FOLDER}`);
  await awaitLine(world, { type: 'transition', to: 'working', session_id: claude.sessionId, project: 'project' });
  await world.ctl('activity', 'active');
  await awaitLine(world, { type: 'activity', to: 'active' });
  const [{ path }] = listDays(`${world.home}/${FOLDER}`);
  const modes = [path, `${world.home}/${FOLDER}`, `${world.home}/${SETTINGS}`].map(
    (file) => statSync(file).mode & 0o777,
  );
  expect(modes).toEqual([0o600, 0o700, 0o600]);

  await world.ctl('history', 'disable');
  const lines = logged(world);
  expect(lines.at(-1)).toMatchObject({ type: 'session_end', rule: 'history_disabled' });
  claude.record({ status: 'idle' });
  await world.row(claude.pid, { status: 'idle' });
  await world.ctl('activity', 'idle');
  expect(logged(world)).toEqual(lines);
});

test('the daemon follows edits of a linked history.json, and names a fault in it', async ({ world }) => {
  world.link(SETTINGS, world.write('dotfiles/history.json', '{"enabled": yes}'));
  const daemon = await world.startDaemon([...NO_BACKSTOP, '-history-dir', 'elsewhere']);
  expect(daemon.log()).toMatch(/history.json cannot be understood, so history is off: .*line 1/);
  const { pid } = await StandInClaude.launch(world);
  world.write('dotfiles/history.json', FULL);
  await awaitLine(world, { type: 'session_start', pid }, 'elsewhere');
  rmSync(world.path(SETTINGS));
  await awaitLine(world, { type: 'session_end', pid }, 'elsewhere');
});

test.for(['minimal', 'full'])('%s detail holds no prompt, reply or tool input', async (detail, { world }) => {
  world.write(SETTINGS, JSON.stringify({ enabled: true, detail }));
  await world.startDaemon(NO_BACKSTOP);
  const claude = await StandInClaude.launch(world);
  claude.log(entries.user('SECRET prompt'));
  await claude.hook('UserPromptSubmit', { prompt: 'SECRET prompt' });
  await claude.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'SECRET input' } });
  const wait = await awaitLine(world, { to: 'permission' });
  await claude.hook('Stop', { last_assistant_message: 'SECRET reply' });
  await awaitLine(world, { from: 'permission' });
  expect([wait.cwd, wait.pending]).toEqual(detail === 'full' ? [claude.cwd, 'Bash'] : [undefined, undefined]);
  expect(JSON.stringify(logged(world))).not.toContain('SECRET');
});

test.for(['SIGTERM', 'SIGKILL'])(
  'L1, L2, L11: over a %s and a torn line, each start, spawn and end is logged once',
  async (signal, { world }) => {
    world.write(SETTINGS, FULL);
    const daemon = await world.startDaemon(NO_BACKSTOP);
    const [early, late] = await Promise.all([1, 2].map(() => StandInClaude.launch(world)));
    for (const claude of [early, late]) {
      await claude.hook('UserPromptSubmit');
      await claude.hook('SubagentStart', { agent_id: `kid${claude.pid}`, agent_type: 'Explore' });
      await awaitLine(world, { type: 'subagent_spawn', pid: claude.pid });
    }
    await until(() => world.rowOf(late.pid)?.claude?.in_flight_subagents);
    await daemon.stop(signal);
    early.kill();
    await until(() => !existsSync(`/proc/${early.pid}`));
    appendFileSync(listDays(`${world.home}/${FOLDER}`).at(-1).path, '{"ts":"2026-');

    const next = await world.startDaemon(NO_BACKSTOP);
    await awaitLine(world, { type: 'session_end', pid: early.pid });
    late.kill();
    await awaitLine(world, { type: 'session_end', pid: late.pid });
    await next.stop();
    await (await world.startDaemon(NO_BACKSTOP)).stop();
    for (const type of ['session_start', 'transition', 'subagent_spawn', 'subagent_stop', 'session_end']) {
      expect([
        type,
        logged(world, type)
          .map(({ pid }) => pid)
          .sort(),
      ]).toEqual([type, [early.pid, late.pid].sort()]);
    }
  },
);

test('L10: /clear ends the lane, starts another and logs the label again', async ({ world }) => {
  world.write(SETTINGS, FULL);
  await world.startDaemon(NO_BACKSTOP);
  const claude = await StandInClaude.launch(world);
  const first = claude.sessionId;
  claude.record({ status: 'idle', name: 'fix-auth' });
  await awaitLine(world, { type: 'session_label', session_id: first });
  claude.sessionId = 'second';
  claude.record({ status: 'idle' });
  await awaitLine(world, { type: 'session_label', session_id: 'second', label: 'fix-auth' });
  const { lanes } = JSON.parse((await world.ctl('timeline', '--json', '--since', 'yesterday')).stdout);
  expect(lanes).toMatchObject([
    { session_id: first, name: 'fix-auth', project_full: 'Project', end: lanes[1].start },
    { session_id: 'second', name: 'fix-auth' },
  ]);
});

test('retention takes old day files and nothing else', async ({ world }) => {
  world.write(SETTINGS, '{"enabled":true,"retain_days":5}');
  const [old, recent] = [-9, -2].map((days) => `${addDays(dayOf(Date.now()), days)}.jsonl`);
  const kept = [recent, 'notes.txt', '2020-01-01.jsonl.bak', '2020-13-45.jsonl'];
  for (const name of [old, ...kept]) world.write(`${FOLDER}/${name}`, 'x');
  const inner = world.write(`${FOLDER}/2020-01-02.jsonl/inner`, 'x');
  await world.startDaemon(NO_BACKSTOP);
  expect(readdirSync(world.folder(FOLDER)).sort()).toEqual([...kept, '2020-01-02.jsonl'].sort());
  expect(readFileSync(inner, 'utf8')).toBe('x');
});

test('a folder that cannot be made is reported once, and its lines arrive when it can', async ({ world }) => {
  world.write(SETTINGS, FULL);
  const blocker = world.write(FOLDER, '');
  const daemon = await world.startDaemon(NO_BACKSTOP);
  const claude = await StandInClaude.launch(world);
  await until(() => daemon.log().includes('cannot write'));
  rmSync(blocker);
  await awaitLine(world, { type: 'session_start', pid: claude.pid });
  expect(count(daemon.log(), 'cannot write')).toBe(1);
});

live('activity takes only idle and active', async ({ world }) => {
  const client = await SocketClient.connect(world.socketPath);
  expect(await client.ask({ cmd: 'activity', activity: 'idle' })).toEqual({ ok: true });
  expect((await client.ask({ cmd: 'activity', activity: 'away' })).error).toContain('idle');
  expect(await world.ctl('activity', 'away')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('idle or active'),
  });
});

live('requests made while history was off are not logged once it is on', async ({ world }) => {
  const claude = await StandInClaude.launch(world);
  const request = (id) =>
    claude.log({ type: 'assistant', message: { id, model: id, usage: { output_tokens: 5 }, stop_reason: 'end_turn' } });
  request('private');
  // A file's time can trail the clock by a tick of the kernel.
  await sleep(30);
  await world.ctl('history', 'enable');
  request('recorded');
  await claude.hook('Stop');
  await awaitLine(world, { type: 'usage_sample', model: 'recorded' });
  expect(logged(world, 'usage_sample')).toHaveLength(1);
});

const freshReply = (id: string) => reply(id, 1, { timestamp: new Date().toISOString() });

test('requests made while history.json was moved away are not logged once it is back', async ({ world }) => {
  const path = world.write(SETTINGS, FULL);
  const daemon = await world.startDaemon(NO_BACKSTOP);
  const claude = await StandInClaude.launch(world);
  claude.record({ status: 'idle' });
  await awaitLine(world, { session_id: claude.sessionId });
  await daemon.stop();

  renameSync(path, `${path}.off`);
  const unlogged = freshReply('private');
  claude.log(unlogged);
  // File times come from a coarse clock, so move it until its time is past the request's.
  await until(() => {
    renameSync(`${path}.off`, path);
    if (statSync(path).ctimeMs >= Date.parse(unlogged.timestamp) + 1) return true;
    renameSync(path, `${path}.off`);
    return false;
  });
  await world.startDaemon(NO_BACKSTOP);
  claude.log(freshReply('public'));
  claude.prompted();
  await awaitLine(world, { usage_event_id: 'public' });
  expect(logged(world, 'usage_sample').map((line) => line.usage_event_id)).toEqual(['public']);
});
