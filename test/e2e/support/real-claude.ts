import { join } from 'node:path';
import { hookSnippet } from '../../../src/ctl/setup/hook-settings.ts';
import type { HookIntegration } from '../../../src/seams/agents/agent.ts';
import { claude as claudeAgent } from '../../../src/seams/agents/claude/index.ts';
import { test as base } from '../../support/test.ts';
import { until } from '../../support/wait.ts';
import type { World } from '../../support/world.ts';
import { AnthropicMock } from './anthropic-mock.ts';
import { Pane, PROGRAMS } from './pane.ts';

const API_KEY = 'sk-ant-made-up-00000000000000000000';

export const SCREEN = {
  prompt: /^❯/m,
  working: /esc to interrupt/,
  permission: /Do you want to proceed/,
  question: /Enter to select/i,
};

export interface ClaudeOptions {
  command?: string;
  env?: Record<string, string>;
  settings?: object;
}

/** The real Claude Code, past its onboarding and talking to the mock. */
export class RealClaude {
  readonly model = new AnthropicMock();
  readonly #world: World;
  #url: string | undefined;

  constructor(world: World) {
    this.#world = world;
    world.link('.local/bin/claude', join(PROGRAMS, '@anthropic-ai/claude-code/bin/claude.exe'));
    const onboarded = {
      hasCompletedOnboarding: true,
      hasSeenAutoDefaultNudge: true,
      hasSeenAutoDefaultNotice: true,
      theme: 'dark',
      customApiKeyResponses: { approved: [API_KEY.slice(-20)] },
      projects: { [world.folder('project')]: { hasTrustDialogAccepted: true } },
    };
    world.write('.claude.json', JSON.stringify(onboarded));
  }

  /** Writes its settings, and returns the variables to run it with. */
  async prepare({ env, settings }: ClaudeOptions = {}): Promise<Record<string, string>> {
    const world = this.#world;
    this.#url ??= await this.model.listen();
    world.write('.claude/settings.json', JSON.stringify({ permissions: { defaultMode: 'default' }, ...settings }));
    return {
      ANTHROPIC_BASE_URL: this.#url,
      ANTHROPIC_API_KEY: API_KEY,
      DISABLE_AUTOUPDATER: '1',
      SHELL: '/bin/bash',
      TMPDIR: world.folder('tmp'),
      ...env,
    };
  }

  /** A shell that is set up to run it. */
  async shell(options: ClaudeOptions = {}): Promise<Pane> {
    return Pane.open(this.#world, this.#world.folder('project'), await this.prepare(options));
  }

  /** Starts it and waits for its prompt and its row. */
  async start(options: ClaudeOptions = {}): Promise<{ pane: Pane; pid: number }> {
    const known = this.#world.pids();
    const pane = await this.shell(options);
    await pane.say(options.command ?? 'claude');
    await pane.shows(SCREEN.prompt);
    return { pane, pid: await until(() => this.#world.pids().find((pid) => !known.includes(pid))) };
  }
}

/** The hooks as a user would write them by hand, with none that is held. */
export function hookSettings(): object {
  return JSON.parse(
    hookSnippet({ ...(claudeAgent.integration as HookIntegration), held: undefined }, 'switchboard-ctl'),
  );
}

export const test = base.extend<{ claude: RealClaude }>({
  claude: async ({ world }, use) => {
    const claude = new RealClaude(world);
    await world.startDaemon();
    await use(claude);
    claude.model.close();
  },
});
