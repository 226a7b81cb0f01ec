/** /proc/PID/stat, as proc(5) numbers it. */
export interface ProcessStat {
  readonly pid: number;
  readonly comm: string;
  readonly parent: number;
  readonly tty: string;
  /** Field 22: clock ticks from boot to the fork. */
  readonly startTicks: string;
  readonly stopped: boolean;
  readonly exited: boolean;
  /** A thread, which /proc hides from listings but not from a direct path, or a kernel task. */
  readonly isTask: boolean;
  /** Forked and yet to exec, so it still wears its parent's name and command line. */
  readonly isBareFork: boolean;
}

const PF_FORKNOEXEC = 0x40;
const PF_KTHREAD = 0x200000;
const PTS_MAJOR = 136;
const CONSOLE_MAJOR = 4;
const FIRST_SERIAL_MINOR = 64;

function ttyPath(device: number): string {
  const major = (device >>> 8) & 0xfff;
  const minor = (device & 0xff) | ((device >>> 12) & 0xfff00);
  if (major === PTS_MAJOR) return `/dev/pts/${minor}`;
  if (major !== CONSOLE_MAJOR) return '';
  return minor < FIRST_SERIAL_MINOR ? `/dev/tty${minor}` : `/dev/ttyS${minor - FIRST_SERIAL_MINOR}`;
}

export function parseStat(text: string): ProcessStat | undefined {
  // The name may hold spaces and parentheses.
  const nameEnd = text.lastIndexOf(')');
  const fields = text.slice(nameEnd + 2).split(' ', 36);
  const startTicks = fields[22 - 3];
  if (nameEnd < 0 || startTicks === undefined) return undefined;
  const state = fields[0];
  const flags = Number(fields[9 - 3]);
  return {
    pid: Number.parseInt(text, 10),
    comm: text.slice(text.indexOf('(') + 1, nameEnd),
    parent: Number(fields[4 - 3]),
    tty: ttyPath(Number(fields[7 - 3])),
    startTicks,
    stopped: state === 'T',
    exited: state === 'Z' || state === 'X',
    isTask: fields[38 - 3] === '-1' || (flags & PF_KTHREAD) !== 0,
    isBareFork: (flags & PF_FORKNOEXEC) !== 0,
  };
}
