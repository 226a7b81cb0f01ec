/** From a tty to the program that draws it. */
import { closeSync, constants, openSync, readlinkSync, statSync } from 'node:fs';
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
    stat = stat.parent > 0 ? readStat(stat.parent) : undefined;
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

/** When the pty was made. */
export function birthOfTty(tty: string): number {
  return Math.floor(attempt(() => statSync(tty).ctimeMs) ?? 0);
}

/** One look serves every pty that is older than it, so that many sessions in one terminal cost no more than one. */
interface Look<Found> {
  readonly at: number;
  readonly found: Found;
}

/** The kernel dates files by a clock that lags by up to a tick. */
const CLOCK_TICK_MS = 20;
const LOOK_LASTS_MS = 5000;

function serves(look: Look<unknown> | undefined, tty: string): boolean {
  if (!look) return false;
  // A negative age means that the clock was set back.
  const age = Date.now() - look.at;
  return age >= 0 && age < LOOK_LASTS_MS && birthOfTty(tty) + CLOCK_TICK_MS < look.at;
}

let lastAncestor: Look<{ pid: number; ttys: string[] }> | undefined;
let lastSearch: Look<Promise<Map<string, ProcessStat>>> | undefined;

function holdsMaster(pid: number, tty: string): boolean {
  if (lastAncestor?.found.pid === pid && serves(lastAncestor, tty)) return lastAncestor.found.ttys.includes(tty);
  const [at, ttys] = [Date.now(), mastersOf(pid)];
  if (ttys.length > 0) lastAncestor = { at, found: { pid, ttys } };
  return ttys.includes(tty);
}

/** The oldest holder of each pty's master, since any other has inherited it. */
async function searchForMasters(): Promise<Map<string, ProcessStat>> {
  const holders = new Map<string, ProcessStat>();
  await searchProcesses((pid) => {
    const ttys = mastersOf(pid);
    const stat = ttys.length > 0 && isSameFile('/dev/pts', `/proc/${pid}/root/dev/pts`) ? readStat(pid) : undefined;
    for (const tty of ttys) {
      if (stat && Number(stat.startTicks) <= Number((holders.get(tty) ?? stat).startTicks)) holders.set(tty, stat);
    }
    return false;
  });
  return holders;
}

/**
 * Ancestors come first: that is nearly always enough, and Alacritty leaks one window's master to the next one's shell.
 * A program that hides its descriptors, like sshd or sudo, is known by being the first ancestor that is off the tty.
 */
export async function findOwner(seat: Seat): Promise<Owner | undefined> {
  if (seat.namedPane !== undefined) {
    const terminal = readStat(seat.pid);
    return terminal && ownerFrom(terminal);
  }
  if (!seat.tty.startsWith('/dev/pts/')) return undefined;
  let firstOff: ProcessStat | undefined;
  for (const stat of lineOf(seat.pid)) {
    if (stat.tty === seat.tty || stat.pid === seat.pid) continue;
    if (holdsMaster(stat.pid, seat.tty)) return ownerFrom(stat);
    firstOff ??= stat;
  }
  if (firstOff && firstOff.pid > 1 && listFolder(`/proc/${firstOff.pid}/fd`).length === 0) return ownerFrom(firstOff);
  if (!isOurDevice(seat)) return undefined;
  if (!lastSearch || !serves(lastSearch, seat.tty)) lastSearch = { at: Date.now(), found: searchForMasters() };
  const holder = (await lastSearch.found).get(seat.tty);
  return holder && ownerFrom(holder);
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

function isInForeground(pid: number): boolean {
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
