import { type SpawnOptions, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { WireSession } from '../../../src/protocol/snapshot.ts';
import { quote } from '../../support/terminal.ts';
import { ROOT } from '../../support/tools.ts';
import { until } from '../../support/wait.ts';
import { World } from '../../support/world.ts';

/** Numbers that no account has. */
export const USER = 61_001;
export const OTHER_USER = 61_002;

/** A world with mounts and limits of its own, so that breaking it leaves the machine alone. */
export class ConfinedWorld extends World {
  #entry: string[] = [];
  #uid: number | undefined;
  /** The checkout may be in a folder that only its owner can enter. */
  #checkout = ROOT;

  /** Its user is root in a user namespace, which has its own inotify limits. */
  static async withLimits(): Promise<ConfinedWorld> {
    const world = new ConfinedWorld();
    await world.#confine(['--user', '--map-root-user'], ['--user', '--preserve-credentials']);
    return world;
  }

  /** Its user is an ordinary one, with a /tmp and /run of its own. Only the real root can make one. */
  static async ofOrdinaryUser(): Promise<ConfinedWorld> {
    const world = new ConfinedWorld();
    await world.#confine([], []);
    const checkout = world.folder('checkout');
    const { bin } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
    for (const [name, target] of Object.entries<string>(bin)) world.link(`.local/bin/${name}`, join(checkout, target));
    const node = world.write('.local/bin/node', '');
    world.giveToUser();
    const [home, fresh] = [quote(world.home), '/run/tmp'];
    await world.administer(`
      mount --bind -o ro ${quote(ROOT)} ${quote(checkout)}
      mount --bind -o ro ${quote(process.execPath)} ${quote(node)}
      mount -t tmpfs none /run
      mkdir ${fresh} && mount -t tmpfs -o mode=1777 none ${fresh}
      mkdir -p ${fresh}/home && mount --rbind ${home} ${fresh}/home
      mount --rbind ${fresh} /tmp
      mkdir -p ${home} && mount --rbind /tmp/home ${home}`);
    world.#uid = USER;
    world.#checkout = checkout;
    return world;
  }

  async #confine(unshareFlags: string[], enterFlags: string[]): Promise<void> {
    onTestFinished(() => this.dispose());
    const holder = this.spawn('unshare', [...unshareFlags, '--mount', 'sh', '-c', 'echo; exec sleep 1000']);
    const [isUp] = await Promise.race([once(holder.stdout, 'data'), once(holder, 'exit').then(() => [])]);
    if (!isUp) throw new Error('this test needs namespaces of its own');
    this.#entry = ['--target', String(holder.pid), '--mount', ...enterFlags];
  }

  /** What the test has written in the home folder. */
  giveToUser(): void {
    const { status } = spawnSync('chown', ['-hR', `${USER}:${USER}`, this.home]);
    if (status !== 0) throw new Error('this test needs root, to make users of its own');
  }

  /** Runs a script as the root of this world's namespaces. */
  async administer(script: string): Promise<string> {
    const args = [...this.#entry, 'sh', '-ec', script];
    const { status, stdout, stderr } = spawnSync('nsenter', args, { encoding: 'utf8', cwd: '/' });
    if (status !== 0) throw new Error(`${script}\n${stderr}`);
    return stdout;
  }

  override spawn(command: string, args: readonly string[] = [], { uid = this.#uid, ...options }: SpawnOptions = {}) {
    if (this.#entry.length === 0) return super.spawn(command, args, options);
    const user = uid === undefined ? [] : ['--setuid', String(uid), '--setgid', String(uid)];
    const program = ['env', '-C', String(options.cwd ?? this.home), command.replace(ROOT, this.#checkout), ...args];
    return super.spawn('nsenter', [...this.#entry, ...user, ...program], options);
  }

  async listed(): Promise<WireSession[]> {
    return JSON.parse((await this.ctl('list', '--json')).stdout || '{}').sessions ?? [];
  }

  /** Asks the daemon, since state.json may be what is broken. */
  async shows(pid: number, status: string): Promise<void> {
    let rows: WireSession[] = [];
    const isShown = async () => {
      rows = await this.listed();
      return rows.some((row) => row.pid === pid && row.status === status);
    };
    await until(isShown, () => `${pid} as ${status} in ${JSON.stringify(rows)}`);
  }

  /** What `doctor` holds against the daemon itself. */
  async daemonFaults(): Promise<string[]> {
    const findings: Record<string, string>[] = JSON.parse((await this.ctl('doctor', '--json')).stdout);
    return findings.flatMap(({ subject, state, message = '' }) =>
      subject === 'Daemon' && state === 'fault' ? [message] : [],
    );
  }
}
