/** Jumps on a headless sway, which these need along with foot and tmux. Each builds a world of its own. */
import { appendFileSync, statSync } from 'node:fs';
import { Desktop } from '../test/e2e/support/desktop.ts';
import { subprocessFootprint } from '../test/support/subprocesses.ts';
import { type TitledAgent, titledAgent } from '../test/support/titled-agent.ts';
import { sleep, until } from '../test/support/wait.ts';
import { World } from '../test/support/world.ts';
import { type Figure, ms } from './report.ts';
import { rssMegabytes, Stage, sample, timed } from './stage.ts';

const SESSIONS = 50;
const SAMPLES = 60;
const SPIN_SECONDS = 5;
const SPINNER = [...'⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'];

/** The first two are in tmux, each with a server and a window of its own. The rest have a foot each. */
async function openSessions(world: World, desktop: Desktop): Promise<TitledAgent[]> {
  const agents: TitledAgent[] = [];
  while (agents.length < SESSIONS) {
    const name = `agent-${agents.length}`;
    const { script, started } = titledAgent(world, name);
    const tmux = ['tmux', '-f', '/dev/null', '-S', world.path(`tmux/${name}`), 'new-session'];
    await desktop.showWorkspace(1 + Math.floor(agents.length / 5));
    desktop.spawn('foot', [...(agents.length < 2 ? tmux : []), script]);
    agents.push(await started());
    await until(async () => (await desktop.windows()).length === agents.length);
  }
  return agents;
}

async function* measure(world: World, desktop: Desktop): AsyncGenerator<Figure> {
  const agents = await openSessions(world, desktop);
  const [first, ...rest] = agents as [TitledAgent, ...TitledAgent[]];
  const stage = new Stage(world, await world.startDaemon(), [first, ...rest]);
  await until(() => world.state().sessions.filter((row) => row.hyprland).length === SESSIONS);
  const terminal = world.terminal({ env: desktop.env });
  const time = (line: string) =>
    timed(async () => {
      if ((await terminal.run(`${line} >/dev/null`)) !== 0)
        throw new Error(`${line} failed:\n${terminal.output.slice(-300)}`);
    });

  /** Only these two are red, so `attention` goes from one to the other. */
  async function between(pair: readonly TitledAgent[]): Promise<{ floor: number[]; attention: number[] }> {
    for (const agent of agents) agent.record({ status: pair.includes(agent) ? 'waiting' : 'busy' });
    await sleep(500);
    const addresses = pair.map(({ pid }) => world.rowOf(pid)?.hyprland?.address);
    const floor = await sample(SAMPLES, (index) => time(`swaymsg '[con_id=${addresses[index % 2]}] focus'`));
    const attention = await sample(SAMPLES, async (index) => {
      const elapsed = await time('switchboard-ctl attention');
      if ((await desktop.focused())?.id !== addresses[index % 2]) throw new Error('attention went to the wrong window');
      return elapsed;
    });
    return { floor, attention };
  }

  const inTmux = await between(agents.slice(0, 2));
  const inFoot = await between(agents.slice(-2));
  yield ms(`Floor: swaymsg focus, ${SESSIONS} windows`, inFoot.floor);
  yield ms('`attention` to a focused foot', inFoot.attention);
  yield ms('Floor: swaymsg focus, the tmux windows', inTmux.floor);
  yield ms('`attention` to a pane of tmux in foot', inTmux.attention);

  await sleep(2000);
  const spinning = agents.slice(-10).map(({ pid, name }) => ({ name, tty: world.rowOf(pid)?.tty ?? '' }));
  const [cpu, footprint] = [stage.cpuMs(), subprocessFootprint(stage.daemon.pid)];
  const writes = new Set([statSync(world.statePath).mtimeMs]);
  for (let frame = 0; frame < SPIN_SECONDS * 10; frame++) {
    for (const { tty, name } of spinning) appendFileSync(tty, `\x1b]2;${SPINNER[frame % SPINNER.length]} ${name}\x07`);
    await sleep(100);
    writes.add(statSync(world.statePath).mtimeMs);
  }
  yield { name: 'Ten spinning titles: CPU', unit: '%', samples: [(stage.cpuMs() - cpu) / (SPIN_SECONDS * 10)] };
  yield { name: 'Ten spinning titles: state writes', unit: '', samples: [writes.size - 1] };
  const faults = subprocessFootprint(stage.daemon.pid) - footprint;
  yield { name: 'Ten spinning titles: subprocess page faults', unit: '', samples: [faults] };
  yield { name: `RSS with ${SESSIONS} windows`, unit: 'MB', samples: [rssMegabytes(stage.daemon.pid)] };

  const server = await desktop.run('tmux', '-S', world.path(`tmux/${first.name}`), 'display', '-p', '#{pid}');
  const hook = first.hookLine('PostToolUse');
  /** Keeps a jump that cannot finish under way for each sample. */
  const besideHung = (line: string) =>
    sample(20, async () => {
      void world.ctl('focus', `${first.pid}`);
      await sleep(20);
      return time(line);
    });
  process.kill(Number(server), 'SIGSTOP');
  yield ms('`attention` beside a hung tmux', await besideHung('switchboard-ctl attention'));
  process.kill(desktop.pid, 'SIGSTOP');
  yield ms('Hook beside a hung tmux and sway', await besideHung(hook));
}

export async function* navigate(): AsyncGenerator<Figure> {
  const world = new World();
  try {
    const missing = await world.run('sh', [
      '-c',
      'for p in sway foot tmux; do command -v $p >/dev/null || echo $p; done',
    ]);
    if (missing.stdout) console.error(`navigate needs ${missing.stdout.trim().split('\n').join(', ')}`);
    else yield* measure(world, await Desktop.start(world, 'sway'));
  } finally {
    await world.dispose();
  }
}
