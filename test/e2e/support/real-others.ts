/** The real OpenCode, pi and Gemini CLI, past their onboarding and talking to the mock. */
import { copyFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import type { QueuedPrompt } from '../../../src/protocol/prompts.ts';
import type { WireSession } from '../../../src/protocol/snapshot.ts';
import type { Agent } from '../../../src/seams/agents/agent.ts';
import { gemini } from '../../../src/seams/agents/gemini/index.ts';
import { opencode } from '../../../src/seams/agents/opencode/index.ts';
import { pi } from '../../../src/seams/agents/pi/index.ts';
import { test as base } from '../../support/test.ts';
import { ROOT } from '../../support/tools.ts';
import { until } from '../../support/wait.ts';
import type { World } from '../../support/world.ts';
import { gate } from './anthropic-mock.ts';
import { ModelMock } from './model-mock.ts';
import { Pane, PROGRAMS } from './pane.ts';

/** A command that runs until the test writes `project/release`. */
export const HELD_COMMAND = 'touch started; until [ -e release ]; do sleep 0.05; done';
export const USAGE_LIMIT = {
  status: 429,
  error: { type: 'usage_limit_reached', message: 'The usage limit has been reached' },
};
const START_MS = 90_000;

export const test = base.extend<{ model: ModelMock; url: string }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
  model: async ({}, use) => {
    const model = new ModelMock();
    await use(model);
    model.close();
  },
  url: async ({ model }, use) => use(await model.listen()),
});

function installPlugin(world: World, { integration }: Agent): void {
  if (integration?.kind !== 'plugin') throw new Error('it takes no plugin');
  const path = integration.path(world.env);
  mkdirSync(dirname(path), { recursive: true });
  copyFileSync(join(ROOT, 'dist/integrations', integration.source), path);
}

function openShell(world: World, command: string, env: Record<string, string>): Promise<Pane> {
  world.link(`.local/bin/${command}`, join(PROGRAMS, '.bin', command));
  return Pane.open(world, world.folder('project'), { SHELL: '/bin/bash', TMPDIR: world.folder('tmp'), ...env });
}

export function openCodeShell(world: World, url: string): Promise<Pane> {
  const options = { baseURL: `${url}/v1`, apiKey: 'made-up' };
  const models = { 'mock-model': { limit: { context: 100_000, output: 4000 } } };
  const provider = { mock: { npm: '@ai-sdk/openai-compatible', options, models } };
  const settings = { model: 'mock/mock-model', autoupdate: false, permission: { bash: 'ask', edit: 'ask' }, provider };
  world.write('.config/opencode/opencode.json', JSON.stringify(settings));
  // With a plugin and without these, OpenCode waits over a minute for npm.
  const dependencies = { '@opencode-ai/plugin': '*' };
  world.write('.config/opencode/package.json', JSON.stringify({ dependencies }));
  world.write('.config/opencode/package-lock.json', JSON.stringify({ packages: { '': { dependencies } } }));
  world.link('.config/opencode/node_modules', PROGRAMS);
  installPlugin(world, opencode);
  return openShell(world, 'opencode', { OPENCODE_DISABLE_MODELS_FETCH: '1' });
}

export function piShell(world: World, url: string): Promise<Pane> {
  const [node] = process.env.NODE_FOLDERS?.split(':') ?? [];
  if (!node) throw new Error('pi needs Node 22 or later: name its bin folder in NODE_FOLDERS');
  const models = [{ id: 'mock-model', contextWindow: 100_000 }];
  const mock = { baseUrl: `${url}/v1`, api: 'openai-completions', apiKey: 'made-up', models };
  const settings = { defaultProvider: 'mock', defaultModel: 'mock-model', retry: { baseDelayMs: 500, maxRetries: 2 } };
  world.write('.pi/agent/models.json', JSON.stringify({ providers: { mock } }));
  world.write('.pi/agent/settings.json', JSON.stringify(settings));
  installPlugin(world, pi);
  return openShell(world, 'pi', { PI_OFFLINE: '1', PATH: `${node}:${world.env.PATH}` });
}

export function geminiShell(world: World, url: string, { withHooks = true, trusted = true } = {}): Promise<Pane> {
  if (gemini.integration?.kind !== 'hooks') throw new Error('it takes no hooks');
  const { events, command, timeout } = gemini.integration;
  const entry = (event: string) => [
    { hooks: [{ type: 'command', command: `switchboard-ctl ${command} ${event}`, timeout }] },
  ];
  const settings = {
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    privacy: { usageStatisticsEnabled: false },
    security: { auth: { selectedType: 'gemini-api-key' } },
    model: { name: 'gemini-2.5-flash' },
    hooks: Object.fromEntries(withHooks ? events.map((event) => [event, entry(event)]) : []),
  };
  world.write('.gemini/settings.json', JSON.stringify(settings));
  if (trusted)
    world.write('.gemini/trustedFolders.json', JSON.stringify({ [world.folder('project')]: 'TRUST_FOLDER' }));
  return openShell(world, 'gemini', { GEMINI_API_KEY: 'made-up', GOOGLE_GEMINI_BASE_URL: url });
}

export async function launch(pane: Pane, command: string, ready: RegExp): Promise<void> {
  await pane.say(command);
  await pane.shows(ready, START_MS);
}

export async function openPrompts(world: World): Promise<QueuedPrompt[]> {
  return JSON.parse((await world.ctl('prompts', '--json')).stdout);
}

/** F15: with a draft in the prompt box, sends one message to an idle session and one into its turn, and reads the reply. */
export async function sendBesideDraft(world: World, pane: Pane, model: ModelMock, pid: number): Promise<void> {
  const ctl = async (command: string, ...args: string[]) => {
    const { stdout, stderr } = await world.ctl(command, `${pid}`, ...args);
    return stdout + stderr;
  };
  await pane.press('-l', 'HALF-TYPED USER DRAFT');
  await pane.shows(/HALF-TYPED USER DRAFT/);
  const [replied, reply] = gate();
  expect(await ctl('send', model.on('AGENT MESSAGE', { after: replied, text: 'First reply.' }))).toBe('delivered\n');
  expect(await ctl('wait', '--until', 'idle,working')).toBe('working\n');
  await until(() => model.heard.includes('AGENT MESSAGE'), undefined, START_MS);
  expect(await ctl('send', model.on('one more', { text: 'Second reply.' }))).toMatch(/^queued/);
  reply();
  expect(await ctl('wait', '--until', 'idle', '--timeout', '30s')).toBe('idle\n');
  expect(JSON.parse(await ctl('read', '--last', '2', '--json'))).toEqual(['First reply.', 'Second reply.']);
  await pane.shows(/AGENT MESSAGE[\s\S]*Second reply[\s\S]*HALF-TYPED USER DRAFT/);
  expect(model.heard).not.toContain('HALF-TYPED');
}

/** Waits for the only row. `follows` waits for the screen, and then state.json must agree promptly. */
export async function onlySession(world: World, pane: Pane) {
  const pid = await until(() => world.pids()[0], undefined, START_MS);
  async function follows(pattern: RegExp, expected: Partial<WireSession>): Promise<WireSession> {
    await pane.shows(pattern);
    return world.row(pid, expected, 5000);
  }
  return { pid, follows };
}
