/** Each real agent behind one interface, so that any can be an asker or a worker. */
import { appendFileSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { startHub } from '../../support/hub.ts';
import { until } from '../../support/wait.ts';
import { configureWorkers } from '../../support/workers.ts';
import type { World } from '../../support/world.ts';
import { ModelMock } from './model-mock.ts';
import type { Pane } from './pane.ts';
import { RealClaude } from './real-claude.ts';
import { RealCodex } from './real-codex.ts';
import { geminiShell, launch, openCodeShell, openPrompts, piShell, USAGE_LIMIT } from './real-others.ts';

type Call = [name: string, input: object];

export interface Reply {
  tool?: Call;
  after?: Promise<unknown>;
  isLimited?: boolean;
}

export interface Player {
  readonly name: string;
  readonly env: Record<string, string>;
  /** Scripts its model's reply to a prompt, and returns the prompt. */
  on(prompt: string, reply?: Reply): string;
  /** All that its model has been sent. */
  heard(): string;
  /** A call that needs the user's permission. */
  shell(command: string): Call;
  hubTool(name: string, input: object): Call;
  /** Opens it in a terminal. */
  open(): Promise<Pane>;
}

export const SLOW_MS = 90_000;

const QUOTA_FAILURE = {
  '@type': 'type.googleapis.com/google.rpc.QuotaFailure',
  violations: [{ quotaId: 'RequestsPerDay' }],
};
const DAILY_QUOTA = { status: 429, error: { code: 429, message: 'No more', details: [QUOTA_FAILURE] } };

/** pi has no prompts of its own. */
const PI_GATE = `export default (pi) => pi.on('tool_call', async ({ toolName, input }, { ui }) => {
  if (toolName === 'bash' && !(await ui.confirm('Run it?', input.command))) return { block: true };
});`;

async function claude(world: World): Promise<Player> {
  const real = new RealClaude(world);
  onTestFinished(() => real.model.close());
  const limit = {
    status: 429,
    type: 'rate_limit_error',
    headers: {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-reset': `${Math.floor(Date.now() / 1000) + 3600}`,
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    },
  };
  return {
    name: 'claude',
    env: (await real.shell()).env,
    on: (prompt, { isLimited, ...reply } = {}) => real.model.on(prompt, isLimited ? { failure: limit } : reply),
    heard: () => JSON.stringify(real.model.requests.map(({ messages }) => messages)),
    shell: (command) => ['Bash', { command }],
    hubTool: (name, input) => [`mcp__switchboard__${name}`, input],
    open: async () => (await real.start({ command: 'claude --allowedTools mcp__switchboard' })).pane,
  };
}

async function codex(world: World): Promise<Player> {
  const real = new RealCodex(world);
  onTestFinished(() => real.model.close());
  await real.configure();
  const limit = { ...USAGE_LIMIT, usedPercent: 100 };
  return {
    name: 'codex',
    env: {},
    on: (prompt, { isLimited, ...reply } = {}) => real.model.on(prompt, isLimited ? { failure: limit } : reply),
    heard: () => JSON.stringify(real.model.requests.map(({ input }) => input)),
    shell: (cmd) => ['exec_command', { cmd, sandbox_permissions: 'require_escalated', justification: 'May I?' }],
    hubTool: (name, input) => [name, input],
    async open() {
      // The hub's table is the last in the file.
      appendFileSync(world.path('.codex/config.toml'), '\ndefault_tools_approval_mode = "approve"\n');
      return (await real.start()).pane;
    },
  };
}

function other(name: string, shellOf: typeof piShell, ready: RegExp, calls: Pick<Player, 'shell' | 'hubTool'>) {
  return async (world: World): Promise<Player> => {
    const model = new ModelMock();
    onTestFinished(() => model.close());
    const pane = await shellOf(world, await model.listen());
    if (name === 'pi') world.write('.pi/agent/extensions/gate.js', PI_GATE);
    return {
      name,
      env: pane.env,
      on: (prompt, { tool, after, isLimited } = {}) =>
        model.on(
          prompt,
          isLimited ? { failure: name === 'gemini' ? DAILY_QUOTA : USAGE_LIMIT } : { tools: tool && [tool], after },
        ),
      heard: () => model.heard,
      ...calls,
      open: () => launch(pane, name, ready).then(() => pane),
    };
  };
}

const PLAYERS: Record<string, (world: World) => Promise<Player>> = {
  claude,
  codex,
  opencode: other('opencode', openCodeShell, /Ask anything/, {
    shell: (command) => ['bash', { command, description: 'Run it' }],
    hubTool: (name, input) => [`switchboard_${name}`, input],
  }),
  pi: other('pi', piShell, /mock-model/, {
    shell: (command) => ['bash', { command }],
    hubTool: (name, input) => [
      'codemode',
      { code: `return tools.mcp__switchboard__${name}(${JSON.stringify(input)})` },
    ],
  }),
  gemini: other('gemini', geminiShell, /Type your message/, {
    shell: (command) => ['run_shell_command', { command }],
    hubTool: (name, input) => [`mcp_switchboard_${name}`, input],
  }),
};

export function player(world: World, name: string): Promise<Player> {
  return PLAYERS[name](world);
}

/** Starts the daemon, and a hub whose workers of that provider talk to its mock. */
export async function hubFor(world: World, { name, env }: Pick<Player, 'name' | 'env'>, command?: string[]) {
  configureWorkers(world, { providers: { [name]: { env, command } } });
  await world.startDaemon();
  return startHub(world);
}

export function hears({ heard }: Player, part: string | RegExp): Promise<unknown> {
  const describe = () => `${part} in …${heard().slice(-3000)}`;
  return until(() => (typeof part === 'string' ? heard().includes(part) : part.test(heard())), describe, SLOW_MS);
}

export function nextPrompt(world: World) {
  return until(async () => (await openPrompts(world))[0], undefined, SLOW_MS);
}
