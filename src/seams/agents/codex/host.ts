/** What /proc shows of the process that runs the turns: the shared server, or an embedded TUI. */
import { readFileSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { lenient, parseJsonOrNothing, parseOrNothing } from '../../../protocol/json.ts';
import { attempt, listFolder, readSmallFile } from '../../process/files.ts';
import { addon } from '../../process/native.ts';
import { readEnvironment, readStat } from '../../process/proc.ts';

export const LOCKS = 'thread-writer-locks';
export const SERVER_SOCKET = 'app-server-control/app-server-control.sock';
export const SERVER_RECORD = 'app-server-daemon/daemon.pid';

const HELD_THREAD =
  /(?:\/thread-writer-locks\/|\/rollout-[^/]*-)([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})[^/]*\.(lock|jsonl)$/;
const TCP_LISTEN = '0A';

const recordSchema = v.object({ pid: v.number(), processIdentity: lenient(v.object({ startTicks: v.number() })) });

function openFiles(pid: number): string[] {
  const folder = `/proc/${pid}/fd`;
  return listFolder(folder).map((fd) => attempt(() => readlinkSync(`${folder}/${fd}`)) ?? '');
}

/** The threads that it has loaded, each with its rollout if that is open. */
export function heldThreads(pid: number): Map<string, string | undefined> {
  const threads = new Map<string, string | undefined>();
  for (const path of openFiles(pid)) {
    const [, id, kind] = HELD_THREAD.exec(path) ?? [];
    if (id) threads.set(id, kind === 'jsonl' ? path : threads.get(id));
  }
  return threads;
}

/** A thread's lock is made when it is loaded. */
export function loadTime(home: string, id: string): number {
  return Math.floor(attempt(() => statSync(join(home, LOCKS, `${id}.lock`)).mtimeMs) ?? 0);
}

function socketTable(pid: number, kind: 'tcp' | 'unix'): string[][] {
  const table = attempt(() => readFileSync(`/proc/${pid}/net/${kind}`, 'utf8')) ?? '';
  return table.split('\n').map((row) => row.trim().split(/\s+/));
}

export function listeningPorts(pid: number): number[] {
  const files = new Set(openFiles(pid));
  return socketTable(pid, 'tcp').flatMap(([, address = '', , state, , , , , , inode]) =>
    state === TCP_LISTEN && files.has(`socket:[${inode}]`) ? [Number.parseInt(address.slice(-4), 16)] : [],
  );
}

/** The connections that these processes have to the shared server, by inode. */
export function serverConnections(pid: number, home: string, clients: readonly number[]): string[] {
  const socket = attempt(() => realpathSync(join(home, SERVER_SOCKET)));
  const files = new Set(clients.flatMap(openFiles));
  return socketTable(pid, 'unix').flatMap(([, , , , , , inode = '0', ...path]) =>
    path.join(' ') === socket && files.has(`socket:[${addon.socketPeer(Number(inode))}]`) ? [inode] : [],
  );
}

export function sharedServerPid(home: string): number | undefined {
  const json = parseJsonOrNothing(attempt(() => readSmallFile(join(home, SERVER_RECORD))) ?? '');
  const record = parseOrNothing(recordSchema, json);
  const stat = record && readStat(record.pid);
  if (!stat || stat.exited) return undefined;
  const ticks = record.processIdentity?.startTicks;
  return ticks === undefined || String(ticks) === stat.startTicks ? stat.pid : undefined;
}

/** The tool calls whose commands it is running. Nothing if the kernel, or this version of Codex, does not say. */
export function runningCalls(pid: number): Set<string | undefined> | undefined {
  const tasks = `/proc/${pid}/task`;
  const lists = listFolder(tasks).flatMap((task) => attempt(() => readSmallFile(`${tasks}/${task}/children`)) ?? []);
  const environments = (lists.join(' ').match(/\d+/g) ?? []).map((child) => readEnvironment(Number(child)));
  // Hooks and MCP servers are children too, but only a command is told its thread.
  const calls = new Set(environments.filter((env) => env?.CODEX_THREAD_ID).map((env) => env?.CODEX_TOOL_CALL_ID));
  return lists.length === 0 || calls.has(undefined) ? undefined : calls;
}
