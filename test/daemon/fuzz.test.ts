/** Damaged input to a running daemon. Whatever it is sent, it stays up, and all that it writes can be read. */
import { execFileSync } from 'node:child_process';
import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import fc from 'fast-check';
import { expect } from 'vitest';
import { lines, newThreadId, rolloutPath, rolloutText } from '../support/codex-lines.ts';
import { cases, damagedBytes, damagedJson, HOME } from '../support/mutations.ts';
import { readRecording } from '../support/replay.ts';
import { SocketClient } from '../support/socket-client.ts';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { test as base } from '../support/test.ts';
import { ROOT } from '../support/tools.ts';

const schema = JSON.parse(readFileSync(join(ROOT, 'docs/state.schema.json'), 'utf8'));
const validate = new Ajv({ validateFormats: false }).compile(schema);
/** JavaScript's own complaints, which name no cause that a user could act on. */
const ENGINE_ERROR =
  /Cannot (read|convert|destructure)|is not (a function|iterable)|Invalid (time|array)|call stack|ERR_/;

const test = base.extend({
  daemon: async ({ world }, use) => {
    world.write('.config/switchboard/history.json', '{"enabled":true,"detail":"full"}');
    execFileSync('mkfifo', [world.path('pipe')]);
    world.link('loop', world.path('loop'));
    for (const agent of ['codex', 'gemini', 'opencode']) world.installStandIn(`.local/bin/${agent}`);
    const daemon = await world.startDaemon();
    await use(daemon);
    for (const line of ['claude-tui -once', 'switchboard-ctl timeline --json', 'switchboard-ctl usage']) {
      expect([line, await world.run('sh', ['-c', line])]).toMatchObject([line, { code: 0 }]);
    }
    expect(daemon.log()).not.toContain('internal error');
    expect(daemon.log()).not.toMatch(ENGINE_ERROR);
  },
});

function recorded(agent, source, pick = (data) => data) {
  return readdirSync(join(ROOT, 'test/fixtures', agent))
    .flatMap((file) => readRecording(`${agent}/${file}`))
    .flatMap((line) => (line.source === source && pick(line.data)) || []);
}

/** Dated now, and in this world's home. */
function localText(world, value) {
  const now = (key, field) =>
    key === 'timestamp' && /^2\d{3}-/.test(String(typeof field === 'string' && field))
      ? new Date().toISOString()
      : field;
  return JSON.stringify(value, now).replaceAll(HOME, world.home);
}

/** A connection whose requests come from a child of the agent in the terminal. */
async function connectThrough(world, terminal) {
  const path = world.path('bridge.sock');
  const script = `const net = require('net');
    net.createServer((s) => s.pipe(net.connect('${world.socketPath}')).pipe(s)).listen('${path}', () => console.log('<up>'))`;
  await terminal.enter(`node ${world.write('bridge.cjs', script)}`, /<up>/);
  return SocketClient.connect(path);
}

/** Plays hooks and writes in random order, and looks at the state after each few. */
async function play(world, { agent, pid, terminal }, inputs) {
  const client = await connectThrough(world, terminal);
  const steps = Object.values(inputs).map(({ samples, write }) =>
    damagedJson(samples).map((value) => ({ value, write })),
  );
  for (const batch of cases(fc.array(fc.oneof(...steps), { minLength: 8, maxLength: 8 }), 100)) {
    const requests = batch.flatMap(({ value, write }) => {
      const text = localText(world, value);
      if (write) return void write(text) ?? [];
      const event = typeof value?.hook_event_name === 'string' ? value.hook_event_name : 'report';
      return { cmd: 'agent-hook', agent, event, payload: JSON.parse(text) };
    });
    const all = [...requests, { cmd: 'prompts' }, { cmd: 'explain', pid }, { cmd: 'list' }];
    for (const request of all) client.send(request);
    const replies = [];
    while (replies.length < all.length) replies.push(await client.next());
    const input = JSON.stringify(batch).slice(0, 5000);
    expect(
      replies.filter(({ error }) => error && !error.startsWith('no session has pid')),
      input,
    ).toEqual([]);
    expect([validate(replies.at(-1).snapshot), validate.errors], input).toEqual([true, null]);
  }
}

const appendingTo = (path) => (text) => appendFileSync(path, `${text}\n`);

test("Claude Code's hooks, session file and transcript", async ({ world, daemon: _ }) => {
  const claude = await StandInClaude.launch(world);
  claude.sessionId = 'c1';
  claude.record({ status: 'idle' });
  claude.log({});
  await world.row(claude.pid, { status: 'idle' });
  const identity = JSON.parse(readFileSync(claude.recordPath, 'utf8'));
  await play(
    world,
    { ...claude, agent: 'claude' },
    {
      hooks: { samples: recorded('claude', 'hook', (data) => ({ ...data, transcript_path: claude.transcript })) },
      record: {
        samples: recorded(
          'claude',
          'session_file',
          (data) => data && { ...identity, ...data, procStart: identity.procStart },
        ),
        write: (text) => claude.writeRaw(text),
      },
      transcript: {
        samples: recorded('claude', 'transcript', ({ line }) => line),
        write: appendingTo(claude.transcript),
      },
    },
  );
});

test("Codex's hooks and rollout", async ({ world, daemon: _ }) => {
  const id = newThreadId();
  const lock = world.write(`.codex/thread-writer-locks/${id}.lock`, '');
  const path = world.write(rolloutPath(id), rolloutText(lines.meta(id)));
  const terminal = world.terminal({ cwd: world.folder('project') });
  const pid = await terminal.launch(`codex --no-daemon 5<${lock}`);
  await world.row(pid, { status: 'idle' });
  await play(
    world,
    { agent: 'codex', pid, terminal },
    {
      hooks: { samples: recorded('codex', 'hook', (data) => ({ ...data, session_id: id, transcript_path: path })) },
      rollout: { samples: recorded('codex', 'rollout', ({ line }) => line), write: appendingTo(path) },
    },
  );
});

test("Gemini CLI's hooks and transcript", async ({ world, daemon: _ }) => {
  const path = world.write('.gemini/tmp/project/chats/session-1.jsonl', '');
  const terminal = world.terminal({ cwd: world.folder('project') });
  const pid = await terminal.launch('gemini');
  await world.row(pid);
  await play(
    world,
    { agent: 'gemini', pid, terminal },
    {
      hooks: { samples: recorded('gemini', 'hook', (data) => ({ ...data, transcript_path: path })) },
      transcript: { samples: recorded('gemini', 'transcript', ({ line }) => line), write: appendingTo(path) },
    },
  );
});

test('a token count that no model could have is left out', async ({ world, daemon: _ }) => {
  const path = world.write('.gemini/tmp/project/chats/session-1.jsonl', '');
  const terminal = world.terminal({ cwd: world.folder('project') });
  const pid = await terminal.launch('gemini');
  const reply = { type: 'gemini', timestamp: new Date(), content: 'Done.', model: 'gemini-2.5-pro' };
  appendingTo(path)(JSON.stringify({ ...reply, tokens: { input: 1e308 } }));
  const hook = world.write('hook', JSON.stringify({ session_id: 'a', transcript_path: path }));
  await terminal.run(`switchboard-ctl gemini-hook SessionStart <${hook}`);
  expect(await world.row(pid, { model: reply.model })).not.toHaveProperty('context');
});

test("a plugin's reports", async ({ world, daemon: _ }) => {
  const terminal = world.terminal();
  const pid = await terminal.launch('opencode');
  await world.row(pid);
  const since = Date.now();
  const content = { text: 'ls', answers: ['allow'], questions: [{ question: 'Which?', options: [{ label: 'This' }] }] };
  const waiting = { state: 'working', since, waits: [{ id: 'w', kind: 'approval', tool: 'bash', since, content }] };
  const samples = [waiting, { state: 'idle', since, waits: [] }].map((thread) => ({
    root: { ...thread, id: 'root', name: 'a name' },
    children: [{ ...thread, id: 'child', parentId: 'root' }],
    model: 'm',
    contextTokens: 1,
    contextWindow: 2,
    trouble: { kind: 'limit', at: since, resetsAt: since + 60_000 },
  }));
  await play(world, { agent: 'opencode', pid, terminal }, { reports: { samples } });
});

test('requests on the socket get an answer or a reason', async ({ world, daemon: _ }) => {
  const { pid } = await StandInClaude.launch(world);
  const { started_at } = await world.row(pid);
  const samples = [
    { cmd: 'agent-hook', agent: 'claude', event: 'Stop', payload: {} },
    { cmd: 'focus', selector: `pid:${pid}` },
    { cmd: 'focus-session', hostname: 'here', pid, started_at },
    { cmd: 'cycle', direction: 'next' },
    { cmd: 'explain', pid, hostname: 'here' },
    { cmd: 'trace', pid },
    { cmd: 'answer', id: 'a', answer: { kind: 'choose', choices: [['x']] } },
    { cmd: 'send', pid, started_at, text: 'hello' },
    { cmd: 'replies', pid, started_at, count: 1 },
    { cmd: 'activity', activity: 'idle' },
    ...['list --json', 'hook Stop', 'focus 1', `explain ${pid}`, `read ${pid} -n 1`, 'answer a deny'].map((line) => ({
      cmd: 'run',
      at: Date.now(),
      args: line.split(' '),
      stdin: '{}',
    })),
  ];
  const requests = fc.oneof(
    damagedJson(samples).map((value) => localText(world, value)),
    damagedBytes(samples.map((sample) => JSON.stringify(sample))),
  );
  for (const request of cases(requests, 600)) {
    const { socket } = await SocketClient.connect(world.socketPath);
    const reply = (await socket.end(Buffer.concat([Buffer.from(request), Buffer.from('\n')])).toArray()).join('');
    expect(reply, String(request)).toMatch(/^[-={]/);
    expect(reply, String(request)).not.toMatch(ENGINE_ERROR);
  }
});

base('a damaged state.json or activity log costs only what is damaged', async ({ world }) => {
  world.write('.config/switchboard/history.json', '{"enabled":true,"detail":"full"}');
  const claude = await StandInClaude.launch(world);
  const first = await world.startDaemon();
  await claude.hook('UserPromptSubmit');
  await claude.hook('SubagentStart', { agent_id: 'a', agent_type: 'Explore' });
  await claude.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'ls' } });
  await world.row(claude.pid, { status: 'permission' });
  await first.stop();
  const folder = world.folder('.local/state/switchboard/history');
  const day = join(
    folder,
    readdirSync(folder).findLast((name) => name.endsWith('.jsonl')),
  );
  const logged = readFileSync(day, 'utf8').trim().split('\n');
  const damagedLine = fc.oneof(
    damagedJson(logged.map((line) => JSON.parse(line))).map(JSON.stringify),
    damagedBytes(logged),
  );
  const rounds = fc.tuple(damagedJson([world.state()]), fc.array(damagedLine, { minLength: 100, maxLength: 100 }));
  for (const [state, damaged] of cases(rounds, 4)) {
    world.write('.cache/switchboard/state.json', localText(world, state));
    for (const line of damaged) appendFileSync(day, Buffer.concat([Buffer.from(line), Buffer.from('\n')]));
    const daemon = await world.startDaemon();
    await world.row(claude.pid);
    expect([validate(world.state()), validate.errors]).toEqual([true, null]);
    await daemon.stop();
    expect(daemon.log()).not.toContain('internal error');
    for (const args of [['timeline', '--json'], ['timeline'], ['history', 'tail']]) {
      expect([args, await world.ctl(...args)]).toMatchObject([args, { code: 0 }]);
    }
  }
});
