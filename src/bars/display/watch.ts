import { readFileSync } from 'node:fs';
import * as v from 'valibot';
import { printableJson } from '../../core/text.ts';
import { parseJsonOrNothing, parseOrNothing } from '../../protocol/json.ts';
import { watchDeath } from '../../seams/process/death.ts';
import { attempt } from '../../seams/process/files.ts';
import { ANY_CHANGE, watchFile } from '../../seams/process/folder-watch.ts';
import type { Stop } from '../../seams/process/native.ts';
import { runtimeFile } from './files.ts';
import { FRAME_FILE, frameOf } from './frame.ts';
import { modePath, readMode } from './mode.ts';
import { isAlive } from './process-id.ts';

const Publisher = v.object({ publisher_pid: v.number(), publisher_started: v.number() });

/** Prints the frame now and on each change. A frame whose broker has died is not believed. */
export function watchFrames(): Promise<never> {
  const path = runtimeFile(FRAME_FILE);
  let previous = '';
  let stopWatchingBroker: Stop | undefined;

  function print(): void {
    const text = attempt(() => readFileSync(path, 'utf8').trim()) ?? '';
    const { publisher_pid: pid = 0, publisher_started: started } =
      parseOrNothing(Publisher, parseJsonOrNothing(text)) ?? {};
    stopWatchingBroker?.();
    stopWatchingBroker = attempt(() => watchDeath(pid, print));
    const isLive = isAlive({ pid, started: String(started) });
    if (!isLive) stopWatchingBroker?.();
    const line = isLive ? text : printableJson(frameOf(readMode(), false));
    if (line !== previous) process.stdout.write(`${line}\n`);
    previous = line;
  }

  watchFile(path, ANY_CHANGE, print);
  watchFile(modePath(), ANY_CHANGE, print);
  print();
  return new Promise(() => {});
}
