import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { attempt, listFolder } from '../../src/seams/process/files.ts';
import { sleep } from '../../test/support/wait.ts';
import { rssMegabytes } from '../stage.ts';

/** Longer than the longest wait between two tries at an SSH link. */
const PATIENCE_MS = 60_000;
const SAMPLES = 12;
const WARM_UP_READINGS = 3;

/** Throws unless `read` comes to give the expected value. */
export async function eventually(what: string, read: () => unknown, expected: unknown): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  for (let seen = await read(); !isDeepStrictEqual(seen, expected); seen = await read()) {
    if (performance.now() > deadline)
      throw new Error(`${what} is ${JSON.stringify(seen)}, not ${JSON.stringify(expected)}`);
    await sleep(100);
  }
}

/** How far each may rise. A garbage-collected heap swings by several megabytes. */
const ALLOWED_GROWTH = { megabytes: 15, descriptors: 2, watches: 2, children: 1 };
type Gauge = keyof typeof ALLOWED_GROWTH;
const GAUGES = Object.keys(ALLOWED_GROWTH) as Gauge[];

export type Reading = Readonly<Record<Gauge, number>> & { readonly pid: number };

function readOnce(pid: number): Record<Gauge, number> {
  const read = (file: string) => attempt(() => readFileSync(`/proc/${pid}/${file}`, 'utf8')) ?? '';
  const descriptors = listFolder(`/proc/${pid}/fd`);
  return {
    megabytes: Math.round(rssMegabytes(pid)),
    descriptors: descriptors.length,
    watches: descriptors.flatMap((fd) => read(`fdinfo/${fd}`).match(/^inotify /gm) ?? []).length,
    children: read(`task/${pid}/children`).split(' ').length - 1,
  };
}

/** The least of each over three seconds, which leaves out what is open only for a moment. */
export async function gauge(pid: number): Promise<Reading> {
  const least = readOnce(pid);
  for (let sample = 0; sample < SAMPLES; sample++) {
    await sleep(250);
    const now = readOnce(pid);
    for (const name of GAUGES) least[name] = Math.min(least[name], now[name]);
  }
  return { ...least, pid };
}

export function describeReading({ megabytes, descriptors, watches }: Reading): string {
  return `${megabytes} MB ${descriptors} fds ${watches} watches`;
}

/** For the last process: the lesser of its last two readings, against the most that it reached while it warmed up. */
export function growthIn(readings: readonly Reading[]): string[] {
  const own = readings.filter(({ pid }) => pid === readings.at(-1)?.pid);
  return GAUGES.flatMap((name) => {
    const figures = own.map((reading) => reading[name]);
    const [warm, last] = [Math.max(...figures.slice(0, WARM_UP_READINGS)), Math.min(...figures.slice(-2))];
    return last - warm > ALLOWED_GROWTH[name] ? [`${name} grew from ${warm} to ${last}`] : [];
  });
}
