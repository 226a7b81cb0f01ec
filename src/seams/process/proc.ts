/** Reads /proc. A process can vanish or be unreadable at any moment, so readers return nothing instead of throwing. */
import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import { codeOf } from '../../protocol/errors.ts';
import { attempt, isSameFile, listFolder } from './files.ts';
import { addon } from './native.ts';
import { type ProcessStat, parseStat } from './stat.ts';

/** What a process is running. */
export interface ProcessImage {
  readonly comm: string;
  /** Empty if the process is off limits. */
  readonly exe: string;
  readonly argv: readonly string[];
}

export type Environment = Readonly<Record<string, string | undefined>>;

/** USER_HZ, which is 100 on every architecture that Node supports. */
const TICK_MS = 10;

function read(pid: number, file: string): string | undefined {
  return attempt(() => readFileSync(`/proc/${pid}/${file}`, 'utf8'));
}

function link(pid: number | 'self', name: string): string | undefined {
  // An upgrade unlinks a running binary, and a folder can be removed from under its process.
  return attempt(() => readlinkSync(`/proc/${pid}/${name}`))?.replace(/ \(deleted\)$/, '');
}

export function listPids(): number[] {
  return listFolder('/proc').map(Number).filter(Number.isInteger);
}

/** Much cheaper than a read that fails. */
export function pidExists(pid: number): boolean {
  return existsSync(`/proc/${pid}`);
}

export function readStat(pid: number): ProcessStat | undefined {
  const text = read(pid, 'stat');
  return text ? parseStat(text) : undefined;
}

/** Nothing in the middle of an exec, when the command line is still empty. */
export function readImage({ pid, comm }: ProcessStat): ProcessImage | undefined {
  const commandLine = read(pid, 'cmdline');
  if (!commandLine) return undefined;
  return { comm, exe: link(pid, 'exe') ?? '', argv: commandLine.replace(/\0+$/, '').split('\0') };
}

/** The kernel hides the environment, folder and files of even the user's own process if its group differs (newgrp). */
export function isOffLimits(pid: number): boolean {
  try {
    return !readlinkSync(`/proc/${pid}/exe`);
  } catch (error) {
    return codeOf(error) === 'EACCES';
  }
}

export function readEnvironment(pid: number): Environment | undefined {
  const entries = read(pid, 'environ')?.split('\0');
  return entries && Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s, 2)));
}

export function readCwd(pid: number): string | undefined {
  return link(pid, 'cwd');
}

/** The terminal behind a descriptor, or "". */
export function terminalAt(pid: number, fd: number): string {
  const target = link(pid, `fd/${fd}`) ?? '';
  return /^\/dev\/(pts\/\d+|ttyS?\d*)$/.test(target) ? target : '';
}

/** The real user, and the pid as the process itself sees it, which differs in a sandbox. */
export function readCredentials(pid: number): { uid: number; innerPid: number } | undefined {
  const status = read(pid, 'status');
  if (!status) return undefined;
  return {
    uid: Number(/^Uid:\t(\d+)/m.exec(status)?.[1]),
    innerPid: Number(/^NSpid:.*\t(\d+)$/m.exec(status)?.[1] ?? pid),
  };
}

/** The prefix that turns the process's paths near `folder` into ours: "" unless a sandbox has mounted its own. */
export function rootFor(pid: number, folder: string): string {
  const root = `/proc/${pid}/root`;
  const mounts = link(pid, 'ns/mnt');
  return !mounts || mounts === link('self', 'ns/mnt') || isSameFile(root + folder, folder) ? '' : root;
}

/** A /proc that is mounted with `subset=pid` has none. */
const bootId = attempt(() => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()) ?? 'boot';

export function birthOf({ startTicks }: ProcessStat): string {
  return `${bootId}:${startTicks}`;
}

export function startTimeOf({ startTicks }: ProcessStat): number {
  return (Math.floor(addon.bootTime() / TICK_MS) + Number(startTicks)) * TICK_MS;
}

/** It runs, but /proc is mounted with `hidepid` and the process is not this user's to inspect. */
export function isHidden(pid: number): boolean {
  return !existsSync(`/proc/${pid}/stat`) && !isGone(pid);
}

/** True only on the kernel's word: an unreadable process is not a dead one. */
export function isGone(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'ESRCH';
  }
}
