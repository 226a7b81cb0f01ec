import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from '../support/tools.ts';
import { until } from '../support/wait.ts';
import { PROGRAMS } from './support/pane.ts';
import { test as withClaude } from './support/real-claude.ts';
import { test as withCodex } from './support/real-codex.ts';
import { geminiShell, launch, openCodeShell, piShell, test as withModel } from './support/real-others.ts';

const SLOW_MS = 120_000;

async function report(world, by = 'session', node = process.execPath) {
  const cli = join(ROOT, 'dist/switchboard-ctl.js');
  const env = { XDG_CACHE_HOME: world.folder(`cache${node}`) };
  const { code, stdout, stderr } = await world.run(node, [cli, 'usage', '--json', '--by', by], { env });
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

async function ccusage(world, agent) {
  const { stdout } = await world.run(join(PROGRAMS, '.bin/ccusage'), [agent, 'daily', '--json', '--offline']);
  return JSON.parse(stdout).totals;
}

async function finish(pane, command) {
  const mark = Math.random().toString(36).slice(2, 8);
  await pane.say(`${command} </dev/null; echo ${mark}=$?`);
  await pane.shows(new RegExp(`${mark}=0`), SLOW_MS);
}

function samples(world) {
  const folder = world.folder('.local/state/switchboard/history');
  return readdirSync(folder)
    .flatMap((name) => readFileSync(join(folder, name), 'utf8').split('\n'))
    .filter((line) => line.includes('usage_sample'))
    .map((line) => JSON.parse(line));
}

withClaude(
  'Claude Code: a child, a resume and a fork total what the mock served, and agree with ccusage',
  async ({ world, claude }) => {
    const { model } = claude;
    world.write('.config/switchboard/history.json', '{"enabled":true}');
    const { pane, pid } = await claude.start({ env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' } });
    const child = { description: 'Child', prompt: 'child-task', subagent_type: 'general-purpose' };
    await pane.say(model.on('delegate this', { tool: ['Agent', child] }));
    await pane.shows(/All done/);
    await until(() => samples(world).length === 3);
    await pane.say('/exit');
    await world.gone(pid);
    await finish(pane, 'claude -p --continue again');
    await finish(pane, 'claude -p --continue --fork-session aside');

    // Titles are asked for without tools, and Claude Code does not log them.
    const served = model.requests.filter(({ tools }) => tools?.length).length;
    const { rows, totals } = await report(world);
    expect(rows.map(({ requests }) => requests)).toEqual([served - 1, 1]);
    expect(totals.usage).toMatchObject({
      input_tokens: served * 100,
      cached_input_tokens: served * 3000,
      cache_write_input_tokens: served * 200,
      output_tokens: served * 42,
    });
    expect(await ccusage(world, 'claude')).toMatchObject({ totalTokens: totals.usage.total_tokens });
    expect(totals.cost.coverage).toBe(1);
    const logged = samples(world).map(({ usage_event_id }) => usage_event_id);
    expect(logged).toEqual([...new Set(logged)]);
  },
  SLOW_MS,
);

withCodex(
  'Codex: a child, a resume and a fork total what the mock served, and agree with ccusage',
  async ({ world, codex: { model } }) => {
    const exec = async (...args) => {
      const options = { cwd: world.folder('project') };
      const { code, stderr } = await world.run('codex', ['exec', '--skip-git-repo-check', ...args], options);
      expect(code, stderr).toBe(0);
    };
    const childLogged = until(
      async () => (await report(world)).totals.requests === 2,
      () => 'the child',
      SLOW_MS,
    );
    const spawn = { tool: ['spawn_agent', { message: 'child task', fork_context: true }] };
    await exec(model.on('delegate', spawn, { after: childLogged }));
    await exec('resume', '--last', 'again');
    // Before the fork, whose reply ccusage takes for inherited history because its counts equal the parent's.
    expect(await ccusage(world, 'codex')).toMatchObject({ totalTokens: model.requests.length * 25_840 });
    await exec('fork', (await report(world)).rows[0].key, 'aside');

    const served = model.requests.length;
    const { rows, totals } = await report(world);
    expect(rows.map(({ requests }) => requests)).toEqual([served - 1, 1]);
    expect(totals.usage).toMatchObject({ input_tokens: served * 25_000, output_tokens: served * 840 });
    expect(totals.cost_usd).toBeNull();
  },
  SLOW_MS,
);

const OTHERS = {
  opencode: [openCodeShell, 'opencode run hello', 'opencode run --continue --fork again'],
  pi: [piShell, 'pi -p hello', 'pi -p --fork ~/.pi/agent/sessions/*/*.jsonl again'],
  gemini: [geminiShell, 'gemini -p hello', 'gemini --resume latest -p again'],
};

for (const [agent, [shell, ...commands]] of Object.entries(OTHERS)) {
  withModel(
    `${agent}: two prompts, the second on a copy of the first, count as two requests on each Node version`,
    async ({ world, url }) => {
      const pane = await shell(world, url);
      for (const command of commands) await finish(pane, command);
      const newer = process.env.NODE_FOLDERS.split(':').map((folder) => join(folder, 'node'));
      for (const node of [process.execPath, ...newer]) {
        expect((await report(world, 'project', node)).rows).toMatchObject([
          {
            key: world.folder('project'),
            agents: [agent],
            requests: 2,
            usage: { input_tokens: 2000, output_tokens: 100 },
          },
        ]);
      }
    },
    2 * SLOW_MS,
  );
}

withCodex(
  "the daemon logs a Codex session's requests and its child's, which are all but the title",
  async ({ world, codex }) => {
    world.write('.config/switchboard/history.json', '{"enabled":true}');
    await world.startDaemon();
    const { pane, pid } = await codex.start();
    await pane.say(codex.model.on('delegate', { tool: ['spawn_agent', { message: 'child task' }] }));
    await pane.shows(/All done/);
    const served = () => codex.model.requests.filter(({ text }) => !text?.format).length;
    const isComplete = () => served() >= 3 && samples(world).length === served();
    await until(isComplete, () => `${served()} served, ${samples(world).length} logged`, 30_000);
    const { session_id } = world.rowOf(pid).codex;
    for (const sample of samples(world)) expect(sample).toMatchObject({ session_id, usage: { total_tokens: 25_840 } });
    expect(codex.model.requests.length).toBeGreaterThan(served());
  },
  SLOW_MS,
);

withModel(
  'OpenCode: the daemon logs a running session from its database, and a large database is read whole',
  async ({ world, url }) => {
    world.write('.config/switchboard/history.json', '{"enabled":true}');
    const pane = await openCodeShell(world, url);
    const daemon = await world.startDaemon();
    await launch(pane, 'opencode', /Ask anything/);
    await pane.say('hello');
    await until(() => samples(world).length > 0, daemon.log, 60_000);
    expect(samples(world)).toMatchObject([{ agent: 'opencode', usage: { total_tokens: 1050 } }]);
    expect(daemon.log().match(/session_start/g)).toHaveLength(1);

    const multiply = `WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 5000)
      INSERT INTO message SELECT id || i, session_id, time_created, time_updated,
        json_set(data, '$.time.completed', (data ->> '$.time.completed') + i) FROM message, n`;
    expect(await world.run('opencode', ['db', multiply])).toMatchObject({ code: 0 });
    expect((await report(world)).totals.requests).toBe(5001);
  },
  2 * SLOW_MS,
);
