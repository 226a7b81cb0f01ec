import { askAt, connect } from '../../src/protocol/client.ts';
import { callOn } from '../../src/protocol/hub-client.ts';
import type { WireSession } from '../../src/protocol/snapshot.ts';
import { sleep } from '../../test/support/wait.ts';
import type { Daemon, World } from '../../test/support/world.ts';
import { Chance } from './chance.ts';
import { Churn } from './churn.ts';
import { HookLoad } from './hook-load.ts';
import { REMOTE_NAME, Remote } from './remote.ts';
import { Subscribers } from './subscribers.ts';
import { Surroundings } from './surroundings.ts';
import { eventually } from './verdict.ts';

interface Parts {
  readonly world: World;
  readonly daemon: Daemon;
  readonly surroundings: Surroundings;
  readonly remote: Remote;
  readonly hooks: HookLoad;
  /** A bar that stays for the whole soak. */
  readonly barPid: number;
}

type HubRow = Pick<WireSession, 'status'> & { address: string; remote?: boolean };

const startHub = (world: World) => world.startServer('switchboard-hub', ['serve'], {});
const statusesOf = (rows: readonly Pick<WireSession, 'pid' | 'status'>[]) =>
  Object.fromEntries(rows.map(({ pid, status }) => [pid, status]));

/** One daemon, and all that goes on around it. */
export class Soak {
  readonly restarts: Record<string, number> = {};
  readonly churn: Churn;
  readonly subscribers: Subscribers;
  readonly parts: Parts;
  readonly #chance: Chance;
  #hub: Daemon;
  #hubLogs = '';

  static async start(world: World, seed: string): Promise<Soak> {
    world.write('.config/switchboard/history.json', '{"enabled":true,"detail":"full"}');
    world.write('.config/switchboard/config.json', '{"notifications":{"long_turn":"1s"}}');
    const surroundings = new Surroundings(world);
    await surroundings.start();
    const [remote, hooks] = [await Remote.start(world), await HookLoad.start(world)];
    const daemon = await world.startDaemon(['-remote', REMOTE_NAME]);
    const barPid = world.spawn('switchboard-polybar', [], { stdio: 'ignore' }).pid ?? 0;
    return new Soak({ world, daemon, surroundings, remote, hooks, barPid }, await startHub(world), seed);
  }

  constructor(parts: Parts, hub: Daemon, seed: string) {
    this.parts = parts;
    this.#hub = hub;
    this.#chance = new Chance(`${seed} restarts`);
    this.churn = new Churn(parts.world, new Chance(`${seed} sessions`));
    this.subscribers = new Subscribers(parts.world, new Chance(`${seed} subscribers`));
  }

  get watched(): Record<string, number> {
    return { daemon: this.parts.daemon.pid, hub: this.#hub.pid, bar: this.parts.barPid };
  }

  /** Everything at once, until the hooks have been sent. */
  async rage(hookCount: number, durationMs: number, restartsHub: boolean): Promise<void> {
    const end = performance.now() + durationMs;
    const repeat = async (act: () => unknown, pauseMs: () => number) => {
      while (performance.now() < end) {
        await act();
        await sleep(pauseMs());
      }
    };
    await Promise.all([
      this.parts.hooks.send(hookCount, durationMs),
      repeat(
        () => this.churn.step(),
        () => 50,
      ),
      repeat(
        () => this.subscribers.step(),
        () => 500,
      ),
      repeat(
        () => this.#restartOne(restartsHub),
        () => this.#chance.below(4000),
      ),
    ]);
  }

  /** Throws unless every interface shows what is so. Then leaves only the sessions that are always there. */
  async check(): Promise<void> {
    const { world, daemon, surroundings, remote } = this.parts;
    await this.#checkStatuses();
    await surroundings.checkJumps();
    const remoteStatuses = async () => {
      const { snapshot } = await askAt(world.socketPath)({ cmd: 'list-all' });
      return snapshot.sessions.flatMap(({ hostname, status }) => (hostname === REMOTE_NAME ? [status] : []));
    };
    await eventually('the remote session', remoteStatuses, [remote.status]);

    this.churn.endAll();
    this.churn.wait(await this.churn.start());
    await eventually('whether a wait is notified', () => surroundings.isNotifying(), true);
    this.churn.endAll();
    this.subscribers.endAll();
    await this.#checkStatuses();
    const [fault] = /.*internal error.*/.exec(daemon.log() + this.#hubLogs + this.#hub.log()) ?? [];
    if (fault) throw new Error(fault);
  }

  async #checkStatuses(): Promise<void> {
    const { world, surroundings, hooks } = this.parts;
    const expected = statusesOf([
      ...[...hooks.senders, ...surroundings.agents].map(({ pid }) => ({ pid, status: 'idle' as const })),
      ...[...this.churn.expected].map(([{ pid }, status]) => ({ pid, status })),
    ]);
    await eventually('state.json', () => statusesOf(world.state().sessions), expected);
    const inHub = async () => {
      const socket = await connect(world.hubSocketPath);
      const { sessions } = await callOn<{ sessions: HubRow[] }>(socket, 'agent_sessions');
      const local = sessions.filter(({ remote }) => !remote);
      return statusesOf(local.map(({ address, status }) => ({ pid: Number(/pid:(\d+)/.exec(address)?.[1]), status })));
    };
    await eventually("the hub's list", inHub, expected);
  }

  async #restartOne(restartsHub: boolean): Promise<void> {
    const { surroundings, remote } = this.parts;
    const victims = {
      sway: () => surroundings.restartSway(),
      tmux: () => surroundings.restartTmux(),
      'D-Bus': () => surroundings.restartBus(),
      ssh: () => remote.killSsh(),
      'remote daemon': () => remote.restartDaemon(),
      ...(restartsHub && { hub: () => this.#restartHub() }),
    };
    const [name, restart] = this.#chance.pick(Object.entries(victims));
    this.restarts[name] = (this.restarts[name] ?? 0) + 1;
    await restart();
  }

  async #restartHub(): Promise<void> {
    await this.#hub.stop('SIGKILL');
    this.#hubLogs += this.#hub.log();
    this.#hub = await startHub(this.parts.world);
  }
}
