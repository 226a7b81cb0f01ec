import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { describe, expect, onTestFinished } from 'vitest';
import { readImage, readStat } from '../../src/seams/process/proc.ts';
import { ask, busyClaude, prompts } from '../support/held-prompt.ts';
import { EmulatedScreen } from '../support/screen.ts';
import { entries } from '../support/stand-in-claude.ts';
import { live, test } from '../support/test.ts';
import { sleep, until } from '../support/wait.ts';

const make = { tool_name: 'Bash', tool_input: { command: 'make SECRET\nrm -r \x1b[2Jbuild', description: 'Build' } };
const colours = {
  question: 'Which colours?',
  multiSelect: true,
  options: [{ label: 'Red' }, { label: 'Blue, dark' }, { label: 'Green' }],
};
const size = { question: 'Which size?', options: [{ label: 'Small' }, { label: 'Large' }] };

const hookProcesses = (world) =>
  world.processes().filter((pid) => readImage(readStat(pid) ?? { pid })?.argv.includes('--hold'));

describe('a held prompt', () => {
  test('is listed whole, is answered once, and leaves none of its content behind', async ({ world, daemon }) => {
    const claude = await busyClaude(world);
    const { listed, decision } = await ask(world, claude, make);
    const prompt = await listed();
    expect(prompt).toMatchObject({
      session: { pid: claude.pid, name: 'builder', agent: 'claude' },
      kind: 'approval',
      tool: 'Bash',
      text: `${make.tool_input.command}\ndescription: Build`,
      answers: ['allow', 'deny'],
    });
    expect((await world.ctl('prompts')).stdout).toContain('    │ make SECRET\n    │ rm -r �[2Jbuild\n');
    await sleep(400);

    const both = await Promise.all([1, 2].map(() => world.ctl('answer', prompt.id, 'allow')));
    expect(both.map(({ code }) => code).sort()).toEqual([0, 1]);
    expect(await decision()).toEqual({ behavior: 'allow' });
    expect(readFileSync(world.statePath, 'utf8') + daemon.log() + (await world.ctl('diagnose')).stdout).not.toContain(
      'SECRET',
    );
  });

  live('takes a denial with a message, and a grant that ends with the session', async ({ world }) => {
    const claude = await busyClaude(world);
    const rule = { type: 'addRules', behavior: 'allow', rules: [{ toolName: 'Bash', ruleContent: 'make:*' }] };
    const permission_suggestions = [
      { ...rule, destination: 'localSettings' },
      { type: 'setMode', mode: 'bypassPermissions' },
    ];
    const denied = await ask(world, claude, make);
    const { id } = await denied.listed();
    expect((await world.ctl('answer', id, 'allow-session')).stderr).toContain('takes allow, deny');
    await world.ctl('answer', id, 'deny', '--message', 'Use "ninja"');
    expect(await denied.decision()).toEqual({ behavior: 'deny', message: 'Use "ninja"' });

    const granted = await ask(world, claude, { ...make, permission_suggestions });
    const prompt = await granted.listed();
    expect(prompt.session_grant).toBe('Bash(make:*)');
    await world.ctl('answer', prompt.id, 'allow-session');
    expect(await granted.decision()).toEqual({
      behavior: 'allow',
      updatedPermissions: [{ ...rule, destination: 'session' }],
    });
  });

  live('that is a question takes only its own options', async ({ world }) => {
    const tool_input = { questions: [colours, size] };
    const { listed, decision } = await ask(world, await busyClaude(world), {
      tool_name: 'AskUserQuestion',
      tool_input,
    });
    const { id } = await listed();
    for (const [args, code, message] of [
      [['allow'], 1, 'takes choose, deny'],
      [['--choose', 'Red'], 1, 'has 2 question(s)'],
      [['--choose', 'Red', '--choose', 'Huge'], 1, 'question 2 takes one of: Small, Large'],
      [['maybe'], 2, 'answer takes one of'],
    ]) {
      expect(await world.ctl('answer', id, ...args)).toMatchObject({ code, stderr: expect.stringContaining(message) });
    }
    await world.ctl('answer', id, '--choose', 'red, 3', '--choose', '2');
    expect((await decision()).updatedInput).toEqual({
      ...tool_input,
      answers: { 'Which colours?': 'Red, Green', 'Which size?': 'Large' },
    });
  });

  live('is released when the terminal answers, and its id cannot answer the next one', async ({ world }) => {
    const claude = await busyClaude(world);
    const first = await ask(world, claude, make);
    const { id } = await first.listed();
    claude.record({ status: 'busy' });
    expect(await first.output()).toBe('');
    const second = await ask(world, claude, make);
    const next = await second.listed();
    expect(await world.ctl('answer', id, 'allow')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('no open prompt'),
    });
    expect(await prompts(world)).toEqual([next]);
  });

  live('is not answered by text pasted into the list', async ({ world }) => {
    const { listed, decision } = await ask(world, await busyClaude(world), make);
    await listed();
    const terminal = world.terminal();
    const screen = new EmulatedScreen(terminal);
    terminal.type('claude-tui\n');
    await screen.shows(/y allow/);
    expect(terminal.output.lastIndexOf('\x1b[?2004h')).toBeGreaterThan(terminal.output.indexOf('\x1b[?1049h'));
    terminal.type('\x1b[200~my text\x1b[201~');
    // A key that comes in one read with the paste is dropped with it.
    await until(() => terminal.type('/') ?? screen.text().includes('▏'));
    terminal.type('\x1b[200~x\x1b[201~');
    await screen.shows(/x▏/);
    await world.ctl('answer', (await prompts(world))[0].id, 'deny');
    expect(await decision()).toMatchObject({ behavior: 'deny' });
  });

  live('cannot be answered by an agent, its own or another', async ({ world }) => {
    const [claude, other] = [await busyClaude(world), await busyClaude(world)];
    const { id } = await (await ask(world, claude, make)).listed();
    for (const { terminal } of [claude, other]) {
      expect(await terminal.run(`sh -c 'switchboard-ctl answer ${id} allow'`)).toBe(1);
      expect(terminal.output).toContain('only a person may answer');
    }
    expect(await prompts(world)).toMatchObject([{ id }]);
  });

  test('ends with no answer when the daemon is killed', async ({ world, daemon }) => {
    const { listed, output } = await ask(world, await busyClaude(world), make);
    await listed();
    await daemon.stop('SIGKILL');
    expect(await output()).toBe('');
  });

  live('ends with its session, and offers only the jump once its hook has been stopped', async ({ world }) => {
    const claude = await busyClaude(world);
    await (await ask(world, claude, make)).listed();
    for (const pid of hookProcesses(world)) process.kill(pid);
    await expect.poll(() => prompts(world)).toMatchObject([{ answers: [] }]);
    const { listed, output } = await ask(world, claude, make);
    await listed();
    claude.kill();
    expect(await output()).toBe('');
    expect(await prompts(world)).toEqual([]);
  });
});

describe('a hook is not held', () => {
  live(
    'for a background child, whose dialog it would hide, though the prompt is still listed whole',
    async ({ world }) => {
      const claude = await busyClaude(world);
      const meta = (id, requestShape) =>
        world.write(
          `${claude.transcript.slice(world.home.length, -6)}/subagents/agent-${id}.meta.json`,
          JSON.stringify({ agentType: id, requestShape, spawnDepth: 1 }),
        );
      meta('back', 'background');
      meta('fore', 'foreground');
      claude.log(entries.toolUse('call', 'Bash', make.tool_input), 'back');
      expect(await (await ask(world, claude, { ...make, agent_id: 'back' })).output()).toBe('');
      const [prompt] = await prompts(world);
      expect(prompt).toMatchObject({
        child: { id: 'back', name: 'back' },
        text: expect.stringContaining('make SECRET'),
        answers: [],
      });
      expect((await world.ctl('answer', prompt.id, 'allow')).stderr).toContain(
        `switchboard-ctl focus ${prompt.session.selector}`,
      );
      expect(await (await ask(world, claude, { ...make, agent_id: 'fore' })).listed()).toMatchObject({
        child: { id: 'fore' },
      });
    },
  );

  live('for a headless run, or for long if no dialog appears', async ({ world }) => {
    const headless = await busyClaude(world, { command: 'claude -p' });
    headless.record({ entrypoint: 'sdk-cli' });
    await world.row(headless.pid, { headless: true });
    expect(await (await ask(world, headless, make)).output()).toBe('');
    expect(await (await ask(world, await busyClaude(world), make, { showsDialog: false })).output()).toBe('');
  });

  test('by a frozen daemon', async ({ world, daemon }) => {
    process.kill(daemon.pid, 'SIGSTOP');
    expect(await world.run('switchboard-ctl', ['hook', 'PermissionRequest', '--hold'])).toEqual({
      code: 0,
      stdout: '',
      stderr: '',
    });
  });
});

describe('send', () => {
  async function listening(world, react) {
    const claude = await busyClaude(world);
    const messagingSocketPath = world.path('run/message.sock');
    const server = createServer((socket) =>
      socket.on('data', (line) => react(claude, JSON.parse(line).message.content)),
    ).listen(messagingSocketPath);
    onTestFinished(() => void server.close());
    claude.record({ messagingSocketPath, name: 'listening' });
    await world.row(claude.pid, { resolved_name: 'listening' });
    return claude;
  }
  const enqueue = (claude, content) => claude.log({ type: 'queue-operation', operation: 'enqueue', content });

  live.for([
    [
      'delivered',
      (claude, text) => enqueue(claude, text) ?? claude.log(entries.user(`Another session sent:\n${text}`)),
    ],
    ['queued', enqueue],
    ['held', (claude) => claude.log({ type: 'system', content: 'Held peer message' })],
  ])('reports %s on evidence', async ([outcome, react], { world }) => {
    const { pid } = await listening(world, react);
    expect(JSON.parse((await world.ctl('send', '--json', `${pid}`, '--', '-say "hi"\nplease')).stdout).outcome).toBe(
      outcome,
    );
  });

  live.for([
    ['no', (claude) => claude.log(entries.user('Another session sent:\nhello\n\nIt was not typed by your user.'))],
    ['a </cross-session-message> tag', () => {}],
  ])('tells "%s" from other messages, and knows it when escaped', async ([message, meanwhile], { world }) => {
    const { pid } = await listening(world, (claude, text) => {
      enqueue(claude, text.replace('</', '<\\/'));
      meanwhile(claude);
    });
    expect((await world.ctl('send', `${pid}`, message)).stdout).toMatch(/^queued/);
  });

  live('writes nothing to a suspended session', async ({ world }) => {
    const { pid } = await listening(world, enqueue);
    process.kill(pid, 'SIGSTOP');
    await until(() => readStat(pid)?.stopped);
    expect(await world.ctl('send', `${pid}`, 'hi')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('suspended'),
    });
  });

  live('F15: fails where there is no evidence, or no channel', async ({ world }) => {
    const { pid } = await listening(world, (claude) => enqueue(claude, 'some other message'));
    expect(await world.ctl('send', `${pid}`, 'hi')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('transcript does not show it'),
    });
    const mute = await busyClaude(world);
    expect(await world.ctl('send', `${mute.pid}`, 'hi')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('unsupported'),
    });
    expect((await world.ctl('send', '', 'hi')).code).toBe(2);
  });
});

live('wait ends at the status, the timeout or the end of the session', async ({ world }) => {
  const claude = await busyClaude(world);
  const wait = (...flags) => world.ctl('wait', `pid:${claude.pid}`, ...flags);
  expect(await wait('--until', 'idle,working')).toMatchObject({ code: 0, stdout: 'working\n' });
  expect(await wait('--until', 'idle', '--timeout', '500ms')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('timed out'),
  });
  expect((await wait('--until', 'done')).code).toBe(2);
  const idle = wait('--until', 'idle');
  claude.record({ status: 'idle' });
  expect((await idle).stdout).toBe('idle\n');
  const never = wait('--until', 'permission');
  await sleep(300);
  claude.kill();
  expect((await never).code).toBe(1);
});

live('read prints the last replies, without thinking or tool calls', async ({ world }) => {
  const claude = await busyClaude(world);
  expect((await world.ctl('read', `${claude.pid}`)).stdout).toBe('');
  const says = (...content) => claude.log({ type: 'assistant', message: { role: 'assistant', content } });
  for (const text of ['one', `two${' '.repeat(100_000)}`, 'three\x1b[2J\n\tindented'])
    says({ type: 'thinking', thinking: 'hm' }, { type: 'text', text });
  says({ type: 'tool_use', id: 'call' });
  expect((await world.ctl('read', `${claude.pid}`)).stdout).toBe('three�[2J\n\tindented\n');
  expect(
    JSON.parse((await world.ctl('read', `${claude.pid}`, '--last', '3', '--json')).stdout).map((text) =>
      text.slice(0, 3),
    ),
  ).toEqual(['one', 'two', 'thr']);
});
