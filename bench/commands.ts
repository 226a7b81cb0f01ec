/** Each command that no other scenario times, as typed in a shell, and the live list. */
import { once } from 'node:events';
import { readImage, readStat } from '../src/seams/process/proc.ts';
import { SocketClient } from '../test/support/socket-client.ts';
import type { Terminal } from '../test/support/terminal.ts';
import { sleep } from '../test/support/wait.ts';
import { type Figure, ms } from './report.ts';
import { cpuMsOf, rssMegabytes, type Stage, sample, timed } from './stage.ts';

const TUI_IDLE_SECONDS = 10;

/** PID stands for an idle session. */
const RUN_BY_THE_DAEMON = [
  'status',
  'list',
  'list --json',
  'pick',
  'explain --pid PID',
  'diagnose',
  'agent-diagnostics',
  'activity active',
];

const RUN_BY_NODE = [
  'wait pid:PID --until idle',
  'name resolve',
  'display status',
  'history stat',
  'pricing status',
  'setup --dry-run',
  'doctor',
  'completion',
  '--help',
];

export async function* commands({ world, sessions }: Stage): AsyncGenerator<Figure> {
  const terminal = world.terminal();
  await terminal.run(':');
  const typed = (count: number, line: string) => sample(count, () => timed(() => terminal.run(`${line} >/dev/null`)));
  async function* each(count: number, lines: readonly string[]): AsyncGenerator<Figure> {
    for (const line of lines) {
      const words = line.replace('PID', String(sessions.at(-1)?.pid));
      const { stderr } = await world.ctl(...words.split(' '));
      if (stderr) throw new Error(`${words}: ${stderr}`);
      yield ms(`\`${line}\``, await typed(count, `switchboard-ctl ${words}`));
    }
  }
  yield ms('Floor: /bin/true from a shell', await typed(30, '/bin/true'));
  yield* each(30, RUN_BY_THE_DAEMON);
  yield ms('Floor: an empty Node program', await typed(10, 'node -e 0'));
  yield* each(10, RUN_BY_NODE);
  yield ms('`claude-tui -once`', await typed(10, 'claude-tui -once'));

  const { socket } = await SocketClient.connect(world.socketPath);
  const list = async () => {
    socket.write('{"cmd":"list"}\n');
    await once(socket, 'data');
  };
  yield ms('`list` on the socket, first byte', await sample(30, () => timed(list)));
  socket.destroy();
}

/** Milliseconds from `act` until the terminal has been sent the text. */
export function untilDrawn({ process: { stdout } }: Terminal, text: string, act: () => void): Promise<number> {
  return timed(async () => {
    const signal = AbortSignal.timeout(10_000);
    act();
    for (let drawn = ''; !drawn.includes(text); ) drawn += (await once(stdout, 'data', { signal }))[0];
  });
}

export function isTui(pid: number): boolean {
  const stat = readStat(pid);
  return !!stat && !!readImage(stat)?.argv.join(' ').includes('claude-tui');
}

export async function* tui({ world, sessions }: Stage): AsyncGenerator<Figure> {
  const terminal = world.terminal({ columns: 140, rows: 50 });
  await terminal.run(':');
  const open = () => untilDrawn(terminal, 'idle', () => terminal.type('claude-tui\n'));
  const close = () => untilDrawn(terminal, '\x1b[?1049l', () => terminal.type('q'));
  const openAndClose = async () => {
    const elapsed = await open();
    await close();
    return elapsed;
  };
  yield ms('`claude-tui` to its first frame', await sample(8, openAndClose, 200));

  await open();
  await sleep(2000);
  const pid = world.processes().find(isTui) ?? 0;
  const before = cpuMsOf(pid);
  await sleep(TUI_IDLE_SECONDS * 1000);
  yield { name: 'Live list: idle CPU', unit: 'ms/min', samples: [((cpuMsOf(pid) - before) * 60) / TUI_IDLE_SECONDS] };
  yield { name: 'Live list: RSS', unit: 'MB', samples: [rssMegabytes(pid)] };
  const pressed = (index: number) => untilDrawn(terminal, '\x1b', () => terminal.type(index % 2 ? 'k' : 'j'));
  yield ms('Live list: a key to the screen', await sample(30, pressed, 50));
  const [, claude = sessions[0]] = sessions;
  const turnedRed = async () => {
    const elapsed = await untilDrawn(terminal, 'permission', () => claude.record({ status: 'waiting' }));
    claude.record({ status: 'idle' });
    return elapsed;
  };
  yield ms('Live list: session file to red on the screen', await sample(15, turnedRed, 150));
  await close();
}
