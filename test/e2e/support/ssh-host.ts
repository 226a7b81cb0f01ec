import { appendFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../../src/seams/process/files.ts';
import { listPids, readStat } from '../../../src/seams/process/proc.ts';
import { parseStat } from '../../../src/seams/process/stat.ts';
import { titledAgent } from '../../support/titled-agent.ts';
import { ROOT } from '../../support/tools.ts';
import { until } from '../../support/wait.ts';
import { World } from '../../support/world.ts';

export const SSHD = '/usr/sbin/sshd';
let hostsMade = 0;
/** Test files run side by side, in one network. */
const NETWORK = `10.${1 + Number(process.env.VITEST_POOL_ID ?? 0)}`;

async function mustRun(world: World, command: string, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await world.run(command, args, {
    env: { PATH: `${world.env.PATH}:/usr/sbin:/sbin` },
  });
  if (code !== 0) throw new Error(`${command} ${args.join(' ')}: ${stderr}`);
  return stdout;
}

async function keyOf(world: World, name: string): Promise<string> {
  const path = world.path(`ssh/${name}`);
  if (!existsSync(path)) await mustRun(world, 'ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-f', path);
  return readFileSync(`${path}.pub`, 'utf8');
}

/** ssh finds its files through /etc/passwd, not HOME, so the world's own is told of them. */
function configureClient(client: World): string {
  const config = client.path('ssh/config');
  if (existsSync(config)) return config;
  client.write('.local/bin/ssh', `#!/bin/sh\nexec /usr/bin/ssh -F ${config} "$@"\n`, 0o755);
  const lines = [
    'User dev',
    `IdentityFile ${client.path('ssh/id')}`,
    'IdentityAgent none',
    `UserKnownHostsFile ${client.path('ssh/known_hosts')}`,
    'GlobalKnownHostsFile /dev/null',
  ];
  return client.write('ssh/config', `${lines.join('\n')}\n`, 0o600);
}

/** The daemon's ssh in a client's world, and what that runs in a host's. */
export function streamProcesses(world: World): number[] {
  const commandOf = (pid: number) => attempt(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8')) ?? '';
  return world.processes().filter((pid) => commandOf(pid).endsWith('\0remote-stream\0'));
}

/** Another machine: its own hostname, pids, ptys, users and network, a real sshd, and a cable to this one. */
export class SshHost {
  readonly world = new World();
  readonly name: string;
  readonly address: string;
  readonly #client: World;
  readonly #subnet = ++hostsMade;
  /** This machine's end of it. */
  readonly cable = `sb${process.pid}-${this.#subnet}`;
  /** Its init, as seen from here. */
  #pid = 0;
  #log = '';
  /** What its sshd has said. */
  readonly log = () => this.#log;
  #daemon: ReturnType<World['spawn']> | undefined;

  /** `name` is its alias in the client's config. */
  static async start(client: World, name: string, hostname = name): Promise<SshHost> {
    if (!process.env.E2E_ISOLATED) throw new Error('hosts are made only inside test/e2e/isolate.sh');
    const host = new SshHost(client, name);
    await host.#boot(hostname);
    await host.#plugIn();
    await host.startDaemon();
    return host;
  }

  constructor(client: World, name: string) {
    this.#client = client;
    this.name = name;
    this.address = `${NETWORK}.${this.#subnet}.2`;
  }

  /** The arguments of an `nsenter` that runs a command there. */
  inside(...command: string[]): string[] {
    return ['-t', `${this.#pid}`, '-n', '-u', '-m', '-p', ...command];
  }

  run(...command: string[]): Promise<string> {
    return mustRun(this.world, 'nsenter', ...this.inside(...command));
  }

  async startDaemon(): Promise<void> {
    let log = '';
    this.#daemon = this.world.spawn('nsenter', this.inside('switchboard'));
    this.#daemon.stderr.on('data', (text) => {
      log += text;
    });
    await until(
      () => log.includes(' started: '),
      () => log,
      30_000,
    );
  }

  async stopDaemon(): Promise<void> {
    process.kill(-(this.#daemon?.pid ?? Number.NaN), 'SIGTERM');
    await until(() => !existsSync(this.world.socketPath));
  }

  /** A stand-in agent for a login to start. Its pid is the host's own. */
  agent(name: string) {
    const { script, started } = titledAgent(this.world, name);
    return {
      script,
      started: async () => {
        const claude = await started();
        const procStart = parseStat(
          readFileSync(`/proc/${this.#pid}/root/proc/${claude.pid}/stat`, 'utf8'),
        )?.startTicks;
        return {
          name,
          pid: claude.pid,
          row: { hostname: this.name, pid: claude.pid },
          record: (fields: object) => claude.record({ procStart, ...fields }),
          kill: () => this.run('sh', '-c', `kill -9 ${claude.pid}`),
        };
      },
    };
  }

  /** Gives both ends a link-local IPv6 address, and returns the flags of an ssh that goes by it. */
  async addIpv6(): Promise<string> {
    await mustRun(this.world, 'ip', 'address', 'add', 'fe80::1/64', 'dev', this.cable, 'nodad');
    await this.run('ip', 'address', 'add', 'fe80::2/64', 'dev', 'eth0', 'nodad');
    return `-o HostName=fe80::2%%${this.cable} -o HostKeyAlias=${this.address}`;
  }

  /** With the cable out, packets vanish and neither side is told. */
  async setCable(state: 'up' | 'down'): Promise<void> {
    await this.run('ip', 'link', 'set', 'eth0', state);
  }

  /** Puts a program on the PATH of SSH commands, or with no target takes it off. */
  setProgram(name: string, target?: string): void {
    if (target) this.world.link(`path/${name}`, target);
    else rmSync(this.world.path(`path/${name}`));
  }

  async dispose(): Promise<void> {
    // The kernel would take its time, and the next host may get the same address.
    await this.run('ip', 'link', 'delete', 'eth0');
    await this.world.dispose();
  }

  async #boot(hostname: string): Promise<void> {
    const { world } = this;
    const [clientKey, hostKey] = [await keyOf(this.#client, 'id'), await keyOf(world, 'host')];
    appendFileSync(configureClient(this.#client), `Host ${this.name}\n  HostName ${this.address}\n`);
    appendFileSync(this.#client.path('ssh/known_hosts'), `${this.address} ${hostKey}`);
    this.setProgram('node', process.execPath);
    this.setProgram('switchboard-ctl', join(ROOT, 'dist/switchboard-ctl'));
    const {
      HOME: _home,
      TERM: _term,
      PS1: _prompt,
      ...variables
    } = { ...world.env, PATH: world.folder('path') } as World['env'];
    const settings = [
      `HostKey ${world.path('ssh/host')}`,
      `AuthorizedKeysFile ${world.write('ssh/authorized_keys', clientKey)}`,
      `Banner ${world.write('ssh/banner', '')}`,
      'StrictModes no',
      'PidFile none',
      `SetEnv ${Object.entries(variables)
        .map(([name, value]) => `${name}=${value}`)
        .join(' ')}`,
    ];
    const config = world.write('ssh/sshd_config', `${settings.join('\n')}\n`);
    const init = `set -e
      echo ${hostname} > /proc/sys/kernel/hostname
      echo 0 > /proc/sys/net/ipv4/ip_unprivileged_port_start
      mount --bind ${world.write('etc/passwd', `dev:*:1000:1000::${world.home}:/bin/sh\n`)} /etc/passwd
      mount --bind ${world.write('etc/group', 'dev:x:1000:\n')} /etc/group
      mount -t devpts -o newinstance,ptmxmode=666,mode=620 none /dev/pts
      mount --bind /dev/pts/ptmx /dev/ptmx
      unshare --user --map-user=1000 --map-group=1000 ${SSHD} -D -e -f ${config}`;
    const namespaces = '--net --uts --mount --pid --fork --kill-child --mount-proc'.split(' ');
    const machine = world.spawn('unshare', [...namespaces, 'sh', '-c', `${init}; exit`]);
    machine.stderr.on('data', (text) => {
      this.#log += text;
    });
    await until(() => this.#log.includes('Server listening'), this.log, 30_000);
    this.#pid = listPids().find((pid) => readStat(pid)?.parent === machine.pid) ?? 0;
  }

  async #plugIn(): Promise<void> {
    const { cable } = this;
    const ip = (line: string) => mustRun(this.world, 'ip', ...line.split(' '));
    await ip(`link add name ${cable} type veth peer name eth0 netns ${this.#pid}`);
    await ip(`address add ${NETWORK}.${this.#subnet}.1/24 dev ${cable}`);
    await ip(`link set ${cable} up`);
    await this.run('sh', '-c', `ip link set lo up && ip address add ${this.address}/24 dev eth0`);
    await this.setCable('up');
  }
}
