/** Tells each session's terminal whom it shows, for integrations/wezterm/switchboard.lua at the other end of the link. */
import type { Session } from '../../core/session.ts';
import { wireTime } from '../../protocol/snapshot.ts';
import { birthOf, readStat } from '../../seams/process/proc.ts';
import { Interjector } from '../../seams/terminal/interjector.ts';
import { isOurDevice } from '../../seams/terminal/owner.ts';
import type { Route } from '../../seams/terminal/route.ts';
import { HOSTNAME } from '../publisher.ts';
import type { Binding } from './wire.ts';

const PATIENCE_MS = 10_000;

const setVariable = (value: string) => `\x1b]1337;SetUserVar=SWITCHBOARD_SESSION=${btoa(value)}\x07`;

/** A tty's number passes to the next terminal as soon as it closes. */
function isStillThere(session: Session): boolean {
  const stat = readStat(session.pid);
  return stat?.tty === session.tty && birthOf(stat) === session.birth && isOurDevice(session);
}

async function announce(session: Session): Promise<void> {
  const binding: Binding = { v: 1, host: HOSTNAME, pid: session.pid, started_at: wireTime(session.startedAt) };
  const tty = new Interjector(session.tty);
  // Emptied first, so that the same value again is a change.
  const text = setVariable('') + setVariable(JSON.stringify(binding));
  await tty.write(text, PATIENCE_MS, () => isStillThere(session)).finally(tty.stop);
}

export class Announcer {
  /** The pids and births of those that have been told. Nothing until another host has asked. */
  #told: Set<string> | undefined;

  startOver(): void {
    this.#told = new Set();
  }

  /** Only where the terminal may be on another machine. */
  tell(located: readonly { readonly session: Session; readonly routes: readonly Route[] }[]): void {
    const told = this.#told;
    if (!told) return;
    this.#told = new Set();
    for (const { session, routes } of located) {
      const key = `${session.pid} ${session.birth}`;
      const isDue = session.tty.startsWith('/dev/pts/') && routes.some(({ end }) => end.type === 'elsewhere');
      // It fails only once the tty has closed.
      if (isDue && !told.has(key)) announce(session).catch(() => {});
      if (isDue || told.has(key)) this.#told.add(key);
    }
  }
}
