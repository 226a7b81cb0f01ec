/** Each real agent, set up by `setup --mcp` alone, starts the hub and calls a tool through it. */
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { readEnvironment } from '../../src/seams/process/proc.ts';
import { configureProviders, heldCall } from '../support/provider.ts';
import { sleep, until } from '../support/wait.ts';
import { test as claudeTest, SCREEN } from './support/real-claude.ts';
import { answer, test as codexTest } from './support/real-codex.ts';
import { geminiShell, openCodeShell, piShell, test } from './support/real-others.ts';

const START_MS = 90_000;
/** Set it above a minute, the shortest default, to check each agent's timeout. */
const HOLD_MS = Number(process.env.MCP_HOLD_MS ?? 0);
const QUESTION = { provider: 'shop', tool: 'ask' };

async function setUp(world) {
  configureProviders(world);
  expect(await world.ctl('setup', '--mcp', '--yes')).toMatchObject({ code: 0 });
  return heldCall(world);
}

/** The model must hear the result, and the hub must outlive the agent with no trace of it. */
async function completes(world, pane, held, heard) {
  await until(held.log, undefined, START_MS).catch(() => pane.shows(/the tool was never called/, 0));
  setTimeout(held.release, HOLD_MS);
  await until(() => heard().includes('released'), heard, START_MS + HOLD_MS);
  await pane.shows(/exit 0/, START_MS);
  const hub = readEnvironment(Number(readFileSync(world.path('.local/state/switchboard/hub/lock'), 'utf8')));
  expect(hub.XDG_RUNTIME_DIR).toBe(world.env.XDG_RUNTIME_DIR);
  expect(
    Object.keys(hub).filter((name) => /^(CLAUDE|CODEX|OPENCODE$|GEMINI_CLI|PI_CODING|AI_AGENT|TMUX)/.test(name)),
  ).toEqual([]);
}

claudeTest('Claude Code', async ({ world, claude }) => {
  const pane = await claude.shell();
  const held = await setUp(world);
  const prompt = claude.model.on('call it', { tool: ['mcp__switchboard__provider_call', held.input] });
  await pane.say(`claude -p '${prompt}' --allowedTools mcp__switchboard; echo exit $?`);
  await completes(world, pane, held, () => JSON.stringify(claude.model.requests.at(-1).messages));
});

codexTest('Codex', async ({ world, codex }) => {
  const held = await setUp(world);
  await world.startDaemon();
  const { pane } = await codex.start();
  // It starts its servers in the background, and no prompt waits for them.
  const hasTools = () => JSON.stringify(codex.model.requests).includes('mcp__switchboard');
  await until(
    () =>
      pane
        .say('hello')
        .then(() => sleep(1000))
        .then(hasTools),
    undefined,
    START_MS,
  );
  await pane.say(
    codex.model.on('call it', { tool: ['provider_call', held.input] }, { tool: ['provider_call', QUESTION] }),
  );
  await pane.shows(/Allow the switchboard MCP server/, START_MS);
  await answer(pane, 'Down', 'Enter');
  await held.begun();
  setTimeout(held.release, HOLD_MS);
  await pane.shows(/shop asks: Which colour\?/, START_MS + HOLD_MS);
  await answer(pane, '-l', 'teal');
  await answer(pane, 'Enter');
  const heard = () => JSON.stringify(codex.model.requests.map(({ input }) => input));
  await until(() => /released.*accept teal/.test(heard()), undefined, START_MS).catch(() => pane.shows(/no answer/, 0));
});

test('OpenCode', async ({ world, model, url }) => {
  const pane = await openCodeShell(world, url);
  const held = await setUp(world);
  await pane.say(
    `opencode run '${model.on('call it', { tools: [['switchboard_provider_call', held.input]] })}'; echo exit $?`,
  );
  await completes(world, pane, held, () => model.heard);
});

test('Gemini CLI', async ({ world, model, url }) => {
  const pane = await geminiShell(world, url);
  const held = await setUp(world);
  await pane.say(
    `gemini --yolo -p '${model.on('call it', { tools: [['mcp_switchboard_provider_call', held.input]] })}'; echo exit $?`,
  );
  await completes(world, pane, held, () => model.heard);
});

test('pi', async ({ world, model, url }) => {
  const pane = await piShell(world, url);
  const held = await setUp(world);
  const code = `return await tools.mcp__switchboard__provider_call(${JSON.stringify(held.input)})`;
  await pane.say(`pi -p '${model.on('call it', { tools: [['codemode', { code }]] })}'; echo exit $?`);
  await completes(world, pane, held, () => model.heard);
});

claudeTest("a provider's question is answered in Claude Code's own dialog", async ({ world, claude }) => {
  await setUp(world);
  const { pane } = await claude.start({ command: 'claude --allowedTools mcp__switchboard' });
  await until(
    () => world.run('switchboard-ctl', ['doctor']).then(({ stdout }) => /Hub +running/.test(stdout)),
    undefined,
    START_MS,
  );
  await pane.say(claude.model.on('ask it', { tool: ['mcp__switchboard__provider_call', QUESTION] }));
  await pane.shows(/shop asks: Which colour\?/);
  await answer(pane, '-l', 'teal');
  await answer(pane, 'Enter');
  await answer(pane, 'Enter');
  await until(() => JSON.stringify(claude.model.requests.at(-1).messages).includes('accept teal')).catch(() =>
    pane.shows(/no answer/, 0),
  );
  await pane.shows(SCREEN.prompt);
});
