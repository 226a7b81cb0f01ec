/** Tells which of a process's windows shows a tty, by giving the tty a title for a moment. */
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { printable } from '../../core/text.ts';
import type { Window } from '../wm/tracker.ts';
import { Interjector } from './interjector.ts';
import { isOurDevice } from './owner.ts';
import type { Seat, TerminalContext } from './terminal.ts';

const SAVE_TITLE = '\x1b[22;2t';
const RESTORE_TITLE = '\x1b[23;2t';
const setTitle = (title: string) => `\x1b]2;${printable(title)}\x07`;

const MAX_QUIET_WAIT_MS = 1000;
const LOOK_DELAYS_MS = [2, 4, 8, 16, 32, 64, 128, 256];

async function lookFor<Found>(context: TerminalContext, find: (windows: readonly Window[]) => Found | undefined) {
  for (const delay of LOOK_DELAYS_MS) {
    await sleep(delay);
    const found = find(await context.freshWindows());
    if (found) return found;
  }
  return undefined;
}

async function restore(tty: Interjector, context: TerminalContext, marker: string, before?: Window): Promise<void> {
  const titleNow = async () => (await context.freshWindows()).find(({ address }) => address === before?.address)?.title;
  const title = await titleNow().catch(() => undefined);
  // The program's own title, if it set one meanwhile, is newer than the saved one.
  const wanted = title === undefined || title.includes(marker) ? before?.title : title;
  // Not every terminal can save a title. Those that cannot are left with the one set here.
  const ending =
    wanted === before?.title ? setTitle(wanted ?? '') + RESTORE_TITLE : RESTORE_TITLE + setTitle(wanted ?? '');
  // Unlike the marker, this cannot be given up, so it waits for as long as the output lasts.
  await tty.write(ending, Number.POSITIVE_INFINITY);
}

/** Resolves with the window's address, or rejects with why none can be named. */
export async function windowShowing(seat: Seat, context: TerminalContext): Promise<string> {
  if (!isOurDevice(seat)) throw new Error(`${seat.tty} is in a container`);
  const before = await context.freshWindows();
  const marker = `switchboard-${randomBytes(4).toString('hex')}`;
  const tty = new Interjector(seat.tty);
  let isMarked = false;
  let marked: Window | undefined;
  try {
    isMarked = await tty.write(SAVE_TITLE + setTitle(marker), MAX_QUIET_WAIT_MS);
    if (!isMarked) throw new Error(`${seat.tty} prints without a pause`);
    marked = await lookFor(context, (windows) => windows.find(({ title }) => title.includes(marker)));
    if (!marked) throw new Error(`none shows the title of ${seat.tty}: it is in a hidden tab, or titles are fixed`);
    return marked.address;
  } finally {
    const earlier = before.find(({ address }) => address === marked?.address);
    const restoring = isMarked ? restore(tty, context, marker, earlier) : Promise.resolve();
    // It fails only once the tty has closed.
    const restored = restoring.catch(() => {}).finally(tty.stop);
    await Promise.race([restored, sleep(MAX_QUIET_WAIT_MS)]);
  }
}
