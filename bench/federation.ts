/** Fifty simulated hosts, and inside test/e2e/isolate.sh one real SSH link. */
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createConnection } from 'node:net';
import { SSHD, SshHost } from '../test/e2e/support/ssh-host.ts';
import { frameOf, StandInHost, untilListed } from '../test/support/stand-in-host.ts';
import { sleep, until } from '../test/support/wait.ts';
import { World } from '../test/support/world.ts';
import type { Figure } from './report.ts';
import { rssMegabytes, Stage, sample, timed } from './stage.ts';

const [HOSTS, SESSIONS] = [50, 20];
const IDLE_SECONDS = 20;
const FLOOD_SECONDS = 5;
const LINE_FEED = 0x0a;

const ms = (name: string, samples: number[]): Figure => ({ name, unit: 'ms', samples });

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

  const flood = world.write('flood', ['one', 'two'].map((name) => frameOf(last.name, rowsWith(name))).join(''));
  last.behave(`while cat ${flood}; do :; done`);
  last.cut();
  await sleep(2000);
  yield { name: '50 hosts: CPU while one floods', unit: '%', samples: [(await cpuOver(FLOOD_SECONDS)) / 10] };
  yield ms("50 hosts: another's frame meanwhile", await sample(40, (index) => change(`beside-${index}`), 40));
  yield { name: '50 hosts: RSS after that too', unit: 'MB', samples: [rssMegabytes(daemon.pid)] };
}

async function* overSsh(world: World): AsyncGenerator<Figure> {
  const box = await SshHost.start(world, 'box');
  try {
    const { script, started } = box.agent('alpha');
    world.terminal().type(`ssh -t box ${script}\n`);
    const agent = await started();
    agent.record({ status: 'idle' });
    await world.startDaemon(['-remote', 'box']);
    await untilListed(world, { ...agent.row, status: 'idle' });

    const echo = world.spawn('ssh', ['box', '/bin/cat']);
    const roundTrip = () => timed(() => Promise.all([once(echo.stdout, 'data'), echo.stdin.write('line\n')]));
    await roundTrip();
    yield ms('Floor: a line one way over SSH', await sample(40, async () => (await roundTrip()) / 2));
    const time = await stopwatch(world);
    const change = (index: number) =>
      time(`"name-${index}"`, () => agent.record({ status: index % 2 ? 'busy' : 'waiting', name: `name-${index}` }));
    yield ms('Remote session file to a local subscriber', await sample(40, change, 40));
  } finally {
    await box.dispose();
  }
}

export async function* federation(stage: Stage): AsyncGenerator<Figure> {
  const canLink = process.env.E2E_ISOLATED && existsSync(SSHD);
  if (!canLink)
    console.error('for a real link too, install sshd and run: sh test/e2e/isolate.sh npm run bench -- federation');
  for (const part of [(world: World) => simulated(stage, world), ...(canLink ? [overSsh] : [])]) {
    const world = new World();
    try {
      yield* part(world);
    } finally {
      await world.dispose();
    }
  }
}
