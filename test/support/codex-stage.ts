/** The real adapter and resolver on a virtual clock, with shells that hold the files and ports that Codex would. */
import { once } from 'node:events';
import { appendFileSync, readlinkSync, utimesSync } from 'node:fs';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { vi } from 'vitest';
import type { SessionObserver } from '../../src/seams/agents/agent.ts';
import { CodexAdapter } from '../../src/seams/agents/codex/adapter.ts';
import { attempt } from '../../src/seams/process/files.ts';
import { newThreadId, rolloutPath, rolloutText } from './codex-lines.ts';
import { StandInServer, type StandInThread } from './codex-server.ts';
import { replaySession } from './replay.ts';
import { test as base } from './test.ts';
import { until } from './wait.ts';
import type { World } from './world.ts';

export const SHARED_SERVER_ARGS = ['app-server', '--listen', 'unix://', '--managed-daemon'];

/** A process that can run turns: the shared server, or a TUI. */
class Host {
  readonly pid: number;
  readonly #world: World;
  readonly #shell: ReturnType<World['spawn']>;
  #lastFd = 4;

  constructor(world: World, ...sockets: (Server | Socket)[]) {
    this.#world = world;
    const descriptors = sockets.map((socket) => Object(socket)._handle.fd);
    this.#shell = world.spawn('sh', [], { stdio: ['pipe', 'pipe', 'pipe', ...descriptors] });
    this.#shell.stdin.on('error', () => {});
    this.pid = this.#shell.pid ?? 0;
  }

  /** Blocks, so that the lock is held by the time its event is read. */
  lock(id: string): void {
    const path = this.#world.write(`.codex/thread-writer-locks/${id}.lock`, '');
    utimesSync(path, new Date(), new Date());
    const fd = ++this.#lastFd;
    this.#shell.stdin.write(`exec ${fd}<${path}\n`);
    while (attempt(() => readlinkSync(`/proc/${this.pid}/fd/${fd}`)) !== path);
  }

  async startCommand(callId: string): Promise<void> {
    this.#shell.stdin.write(`CODEX_THREAD_ID=t CODEX_TOOL_CALL_ID=${callId} sh -c 'echo; sleep 999; :' &\n`);
    await once(this.#shell.stdout, 'data');
  }
}

export interface StagedTui extends ReturnType<typeof replaySession> {
  readonly host: Host;
  readonly port: number;
  readonly observer: SessionObserver;
  readonly isEmbedded: boolean;
  status(): string;
  /** Its statuses after each step, without repeats. */
  readonly history: string[];
}

export class Stage {
  readonly server = new StandInServer();
  readonly world: World;
  readonly tuis = new Set<StagedTui>();
  adapter = new CodexAdapter({ usesServer: true, namingModel: undefined });
  readonly #serverHost: Host;
  readonly #owners = new Map<string, StagedTui>();
  readonly #paths = new Map<string, string>();

  constructor(world: World) {
    this.world = world;
    this.#serverHost = new Host(world);
    world.write('.codex/app-server-daemon/daemon.pid', JSON.stringify({ pid: this.#serverHost.pid }));
    world.folder('.codex/thread-writer-locks');
  }

  configure(usesServer: boolean, namingModel?: string): void {
    this.adapter = new CodexAdapter({ usesServer, namingModel });
  }

  async openTui({
    isEmbedded = false,
    args = [] as string[],
    folder = 'project',
    env = {},
    connects = true,
  } = {}): Promise<StagedTui> {
    const listener = createServer();
    await once(listener.listen(0, '127.0.0.1'), 'listening');
    const { port } = listener.address() as AddressInfo;
    const host = new Host(this.world, listener, ...(connects && !isEmbedded ? [await this.server.admit()] : []));
    listener.close();
    const { pid } = host;
    const environment = { ...this.world.env, ...env };
    const cwd = this.world.folder(folder);
    const process = { pid, innerPid: pid, startTicks: '1', startedAt: Date.now(), cwd, args, environment };
    const session = replaySession('codex', process);
    const tty = this.world.write('screen', '');
    const observer = this.adapter.observe(process, { ...session, current: () => ({ ...session.current(), tty }) });
    const tui = { ...session, host, port, observer, isEmbedded, status: () => session.row().status, history: [] };
    this.tuis.add(tui);
    return tui;
  }

  closeTui(tui: StagedTui): void {
    this.tuis.delete(tui);
    tui.observer.stop();
  }

  /** Loads a thread in whichever process runs that TUI's turns. */
  load(tui: StagedTui, { id = newThreadId(), ...fields }: Partial<StandInThread> = {}): string {
    const path = fields.path ?? this.world.path(rolloutPath(id));
    this.#owners.set(id, tui);
    this.#paths.set(id, path);
    if (!tui.isEmbedded)
      this.server.threads.set(id, { port: fields.ephemeral ? undefined : tui.port, ...fields, id, path });
    if (!fields.ephemeral) this.#hostOf(id).lock(id);
    return id;
  }

  /** Loads a thread, and waits until that has been noticed. */
  async start(tui: StagedTui, fields: Partial<StandInThread> = {}): Promise<string> {
    const id = this.load(tui, fields);
    if (!tui.isEmbedded) this.server.setStatus(id, 'idle');
    await this.pass(400);
    return id;
  }

  async status(id: string, type: string, ...flags: string[]): Promise<void> {
    this.server.setStatus(id, type, ...flags);
    await this.pass(1);
  }

  append(id: string, ...entries: object[]): void {
    appendFileSync(this.#paths.get(id) ?? '', rolloutText(...entries));
  }

  async log(id: string, ...entries: object[]): Promise<void> {
    this.append(id, ...entries);
    await this.pass(5);
  }

  fire(id: string, event: string, fields: object = {}, args = SHARED_SERVER_ARGS): void {
    const owner = this.#owners.get(id);
    const payload = { session_id: id, transcript_path: this.#paths.get(id), cwd: owner?.current().cwd, ...fields };
    const hook = { event, payload, at: Date.now() };
    if (owner?.isEmbedded) owner.observer.hook(hook);
    else this.adapter.helperHook(hook, { pid: this.#serverHost.pid, args, environment: this.world.env });
  }

  async hook(...args: Parameters<Stage['fire']>): Promise<void> {
    this.fire(...args);
    await this.pass(1);
  }

  /** As when the user approves: the command starts, and the screen is drawn again. */
  async run(id: string, callId: string, { redraws = true } = {}): Promise<void> {
    await this.#hostOf(id).startCommand(callId);
    if (redraws) this.world.write('screen', 'drawn');
  }

  /** Lets all real input be read, then moves the clock. */
  async pass(ms: number): Promise<void> {
    await this.#settle();
    await vi.advanceTimersByTimeAsync(ms);
    await this.#settle();
  }

  #hostOf(id: string): Host {
    const owner = this.#owners.get(id);
    return owner?.isEmbedded ? owner.host : this.#serverHost;
  }

  async #settle(): Promise<void> {
    await until(() => this.adapter.health().connection !== 'connecting');
    await this.server.quiet();
    for (let turn = 0; turn < 3; turn++) await nextTurn();
    for (const { history, status } of this.tuis) if (history.at(-1) !== status()) history.push(status());
  }
}

export const test = base.extend<{ stage: Stage }>({
  stage: async ({ world }, use) => {
    vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout'] });
    const stage = new Stage(world);
    await stage.server.listen(world.path('.codex/app-server-control/app-server-control.sock'));
    await use(stage);
    for (const tui of stage.tuis) stage.closeTui(tui);
    stage.server.close();
    vi.useRealTimers();
  },
});
