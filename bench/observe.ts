import { once } from 'node:events';
import type { WireSession } from '../src/protocol/snapshot.ts';
import { StandInClaude } from '../test/support/stand-in-claude.ts';
import { sleep } from '../test/support/wait.ts';
import { type Figure, ms } from './report.ts';
import { rssMegabytes, type Stage, sample, timed } from './stage.ts';

const IDLE_SECONDS = 20;
const STORM_SECONDS = 10;
const SETTLE_MS = 4000;

function rowHas(pid: number, test: (row: WireSession) => unknown) {
  return (sessions: WireSession[]) => sessions.some((row) => row.pid === pid && test(row));
}

export async function* idle(stage: Stage): AsyncGenerator<Figure> {
  await sleep(SETTLE_MS);
  const before = stage.cpuMs();
  await sleep(IDLE_SECONDS * 1000);
  yield { name: 'Idle CPU', unit: 'ms/min', samples: [((stage.cpuMs() - before) * 60) / IDLE_SECONDS] };
  yield { name: 'Idle RSS', unit: 'MB', samples: [rssMegabytes(stage.daemon.pid)] };
  const bare = stage.world.spawn(process.execPath, ['-e', 'setTimeout(console.log, 300); process.stdin.resume()']);
  await once(bare.stdout, 'data');
  yield { name: 'Floor: RSS of bare Node', unit: 'MB', samples: [rssMegabytes(bare.pid ?? 0)] };
}

export async function* statuses(stage: Stage): AsyncGenerator<Figure> {
  const [hooked, native = hooked] = stage.sessions;
  const turns = [
    { line: hooked.hookLine('UserPromptSubmit'), status: 'working' },
    { line: hooked.hookLine('Stop'), status: 'idle' },
  ] as const;
  const turnAt = (index: number) => turns[index % 2 ? 1 : 0];
  const run = (line: string) => hooked.terminal.run(line);
  yield ms('Floor: /bin/true as a hook', await sample(40, () => timed(() => run('/bin/true'))));
  yield ms('Hook command', await sample(40, (index) => timed(() => run(turnAt(index).line))));
  const hookToState = (index: number) =>
    stage.untilState(
      () => run(turnAt(index).line),
      rowHas(hooked.pid, (row) => row.status === turnAt(index).status),
    );
  yield ms('Hook to `state.json`', await sample(40, hookToState));

  const fileToState = (write: () => void, status: string) =>
    stage.untilState(
      write,
      rowHas(native.pid, (row) => row.status === status),
    );
  const [green, red, amber]: [number[], number[], number[]] = [[], [], []];
  await sample(20, async () => {
    green.push(await fileToState(() => native.prompted(), 'working'));
    await sleep(20);
    red.push(await fileToState(() => native.record({ status: 'waiting' }), 'permission'));
    return amber.push(await fileToState(() => native.record({ status: 'idle' }), 'idle'));
  });
  yield ms('Session file to green', green);
  yield ms('Session file to red', red);
  yield ms('Session file to amber (held against flicker)', amber);
}

export async function* lifecycle(stage: Stage): AsyncGenerator<Figure> {
  const [starts, stops, deaths]: [number[], number[], number[]] = [[], [], []];
  const terminal = stage.world.terminal();
  const total = stage.sessions.length;
  await terminal.run(':');
  await sample(20, async () => {
    let pid = 0;
    const launch = async () => {
      ({ pid } = await StandInClaude.launch(stage.world, { terminal }));
    };
    starts.push(await stage.untilState(launch, (sessions) => sessions.length > total));
    await sleep(500);
    stops.push(
      await stage.untilState(
        () => terminal.type('\x1a'),
        rowHas(pid, (row) => row.suspended),
      ),
    );
    await sleep(20);
    return deaths.push(
      await stage.untilState(
        () => process.kill(pid, 'SIGKILL'),
        (sessions) => sessions.length === total,
      ),
    );
  });
  yield ms('Start of an agent to visible', starts);
  yield ms('Ctrl-Z to suspended', stops);
  yield ms('Death to gone', deaths);
}

export async function* forkStorm(stage: Stage): AsyncGenerator<Figure> {
  const { world, sessions } = stage;
  // Like a build: most processes are brief, and a few compile for a while.
  const jobs = 'sleep 2 >&- 2>&- & for j in $(seq 98); do /bin/true; done &';
  const storm = () => world.run('sh', ['-c', `for i in $(seq ${STORM_SECONDS * 10}); do ${jobs} sleep 0.1; done`]);
  await sleep(SETTLE_MS);
  const before = stage.cpuMs();
  const elapsed = await timed(storm);
  yield { name: 'CPU beside 1,000 forks a second', unit: '%', samples: [(100 * (stage.cpuMs() - before)) / elapsed] };

  const terminal = world.terminal();
  await terminal.run(':');
  const raging = storm();
  const floor: number[] = [];
  const start = async () => {
    let pid = 0;
    const launch = async () => {
      const startedAt = performance.now();
      ({ pid } = await StandInClaude.launch(world, { terminal }));
      floor.push(performance.now() - startedAt);
    };
    const visibleAfter = await stage.untilState(launch, (rows) => rows.length > sessions.length);
    process.kill(pid, 'SIGKILL');
    await world.gone(pid);
    return visibleAfter;
  };
  yield ms('Start of an agent to visible, beside them', await sample(15, start, 300));
  yield ms('Floor: its own first output, beside them', floor);
  await raging;
}
