/** Fifty simulated hosts, and inside test/e2e/isolate.sh one real SSH link. */
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createConnection } from 'node:net';
import { attempt } from '../src/seams/process/files.ts';
import { SSHD, SshHost } from '../test/e2e/support/ssh-host.ts';
import { frameOf, StandInHost, untilListed } from '../test/support/stand-in-host.ts';
import { sleep, until } from '../test/support/wait.ts';
import { World } from '../test/support/world.ts';
import { isTui, untilDrawn } from './commands.ts';
import { type Figure, ms } from './report.ts';
import { cpuMsOf, rssMegabytes, Stage, sample, timed } from './stage.ts';

const [HOSTS, SESSIONS] = [50, 20];
const IDLE_SECONDS = 20;
const FLOOD_SECONDS = 5;
const WIREFILTER = '/usr/bin/wirefilter';
const LINK_DELAY_MS = 40;
const LINE_FEED = 0x0a;

/** Subscribes to the aggregate. Returns what times an act, until a whole snapshot has come that holds the mark. */
async function stopwatch(world: World) {
  const socket = createConnection(world.socketPath);
  let chunks: Buffer[] = [];
  let wanted: { mark: string; arrived(at: number): void } | undefined;
  socket.on('data', (chunk: Buffer) => {
    chunks.push(chunk);
    if (chunk.at(-1) !== LINE_FEED) return;
    const at = performance.now();
    if (wanted && Buffer.concat(chunks).includes(wanted.mark)) wanted.arrived(at);
    chunks = [];
  });
  socket.on('error', () => {}).write('{"cmd":"subscribe-all"}\n');
  await once(socket, 'data');
  return async (mark: string, act: () => unknown): Promise<number> => {
    const arrival = new Promise<number>((arrived) => {
      wanted = { mark, arrived };
    });
    const start = performance.now();
    act();
    return (await arrival) - start;
  };
}

/** Each display with all 1,000 rows. `rename` changes the first of them. */
async function* displays(world: World, rename: (name: string) => unknown): AsyncGenerator<Figure> {
  async function* cost(what: string, pid: number, shown: (mark: string) => Promise<unknown>): AsyncGenerator<Figure> {
    const [count, before] = [30, cpuMsOf(pid)];
    yield ms(`1,000 rows: a frame to ${what}`, await sample(count, (index) => timed(() => shown(`z${index}z`)), 60));
    yield ms(`1,000 rows: CPU of ${what} for each`, [(cpuMsOf(pid) - before) / count]);
    yield { name: `1,000 rows: RSS of ${what}`, unit: 'MB', samples: [rssMegabytes(pid)] };
  }
  for (const program of ['switchboard-waybar', 'switchboard-polybar']) {
    const bar = world.spawn(program);
    await once(bar.stdout, 'data');
    yield* cost(`\`${program}\``, bar.pid ?? 0, (mark) => Promise.all([once(bar.stdout, 'data'), rename(mark)]));
    bar.kill();
  }

  world.write('.local/bin/waybar', '#!/bin/sh\nexec sleep 3600\n', 0o755);
  const env = { SWITCHBOARD_WAYBAR_MARKER: world.path('markers/hidden') };
  const broker = world.spawn('switchboard-ctl', ['display', 'serve'], { env });
  const chipHolds = (mark: string) =>
    until(() => attempt(() => readFileSync(world.path('run/switchboard/slot-0.json')).includes(mark)));
  await chipHolds('selector');
  yield* cost('the broker', broker.pid ?? 0, (mark) => Promise.all([rename(mark), chipHolds(mark)]));
  broker.kill();

  const terminal = world.terminal({ columns: 140, rows: 50 });
  await untilDrawn(terminal, 'idle', () => terminal.type('claude-tui\n'));
  const pid = world.processes().find(isTui) ?? 0;
  yield* cost('the live list', pid, (mark) => untilDrawn(terminal, mark, () => rename(mark)));
  const pressed = (index: number) => untilDrawn(terminal, '\x1b', () => terminal.type(index % 2 ? 'k' : 'j'));
  yield ms('1,000 rows: a key to the screen', await sample(30, pressed, 50));
  const before = cpuMsOf(pid);
  await sleep(10_000);
  yield { name: '1,000 rows: idle CPU of the live list', unit: 'ms/min', samples: [6 * (cpuMsOf(pid) - before)] };
  terminal.type('q');
}

async function* simulated({ world: source, sessions }: Stage, world: World): AsyncGenerator<Figure> {
  // A real row, so that the frames are of a real size.
  const template = await source.row(sessions[1]?.pid ?? 0, { status: 'idle' });
  const rowsWith = (name: string) =>
    Array.from({ length: SESSIONS }, (_, index) => ({
      ...template,
      pid: 1000 + index,
      resolved_name: index === 0 ? name : `task-${index}`,
      ssh_logins: [{ connection: `192.0.2.1 ${40_000 + index} 192.0.2.2 22`, terminal: `${index}`, showing: true }],
    }));
  const hosts = Array.from({ length: HOSTS }, (_, index) => new StandInHost(world, `host-${index}`));
  const [first, last] = [hosts[0], hosts.at(-1)] as [StandInHost, StandInHost];
  const daemon = await world.startDaemon(hosts.flatMap((host) => host.flags));
  const stage = new Stage(world, daemon, sessions);
  await Promise.all(hosts.map((host) => host.send(...rowsWith('first'))));
  await until(async () => (await world.ctl('status')).stdout.startsWith(`${HOSTS * SESSIONS} `));

  await sleep(4000);
  const cpuOver = async (seconds: number) => {
    const before = stage.cpuMs();
    await sleep(seconds * 1000);
    return (stage.cpuMs() - before) / seconds;
  };
  yield { name: '50 hosts: idle CPU', unit: 'ms/min', samples: [60 * (await cpuOver(IDLE_SECONDS))] };
  yield { name: '50 hosts: idle RSS', unit: 'MB', samples: [rssMegabytes(daemon.pid)] };
  const terminal = world.terminal();
  const run = (line: string) => timed(() => terminal.run(`${line} >/dev/null`));
  await run(':');
  yield ms('Floor: /bin/true from a shell', await sample(40, () => run('/bin/true')));
  yield ms('50 hosts: `status`', await sample(40, () => run('switchboard-ctl status')));
  const afterChange = async (index: number) => {
    await first.send(...rowsWith(`status-${index}`));
    await sleep(20);
    return run('switchboard-ctl status');
  };
  yield ms('50 hosts: `status` after a change', await sample(40, afterChange));

  const time = await stopwatch(world);
  const change = (mark: string) => {
    const frame = frameOf(first.name, rowsWith(mark));
    return time(`"${mark}"`, () => first.write(frame));
  };
  yield ms('50 hosts: a frame to a subscriber', await sample(100, (index) => change(`change-${index}`), 40));
  yield { name: '50 hosts: RSS after that', unit: 'MB', samples: [rssMegabytes(daemon.pid)] };

  yield* displays(world, (name) => first.send(...rowsWith(name)));

  const flood = world.write('flood', ['one', 'two'].map((name) => frameOf(last.name, rowsWith(name))).join(''));
  last.behave(`while cat ${flood}; do :; done`);
  last.cut();
  await sleep(2000);
  yield { name: '50 hosts: CPU while one floods', unit: '%', samples: [(await cpuOver(FLOOD_SECONDS)) / 10] };
  yield ms("50 hosts: another's frame meanwhile", await sample(40, (index) => change(`beside-${index}`), 40));
  yield { name: '50 hosts: RSS after that too', unit: 'MB', samples: [rssMegabytes(daemon.pid)] };
}

/** Puts wirefilter into the host's cable, between two taps. */
async function delayCable(world: World, { cable, address }: SshHost, delayMs: number): Promise<void> {
  const [own, hub] = [`${address.replace(/2$/, '1')}/24`, world.path('hub')];
  const wiring = `set -e; PATH=$PATH:/usr/sbin:/sbin
    ip address delete ${own} dev ${cable}
    ip link add span type bridge; ip tuntap add far mode tap; ip tuntap add near mode tap
    ip link set ${cable} master span; ip link set far master span; ip address add ${own} dev near
    for link in span far near; do ip link set $link up; done`;
  const { code, stderr } = await world.run('sh', ['-c', wiring]);
  if (code !== 0) throw new Error(stderr);
  world.spawn('vde_switch', ['--hub', '--tap', 'far', '--sock', hub]);
  await until(() => existsSync(`${hub}/ctl`));
  world.spawn('wirefilter', ['-v', `${hub}:tap://near`, '-d', `${delayMs}`]);
}

async function* overSsh(world: World, delayMs = 0): AsyncGenerator<Figure> {
  const box = await SshHost.start(world, 'box');
  const link = delayMs > 0 ? `, ${delayMs} ms link` : '';
  try {
    if (delayMs > 0) await delayCable(world, box, delayMs);
    const { script, started } = box.agent('alpha');
    world.terminal().type(`ssh -t box ${script}\n`);
    const agent = await started();
    agent.record({ status: 'idle' });
    await world.startDaemon(['-remote', 'box']);
    await untilListed(world, { ...agent.row, status: 'idle' });

    const echo = world.spawn('ssh', ['box', '/bin/cat']);
    const roundTrip = () => timed(() => Promise.all([once(echo.stdout, 'data'), echo.stdin.write('line\n')]));
    await roundTrip();
    yield ms(`Floor: a line one way over SSH${link}`, await sample(40, async () => (await roundTrip()) / 2));
    const time = await stopwatch(world);
    const change = (index: number) =>
      time(`"name-${index}"`, () => agent.record({ status: index % 2 ? 'busy' : 'waiting', name: `name-${index}` }));
    yield ms(`Remote session file to a local subscriber${link}`, await sample(40, change, 40));
  } finally {
    await box.dispose();
  }
}

export async function* federation(stage: Stage): AsyncGenerator<Figure> {
  const canLink = process.env.E2E_ISOLATED && existsSync(SSHD);
  if (!canLink)
    console.error('for a real link too, install sshd and run: sh test/e2e/isolate.sh npm run bench -- federation');
  const delays = canLink ? [0, ...(existsSync(WIREFILTER) ? [LINK_DELAY_MS] : [])] : [];
  const links = delays.map((delayMs) => (world: World) => overSsh(world, delayMs));
  for (const part of [(world: World) => simulated(stage, world), ...links]) {
    const world = new World();
    try {
      yield* part(world);
    } finally {
      await world.dispose();
    }
  }
}
