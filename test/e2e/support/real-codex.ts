import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { codex as agent } from '../../../src/seams/agents/codex/index.ts';
import { test as base } from '../../support/test.ts';
import { sleep, until } from '../../support/wait.ts';
import type { World } from '../../support/world.ts';
import { OpenAiResponsesMock } from './openai-responses-mock.ts';
import { Pane, PROGRAMS } from './pane.ts';

export const SCREEN = {
  prompt: /mock-model[\s\S]*~\/project/,
  working: /esc to interrupt/,
  approval: /Yes, proceed/,
  done: /All done/,
};

/** Codex ignores keys for a moment after it draws a dialog. */
const DIALOG_SETTLE_MS = 800;

export interface RunningCodex {
  readonly pane: Pane;
  readonly pid: number;
}

export async function answer(pane: Pane, ...keys: string[]): Promise<void> {
  await sleep(DIALOG_SETTLE_MS);
  await pane.press(...keys);
}

/** The real Codex, through its npm wrapper, past its onboarding and talking to the mock. */
export class RealCodex {
  readonly model = new OpenAiResponsesMock();
  readonly #world: World;
  #hooksNeedTrust = false;

  constructor(world: World) {
    this.#world = world;
    world.link('.local/bin/codex', join(PROGRAMS, '@openai/codex/bin/codex.js'));
  }

  async configure(): Promise<void> {
    const settings = `
      model = "mock-model"
      model_provider = "mock"
      approval_policy = "on-request"
      sandbox_mode = "workspace-write"
      check_for_update_on_startup = false
      [model_providers.mock]
      name = "Mock"
      base_url = "${await this.model.listen()}"
      wire_api = "responses"
      request_max_retries = 0
      stream_max_retries = 0
      [projects."${this.#world.folder('project')}"]
      trust_level = "trusted"`;
    this.#world.write('.codex/config.toml', settings);
  }

  /** Top-level or dotted keys. A `-c` would make it run embedded. */
  set(...settings: string[]): void {
    const path = '.codex/config.toml';
    this.#world.write(path, [...settings, readFileSync(this.#world.path(path), 'utf8')].join('\n'));
  }

  /** The hooks that `switchboard-ctl setup` installs. */
  installHooks(): void {
    const { integration } = agent;
    if (integration?.kind !== 'hooks') throw new Error('Codex has no hooks');
    const { events, command, timeout } = integration;
    const hooks = events.map((event) => [
      event,
      [{ hooks: [{ type: 'command', command: `switchboard-ctl ${command} ${event}`, timeout }] }],
    ]);
    this.#world.write('.codex/hooks.json', JSON.stringify({ hooks: Object.fromEntries(hooks) }));
    this.#hooksNeedTrust = true;
  }

  /** Starts it and waits for its first screen and its row. */
  async start(command = 'codex', screen = SCREEN.prompt): Promise<RunningCodex> {
    const world = this.#world;
    const known = world.pids();
    const pane = await Pane.open(world, world.folder('project'), { SHELL: '/bin/bash' });
    await pane.say(command);
    if (this.#hooksNeedTrust) {
      await pane.shows(/Hooks need review/, 90_000);
      await answer(pane, 'Down', 'Enter');
      this.#hooksNeedTrust = false;
    }
    await pane.shows(screen, 90_000);
    return { pane, pid: await until(() => world.pids().find((pid) => !known.includes(pid))) };
  }
}

export const test = base.extend<{ codex: RealCodex }>({
  codex: async ({ world }, use) => {
    const codex = new RealCodex(world);
    await codex.configure();
    await use(codex);
    codex.model.close();
  },
});
