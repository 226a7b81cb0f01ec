import { execFileSync } from 'node:child_process';
import { openSync, readFileSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import type { HostStatus } from '../../src/protocol/hosts.ts';
import type { WireSession } from '../../src/protocol/snapshot.ts';
import { attempt } from '../../src/seams/process/files.ts';
import { rowsNow } from './navigation.ts';
import { until } from './wait.ts';
import type { World } from './world.ts';

export const STARTED_AT = '2026-03-01T10:00:00.123456789Z';

/** The destination is the third word from the end. */
const STAND_IN_SSH = `#!/bin/sh
eval "host=\\$HOME/hosts/\\\${$(($# - 2))}"
echo "$$ $SSH_ASKPASS_REQUIRE $*" >> "$host.runs"
. "$host"
`;

export function remoteRow(pid: number, fields: object = {}) {
  const usual = { cwd: '/srv/app', tty: '/dev/pts/3', started_at: STARTED_AT, focused: false, agent: 'claude' };
  return { pid, ...usual, status: 'idle', ...fields };
}

export function frameOf(host: unknown, sessions: unknown, fields: object = {}): string {
  return `${JSON.stringify({ host, snapshot: { schema_version: 3, sessions, updated_at: STARTED_AT, ...fields } })}\n`;
}

/** A destination of a stand-in ssh, which prints whatever it is given. */
export class StandInHost {
  readonly name: string;
  readonly #world: World;
  readonly #pipePath: string;
  #pipe: Socket;

  constructor(world: World, name: string) {
    this.#world = world;
    this.name = name;
    this.#pipePath = world.path(`hosts/${name}.pipe`);
    this.#pipe = this.#makePipe();
    world.write('.local/bin/ssh', STAND_IN_SSH, 0o755);
    this.behave();
  }

  get flags(): string[] {
    return ['-remote', this.name];
  }

  /** What the next ssh does instead of streaming. */
  behave(script = `exec cat ${this.#pipePath}`): void {
    this.#world.write(`hosts/${this.name}`, script);
  }

  /** A line for each ssh so far: its pid, SSH_ASKPASS_REQUIRE and arguments. */
  runs(): string[] {
    return (
      attempt(() =>
        readFileSync(this.#world.path(`hosts/${this.name}.runs`), 'utf8')
          .split('\n')
          .slice(0, -1),
      ) ?? []
    );
  }

  write(text: string): Promise<unknown> {
    return new Promise((resolve) => this.#pipe.write(text, resolve));
  }

  send(...sessions: object[]): Promise<unknown> {
    return this.write(frameOf(this.name, sessions));
  }

  /** Kills the newest ssh. What is sent from now on is for the next. */
  cut(): void {
    const old = this.#pipe;
    this.#pipe = this.#makePipe();
    process.kill(Number.parseInt(this.runs().at(-1) ?? '', 10), 'SIGKILL');
    old.destroy();
  }

  #makePipe(): Socket {
    rmSync(this.#pipePath, { force: true });
    execFileSync('mkfifo', [this.#pipePath]);
    return new Socket({ fd: openSync(this.#pipePath, 'r+'), readable: false }).unref();
  }
}

function fits(value: object, expected: object): boolean {
  return Object.entries(expected).every(([key, wanted]) => value[key as keyof object] === wanted);
}

/** Waits for a row of the aggregate view. */
export async function untilListed(world: World, expected: Partial<WireSession>): Promise<WireSession> {
  let rows: WireSession[] = [];
  const find = async () => {
    rows = await rowsNow(world);
    return rows.find((row) => fits(row, expected));
  };
  return until(find, () => `${JSON.stringify(expected)} in ${JSON.stringify(rows)}`, 20_000);
}

export async function untilUnlisted(world: World, expected: Partial<WireSession>): Promise<void> {
  await until(async () => !(await rowsNow(world)).some((row: WireSession) => fits(row, expected)), undefined, 20_000);
}

/** Waits until `hosts` gives the destination this state, or this cause of failure. */
export async function untilHost(world: World, destination: string, word: string, timeoutMs = 20_000) {
  let hosts: HostStatus[] = [];
  const find = async () => {
    hosts = JSON.parse((await world.ctl('hosts', '--json')).stdout);
    return hosts.find(
      (host) => host.destination === destination && [host.state, host.failure?.cause].includes(word as never),
    );
  };
  return until(find, () => `${word} in ${JSON.stringify(hosts)}`, timeoutMs);
}
