/** From a tty to the program that draws it. */
import { closeSync, constants, openSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { attempt, isSameFile, listFolder, readSmallFile } from '../process/files.ts';
import { addon } from '../process/native.ts';
import { readStat } from '../process/proc.ts';
import type { ProcessStat } from '../process/stat.ts';
import { mastersOf, searchProcesses } from './descriptors.ts';
import type { Owner, Seat } from './terminal.ts';

const MAX_ANCESTORS = 64;

function* lineOf(pid: number): Generator<ProcessStat> {
  for (let stat = readStat(pid), depth = 0; stat && depth < MAX_ANCESTORS; depth++) {
    yield stat;
    stat = stat.parent > 1 ? readStat(stat.parent) : undefined;
  }
}

function executableOf(pid: number): string | undefined {
  return attempt(() => readlinkSync(`/proc/${pid}/exe`))?.replace(/ \(deleted\)$/, '');
}

export function ownerFrom({ pid, startTicks, comm }: ProcessStat): Owner {
  // Nix runs programs through a wrapper that has taken their name.
  const program = basename(executableOf(pid) ?? comm).replace(/^\.(.+?)-wrapped_*$/, '$1');
  return { pid, startTicks, program };
}

/** A container numbers its ptys from 0 again, so the same path can name another terminal. */
export function isOurDevice({ pid, tty }: Seat): boolean {
  return [0, 1, 2].some((fd) => isSameFile(tty, `/proc/${pid}/fd/${fd}`));
}

/**
 * Ancestors come first: that is nearly always enough, and Alacritty leaks one window's master to the next one's shell.
 * A program that hides its descriptors, like sshd or sudo, is known by being the first ancestor that is off the tty.
 */
export async function findOwner(seat: Seat): Promise<Owner | undefined> {
  if (!seat.tty.startsWith('/dev/pts/')) return undefined;
  const owns = (pid: number) => mastersOf(pid).includes(seat.tty);
  let firstOff: ProcessStat | undefined;
  for (const stat of lineOf(seat.pid)) {
    if (stat.tty === seat.tty || stat.pid === seat.pid) continue;
    if (owns(stat.pid)) return ownerFrom(stat);
    firstOff ??= stat;
  }
  if (firstOff && listFolder(`/proc/${firstOff.pid}/fd`).length === 0) return ownerFrom(firstOff);
  if (!isOurDevice(seat)) return undefined;
  let oldest: ProcessStat | undefined;
  await searchProcesses((pid) => {
    const stat = owns(pid) && isSameFile('/dev/pts', `/proc/${pid}/root/dev/pts`) ? readStat(pid) : undefined;
    if (stat && (!oldest || Number(stat.startTicks) <= Number(oldest.startTicks))) oldest = stat;
    return false;
  });
  return oldest && ownerFrom(oldest);
}

/** The owner and its ancestors that are the same program: an editor keeps its ptys in a helper process. */
export function familyOf({ pid }: Owner): number[] {
  const executable = executableOf(pid);
  const family = [pid];
  for (const stat of lineOf(pid)) {
    if (stat.pid === pid) continue;
    if (!executable || executableOf(stat.pid) !== executable) break;
    family.push(stat.pid);
  }
  return family;
}

/** The ptys that the owner made, without any that it only inherited. */
export function ptysOf({ pid }: Owner): string[] {
  const held = mastersOf(pid);
  const inherited = held.length > 1 ? mastersOf(readStat(pid)?.parent ?? 0) : [];
  return held.filter((tty) => !inherited.includes(tty));
}

/** The tty never becomes ours, and never blocks us. */
export function withTty<Result>(tty: string, use: (fd: number) => Result): Result {
  const fd = openSync(tty, constants.O_WRONLY | constants.O_NOCTTY | constants.O_NONBLOCK);
  try {
    return use(fd);
  } finally {
    closeSync(fd);
  }
}

/** The process group that has the process's terminal, and the process's own. */
function groupsOf(pid: number): { foreground?: string; own?: string } {
  const text = attempt(() => readSmallFile(`/proc/${pid}/stat`)) ?? '';
  const fields = text.slice(text.lastIndexOf(')') + 2).split(' ');
  return { own: fields[5 - 3], foreground: fields[8 - 3] };
}

export function isInForeground(pid: number): boolean {
  const { own, foreground } = groupsOf(pid);
  return own !== undefined && own === foreground;
}

/**
 * The seat of a program that draws its pty on another tty, like `script` or an editor. Such a program has that tty's
 * foreground, in raw mode. A graphical terminal that was merely started from a shell does not.
 */
export function relayingSeat(pid: number): Seat | undefined {
  const tty = readStat(pid)?.tty;
  const relays = tty && isInForeground(pid) && attempt(() => withTty(tty, addon.isRawTerminal)) === 1;
  return relays ? { pid, tty } : undefined;
}
