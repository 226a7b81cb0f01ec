import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { startBus } from '../../test/e2e/support/bus.ts';
import { Desktop } from '../../test/e2e/support/desktop.ts';
import { type TitledAgent, titledAgent } from '../../test/support/titled-agent.ts';
import { until } from '../../test/support/wait.ts';
import type { World } from '../../test/support/world.ts';
import { eventually } from './verdict.ts';

/** A real sway, tmux, session bus and dunst, with one agent in a window and one in a pane. */
export class Surroundings {
  readonly #world: World;
  readonly #desktop: Desktop;
  readonly #tmux: string[];
  #inWindow: TitledAgent | undefined;
  #inPane: TitledAgent | undefined;
  #busPid: number | undefined;
  #dunst: ReturnType<World['spawn']> | undefined;
  #agentsMade = 0;

  constructor(world: World) {
    this.#world = world;
    this.#desktop = new Desktop(world, 'sway');
    this.#tmux = ['-f', '/dev/null', '-S', world.path('tmux/socket')];
  }

  /** Both are idle. */
  get agents(): TitledAgent[] {
    return [this.#inWindow, this.#inPane].filter((agent) => agent !== undefined);
  }

  async start(): Promise<void> {
    this.#busPid = (await startBus(this.#world)).pid;
    await this.#startTmux();
    await this.restartSway();
  }

  /** Its windows go with it, and tmux's server stays. */
  async restartSway(): Promise<void> {
    await this.#desktop.restart();
    this.#inWindow = await this.#agent((script) => this.#desktop.spawn('foot', [script]));
    this.#attach();
    await this.#restartDunst();
  }

  async restartTmux(): Promise<void> {
    const { stdout: pid } = await this.#world.run('tmux', [...this.#tmux, 'display', '-p', '#{pid}']);
    process.kill(Number.parseInt(pid, 10), 'SIGKILL');
    rmSync(this.#world.path('tmux/socket'));
    await this.#startTmux();
    this.#attach();
  }

  async restartBus(): Promise<void> {
    process.kill(this.#busPid ?? Number.NaN, 'SIGKILL');
    rmSync(this.#world.path('run/bus'));
    this.#busPid = (await startBus(this.#world)).pid;
    await this.#restartDunst();
  }

  /** A jump to each agent must end on its own window. */
  async checkJumps(): Promise<void> {
    await until(async () => (await this.#desktop.windows()).length === 2, undefined, 60_000);
    for (const agent of this.agents) {
      const jump = async () => (await this.#world.ctl('focus', `pid:${agent.pid}`)).stderr;
      await eventually(`the complaint of a jump to ${agent.name}`, jump, '');
      const isInItsWindow = (await this.#desktop.focusedTitle()) === this.#inWindow?.name;
      if (isInItsWindow !== (agent === this.#inWindow)) throw new Error(`a jump to ${agent.name} went astray`);
    }
  }

  async isNotifying(): Promise<boolean> {
    // dunst now and then fails by itself on a bus or compositor that has only just started.
    if (this.#dunst?.exitCode !== null || this.#dunst.signalCode) await this.#restartDunst();
    return Number(await this.#desktop.run('dunstctl', 'count', 'displayed').catch(() => 0)) > 0;
  }

  async #startTmux(): Promise<void> {
    this.#inPane = await this.#agent((script) => this.#world.run('tmux', [...this.#tmux, 'new', '-d', script]));
  }

  #attach(): void {
    this.#desktop.spawn('foot', ['tmux', ...this.#tmux, 'attach']);
  }

  async #restartDunst(): Promise<void> {
    if (this.#dunst?.kill('SIGKILL')) await once(this.#dunst, 'exit');
    this.#dunst = this.#desktop.spawn('dunst', ['-config', this.#world.write('dunstrc', '')]);
  }

  async #agent(run: (script: string) => unknown): Promise<TitledAgent> {
    const { script, started } = titledAgent(this.#world, `agent-${this.#agentsMade++}`);
    await run(script);
    const agent = await started();
    agent.record({ status: 'idle' });
    return agent;
  }
}
