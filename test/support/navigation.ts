import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import type { WireSession } from '../../src/protocol/snapshot.ts';
import { until } from './wait.ts';
import type { World } from './world.ts';

export const SILENT_SUCCESS = { code: 0, stdout: '', stderr: '' };

export async function rowsNow(world: World): Promise<WireSession[]> {
  return JSON.parse((await world.ctl('list', '--json')).stdout).sessions;
}

export async function focusedNow(world: World): Promise<number[]> {
  return (await rowsNow(world)).filter((row) => row.focused).map((row) => row.pid);
}

function untilRows(world: World, test: (rows: WireSession[]) => boolean) {
  return until(
    async () => test(await rowsNow(world)),
    () => readFileSync(world.statePath, 'utf8'),
    15_000,
  );
}

export function untilFocused(world: World, ...agents: { pid: number }[]) {
  const wanted = agents.map(({ pid }) => pid).join();
  return untilRows(world, (rows) => rows.flatMap((row) => (row.focused ? row.pid : [])).join() === wanted);
}

export function untilNavigable(world: World, ...agents: { pid: number }[]) {
  return untilRows(world, (rows) => agents.every(({ pid }) => rows.some((row) => row.pid === pid && row.navigable)));
}

export async function jump(world: World, ...args: string[]): Promise<void> {
  expect(await world.ctl(...args)).toEqual(SILENT_SUCCESS);
}
