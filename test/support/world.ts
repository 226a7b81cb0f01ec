import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import {
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Snapshot, WireSession } from '../../src/protocol/snapshot.ts';
import { attempt } from '../../src/seams/process/files.ts';
import { listPids, readEnvironment } from '../../src/seams/process/proc.ts';
import { Terminal } from './terminal.ts';
import { PTY, ROOT, STAND_IN } from './tools.ts';
import { until } from './wait.ts';

export interface Outcome {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface Daemon {
  readonly pid: number;
  log(): string;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

type Variables = Record<string, string | undefined>;

/** This checkout, unless the variable names an installed copy. */
const PACKAGE = process.env.SWITCHBOARD_PACKAGE ?? ROOT;

/** A scratch home and scope, with the product and a stand-in `claude` on its PATH. It never sees real sessions. */
export class World {
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), 'sb-')));
  readonly bin = join(this.home, '.local/bin');
  readonly socketPath = join(this.home, 'run/switchboard.sock');
  readonly hubSocketPath = join(this.home, 'run/switchboard-hub.sock');
  readonly statePath = join(this.home, '.cache/switchboard/state.json');
  readonly env: Variables = {
    HOME: this.home,
    PATH: [this.bin, dirname(process.execPath), process.env.PATH].join(':'),
    XDG_RUNTIME_DIR: dirname(this.socketPath),
    SWITCHBOARD_SCOPE: randomUUID(),
    TEST_WORLD: this.home,
    LANG: 'C.UTF-8',
    TERM: 'xterm-256color',
    PS1: '',
  };

  constructor() {
    mkdirSync(dirname(this.socketPath), { mode: 0o700 });
    this.link('.local/bin/claude', this.installStandIn('.local/share/claude/versions/2.1.0'));
    const { bin } = JSON.parse(readFileSync(join(PACKAGE, 'package.json'), 'utf8'));
    for (const [name, target] of Object.entries<string>(bin)) this.link(`.local/bin/${name}`, join(PACKAGE, target));
  }

  /** A path in the home folder, with its parent made. */
  path(relative: string): string {
    const path = join(this.home, relative);
    mkdirSync(dirname(path), { recursive: true });
    return path;
  }

  folder(relative: string): string {
    mkdirSync(join(this.home, relative), { recursive: true });
    return join(this.home, relative);
  }

  write(relative: string, content: string, mode = 0o644): string {
    writeFileSync(this.path(relative), content, { mode });
    return this.path(relative);
  }

  link(relative: string, target: string): string {
    rmSync(this.path(relative), { force: true });
    symlinkSync(target, this.path(relative));
    return this.path(relative);
  }

  installStandIn(relative: string): string {
    copyFileSync(STAND_IN, this.path(relative));
    return this.path(relative);
  }

  spawn(command: string, args: readonly string[] = [], { env, ...options }: SpawnOptions = {}) {
    // Detached, so that nothing takes the terminal of whoever runs the tests for its own.
    const child = spawn(command, args, { cwd: this.home, detached: true, ...options, env: { ...this.env, ...env } });
    return child as ChildProcess & { [Stream in 'stdin' | 'stdout' | 'stderr']: NonNullable<ChildProcess[Stream]> };
  }

  async run(
    command: string,
    args: readonly string[] = [],
    { input = '', ...options }: SpawnOptions & { input?: string } = {},
  ) {
    const child = this.spawn(command, args, options);
    const outcome: Outcome = { code: null, stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream].setEncoding('utf8').on('data', (text) => {
        outcome[stream] += text;
      });
    }
    child.stdin.on('error', () => {}).end(input);
    [outcome.code] = await once(child, 'close');
    return outcome;
  }

  ctl(...args: string[]): Promise<Outcome> {
    return this.run('switchboard-ctl', args);
  }

  terminal({ cwd = this.home, env = {} as Variables, columns = 100, rows = 24 } = {}): Terminal {
    return new Terminal(this.spawn(PTY, [`${columns}`, `${rows}`, 'sh', '-i'], { cwd, env }) as never);
  }

  startDaemon(args: readonly string[] = [], env: Variables = {}): Promise<Daemon> {
    return this.startServer('switchboard', args, env);
  }

  /** Waits until it logs that it has started. */
  async startServer(command: string, args: readonly string[], env: Variables): Promise<Daemon> {
    const child = this.spawn(command, args, { env });
    const closed = once(child, 'close');
    let log = '';
    child.stderr.setEncoding('utf8').on('data', (text) => {
      log += text;
    });
    await until(
      () => log.includes(' started: '),
      () => log,
    );
    return {
      pid: child.pid ?? 0,
      log: () => log,
      async stop(signal = 'SIGTERM') {
        child.kill(signal);
        await closed;
      },
    };
  }

  state(): Snapshot {
    return JSON.parse(readFileSync(this.statePath, 'utf8'));
  }

  pids(): number[] {
    return this.state().sessions.map(({ pid }) => pid);
  }

  rowOf(pid: number): WireSession | undefined {
    return attempt(() => this.state())?.sessions.find((session) => session.pid === pid);
  }

  /** Waits until the session is in state.json with these fields. */
  row(pid: number, expected: Partial<WireSession> = {}, timeoutMs?: number): Promise<WireSession> {
    const matching = () => {
      const row = this.rowOf(pid);
      return row && Object.entries(expected).every(([key, value]) => row[key as keyof WireSession] === value)
        ? row
        : undefined;
    };
    const describe = () =>
      `pid ${pid} with ${JSON.stringify(expected)} in ${attempt(() => readFileSync(this.statePath, 'utf8'))}`;
    return until(matching, describe, timeoutMs);
  }

  async gone(pid: number): Promise<void> {
    await until(() => !this.pids().includes(pid));
  }

  /** Everything started from this world carries its marker, and nothing else does. */
  processes(): number[] {
    return listPids().filter((pid) => readEnvironment(pid)?.TEST_WORLD === this.home);
  }

  async dispose(): Promise<void> {
    await until(() => this.processes().map((pid) => attempt(() => process.kill(pid, 'SIGKILL'))).length === 0);
    rmSync(this.home, { recursive: true, force: true, maxRetries: 3 });
  }
}
