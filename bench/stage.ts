import { once } from 'node:events';
import { readdirSync, readFileSync, watch } from 'node:fs';
import { dirname } from 'node:path';
import type { WireSession } from '../src/protocol/snapshot.ts';
import { StandInClaude } from '../test/support/stand-in-claude.ts';
import { sleep } from '../test/support/wait.ts';
import { type Daemon, World } from '../test/support/world.ts';

export interface Size {
  readonly sessions: number;
  readonly bystanders: number;
}

/** A running daemon among idle sessions and unrelated processes, and the instruments to time it. */
export class Stage {
  readonly world: World;
  readonly daemon: Daemon;
  readonly sessions: readonly [StandInClaude, ...StandInClaude[]];

  static async build({ sessions, bystanders }: Size): Promise<Stage> {
    const world = new World();
    await once(
      world.spawn('sh', ['-c', `for i in $(seq ${bystanders}); do sleep 3600 & done`], { stdio: 'ignore' }),
      'exit',
    );
    const all: [StandInClaude, ...StandInClaude[]] = [await StandInClaude.launch(world)];
    while (all.length < sessions) all.push(await StandInClaude.launch(world, { folder: `project-${all.length}` }));
    // The first stays hook-driven.
    for (const claude of all.slice(1)) claude.record({ status: 'idle', name: `task-${claude.pid}` });
    return new Stage(world, await world.startDaemon(), all);
  }

  constructor(world: World, daemon: Daemon, sessions: Stage['sessions']) {
    this.world = world;
    this.daemon = daemon;
    this.sessions = sessions;
  }

  /** Milliseconds from `act` until state.json passes `test`. */
  async untilState(act: () => unknown, test: (sessions: WireSession[]) => boolean): Promise<number> {
    const watcher = watch(dirname(this.world.statePath), { signal: AbortSignal.timeout(10_000) });
    const reached = new Promise<number>((resolve, reject) => {
      watcher.on('close', () => reject(new Error(`state.json never passed ${test}`)));
      watcher.on('change', (_event, name) => {
        const at = performance.now();
        if (name === 'state.json' && test(this.world.state().sessions)) resolve(at);
      });
    });
    const start = performance.now();
    const acted = act();
    const end = await reached;
    watcher.close();
    await acted;
    return end - start;
  }

  cpuMs(): number {
    return cpuMsOf(this.daemon.pid);
  }
}

export function cpuMsOf(pid: number): number {
  const tasks = `/proc/${pid}/task`;
  const nanoseconds = readdirSync(tasks).map((task) =>
    Number.parseInt(readFileSync(`${tasks}/${task}/schedstat`, 'utf8'), 10),
  );
  return nanoseconds.reduce((sum, value) => sum + value) / 1e6;
}

export function rssMegabytes(pid: number | 'self'): number {
  return Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

export async function timed(act: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await act();
  return performance.now() - start;
}

/** Pauses before each sample, since real events find the daemon asleep and its caches cold. */
export async function sample(
  count: number,
  measure: (index: number) => Promise<number>,
  pauseMs = 20,
): Promise<number[]> {
  const samples: number[] = [];
  while (samples.length < count) {
    await sleep(pauseMs * (1 + Math.random()));
    samples.push(await measure(samples.length));
  }
  return samples;
}
