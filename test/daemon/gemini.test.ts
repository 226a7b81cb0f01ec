import { appendFileSync } from 'node:fs';
import { basename } from 'node:path';
import { expect } from 'vitest';
import { readRecording } from '../support/replay.ts';
import { quote } from '../support/terminal.ts';
import { test as base, history, NO_BACKSTOP, statusHistory } from '../support/test.ts';
import { until } from '../support/wait.ts';

const CHATS = '.gemini/tmp/project/chats';

const test = base.extend({
  installed: [({ world }, use) => use(world.installStandIn('.local/bin/gemini')), { auto: true }],
});

/** A stand-in for each of Gemini CLI's two processes. Lines typed afterwards run under the second. */
async function launch(world) {
  const cwd = world.folder('project');
  world.write('.gemini/projects.json', JSON.stringify({ projects: { [cwd]: 'project' } }));
  const terminal = world.terminal({ cwd });
  const pid = await terminal.launch('gemini');
  await terminal.launch('GEMINI_CLI_NO_RELAUNCH=true NODE_CHANNEL_FD=3 exec gemini');
  const hook = (payload) =>
    terminal.run(
      `switchboard-ctl gemini-hook ${payload.hook_event_name} <${world.write('hook', JSON.stringify(payload))}`,
    );
  return { pid, terminal, hook };
}

function log(world, file, ...lines) {
  const stamped = lines.map((line) => `${JSON.stringify({ timestamp: new Date().toISOString(), ...line })}\n`);
  appendFileSync(world.path(`${CHATS}/${file}`), stamped.join(''));
}

const PROMPT = { type: 'user', content: [{ text: 'hello' }] };
const REPLY = { type: 'gemini', content: 'Done.', model: 'gemini-x' };

test('the recording matches its screen, on one row, and green comes at the approval', async ({ world }) => {
  await world.startDaemon(NO_BACKSTOP);
  const rows = await history(world, (sessions) => sessions.map(({ pid }) => pid));
  const { pid, terminal, hook } = await launch(world);
  await world.row(pid);
  const statuses = await statusHistory(world, pid);
  const expected = { startup_prompt: 'unknown', waiting_permission: 'permission', idle: 'idle' };
  let command = '';

  for (const line of readRecording('gemini/permission-approved.jsonl')) {
    const { source, data } = JSON.parse(JSON.stringify(line), (key, value) => {
      if (key === 'transcript_path') return world.path(`${CHATS}/${basename(value)}`);
      return key === 'timestamp' ? new Date().toISOString() : value;
    });
    command = data.details?.command ?? command;
    if (source === 'hook') await hook(data);
    if (source === 'transcript') log(world, data.file, data.line);
    if (data.status) await world.row(pid, { status: expected[data.status] });
    if (data.action === 'key: Enter' && command) {
      // The approved command, wrapped in lines as Gemini CLI does it, and a spinner until it is told to end.
      const spin = `until [ -e done ]; do printf .; sleep 0.02; done`;
      terminal.type(`exec sh -c '${spin}' "$(printf '(\\n%s\\n)' ${quote(command)})"\n`);
      await world.row(pid, { status: 'working' });
      world.write('project/done', '');
    }
  }
  expect(await statuses()).toEqual(['unknown', 'idle', 'working', 'permission', 'working', 'idle']);
  expect(await rows()).toEqual([[], [pid]]);
  expect(world.rowOf(pid)).toMatchObject({ model: 'gemini-2.5-flash', context: { used_tokens: 1000 } });
});

test('with no hooks, a second session file takes the status away', async ({ world }) => {
  await world.startDaemon(NO_BACKSTOP);
  const { pid } = await launch(world);
  await world.row(pid);
  log(world, 'session-a.jsonl', { sessionId: 'a' }, PROMPT);
  await world.row(pid, { status: 'working' });
  log(world, 'session-a.jsonl', REPLY);
  expect((await world.row(pid, { status: 'idle' })).gemini.session_id).toBe('a');
  log(world, 'session-b.jsonl', { sessionId: 'b' }, PROMPT);
  await world.row(pid, { status: 'unknown' });
});

test('two in one folder are told apart by hooks alone', async ({ world }) => {
  const [first, second] = [await launch(world), await launch(world)];
  log(world, 'session-a.jsonl', { sessionId: 'a' }, PROMPT);
  await world.startDaemon(NO_BACKSTOP);
  await second.hook({ hook_event_name: 'Notification', session_id: 'b' });
  await world.row(second.pid, { status: 'permission' });
  expect(world.rowOf(first.pid)).toMatchObject({ status: 'unknown' });
  expect(world.rowOf(first.pid).gemini).toBeUndefined();
});

test('a red that was declined while the daemon was down is gone after the restart', async ({ world, daemon }) => {
  const { pid, hook } = await launch(world);
  const place = { session_id: 'a', transcript_path: world.path(`${CHATS}/session-a.jsonl`) };
  await hook({ hook_event_name: 'BeforeAgent', ...place });
  log(world, 'session-a.jsonl', { sessionId: 'a' }, PROMPT);
  await hook({ hook_event_name: 'Notification', ...place });
  await world.row(pid, { status: 'permission' });
  await daemon.stop();
  log(world, 'session-a.jsonl', { type: 'info', content: 'Request cancelled.' });
  await world.startDaemon(NO_BACKSTOP);
  expect((await until(() => world.rowOf(pid))).status).toBe('idle');
});
