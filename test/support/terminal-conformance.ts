import { appendFileSync, readFileSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { focusedNow, jump, untilFocused, untilNavigable } from './navigation.ts';
import { subprocessFootprint } from './subprocesses.ts';
import { NO_BACKSTOP, test } from './test.ts';
import { type TitledAgent, titledAgent } from './titled-agent.ts';
import { sleep, until } from './wait.ts';
import type { World } from './world.ts';

/** A terminal on a desktop, real or stand-in, driven from behind the daemon's back. */
export interface TerminalStage {
  /** As `capabilities.terminal` gives it. */
  readonly terminal: string;
  start(): Promise<void>;
  stop(): Promise<void>;
  /** Runs the script in a new window, tab or pane, and waits until its title is in front. */
  open(script: string, title: string): Promise<void>;
  /** Goes there as the person would. */
  bringToFront(agent: TitledAgent): Promise<void>;
  /** Focuses a window that holds no agent. */
  lookAway(): Promise<void>;
  /** The window manager's own word. */
  frontTitle(): Promise<string | undefined>;
}

const SPINNER = [...'⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'];

export async function openAgents(world: World, stage: TerminalStage, ...names: string[]): Promise<TitledAgent[]> {
  const agents = [];
  for (const name of names) {
    const { script, started } = titledAgent(world, name);
    await stage.open(script, name);
    agents.push(await started());
  }
  return agents;
}

export async function staged<Stage extends TerminalStage>(stage: Stage): Promise<Stage> {
  onTestFinished(() => stage.stop());
  await stage.start();
  return stage;
}

export function untilInFront(stage: TerminalStage, { name }: { name: string }) {
  let title: string | undefined;
  const isInFront = async () => {
    title = await stage.frontTitle();
    return title?.includes(name);
  };
  return until(isInFront, () => `${name}, not ${title}`, 20_000);
}

export function conformsAsTerminal(makeStage: (world: World) => TerminalStage): void {
  /** One agent is older than the daemon, which has none of the desktop's variables. */
  async function threeAgents(world) {
    const stage = await staged(makeStage(world));
    const [alpha] = await openAgents(world, stage, 'alpha');
    const daemon = await world.startDaemon(NO_BACKSTOP);
    onTestFinished(() => expect(daemon.log()).not.toContain('internal error'));
    const [beta, gamma] = await openAgents(world, stage, 'beta', 'gamma');
    await untilNavigable(world, alpha, beta, gamma);
    await untilFocused(world, gamma);
    return { stage, daemon, alpha, beta, gamma };
  }

  test('W2, W3: focus, cycle and attention reach the exact pane, and the state says so at once', async ({ world }) => {
    const { stage, alpha, beta, gamma } = await threeAgents(world);
    async function reaches(agent, ...command) {
      await jump(world, ...command);
      expect(await focusedNow(world)).toEqual([agent.pid]);
      await untilInFront(stage, agent);
    }
    expect(world.state().capabilities).toMatchObject({ navigate: true, terminal: stage.terminal });
    for (const agent of [alpha, gamma, beta, beta]) await reaches(agent, 'focus', `pid:${agent.pid}`);
    await stage.lookAway();
    await untilFocused(world);
    await reaches(alpha, 'cycle');
    await reaches(gamma, 'cycle', 'prev');

    await Promise.all([jump(world, 'cycle', 'next'), jump(world, 'cycle', 'next')]);
    await untilFocused(world, beta);
    await untilInFront(stage, beta);

    alpha.record({ status: 'waiting' });
    await world.row(alpha.pid, { status: 'permission', focused: false });
    await reaches(alpha, 'attention');
  });

  test('focused and unseen follow the person, and spinning titles cost nothing', async ({ world }) => {
    const { stage, daemon, alpha, beta, gamma } = await threeAgents(world);
    for (const agent of [alpha, gamma]) agent.prompted();
    for (const agent of [alpha, gamma]) await world.row(agent.pid, { status: 'working' });
    for (const agent of [alpha, gamma]) agent.record({ status: 'idle' });
    await world.row(alpha.pid, { status: 'idle', unseen: true });
    await world.row(gamma.pid, { status: 'idle', unseen: undefined });
    for (const agent of [beta, alpha]) {
      await stage.bringToFront(agent);
      await untilFocused(world, agent);
    }
    await world.row(alpha.pid, { unseen: undefined });

    const cost = () => [readFileSync(world.statePath, 'utf8'), subprocessFootprint(daemon.pid)].join();
    const isSettled = async () => {
      const earlier = cost();
      await sleep(1700);
      return earlier === cost();
    };
    await until(isSettled, undefined, 20_000);
    const before = cost();
    for (const glyph of SPINNER) {
      for (const { pid, name } of [alpha, beta]) appendFileSync(world.rowOf(pid).tty, `\x1b]2;${glyph} ${name}\x07`);
      await sleep(40);
    }
    await untilInFront(stage, { name: '⠏ alpha' });
    await sleep(300);
    expect(cost()).toBe(before);
  });
}
