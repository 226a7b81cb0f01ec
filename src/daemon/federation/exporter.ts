/** This host's own sessions as frames. Other hosts' rows are never among them, so two hosts may follow each other. */
import * as v from 'valibot';
import { printableJson } from '../../core/text.ts';
import type { Snapshot, WireSession } from '../../protocol/snapshot.ts';
import { VANISHED, watchFolder } from '../../seams/process/folder-watch.ts';
import { readEnvironment, readStat } from '../../seams/process/proc.ts';
import { birthOfTty } from '../../seams/terminal/owner.ts';
import type { Route } from '../../seams/terminal/route.ts';
import type { Seat } from '../../seams/terminal/terminal.ts';
import { hasSeat } from '../navigation/placements.ts';
import { type Feed, HOSTNAME } from '../publisher.ts';
import type { Exports, Surroundings } from '../remotes.ts';
import { Announcer } from './announcer.ts';
import { hostnameSchema, type Login, MAX_FRAME_BYTES, MAX_LOGINS } from './wire.ts';

/** Room for the `sent_at` that `remote-stream` adds. */
const STAMP_BYTES = 64;

function withoutChildren(row: WireSession): WireSession {
  const graph = row.agent_graph;
  return graph ? { ...row, agent_graph: { ...graph, complete: false, nodes: graph.nodes.slice(0, 1) } } : row;
}

/** Child agents give way before the frame passes its limit. */
export function encodeFrame(host: string, snapshot: Snapshot, logins: ReadonlyMap<number, readonly Login[]>): Buffer {
  const encode = (rows: readonly WireSession[]) => {
    const sessions = rows.map((row) => ({ ...row, birth: undefined, ssh_logins: logins.get(row.pid) ?? [] }));
    return Buffer.from(`${printableJson({ host, snapshot: { ...snapshot, sessions } })}\n`);
  };
  const whole = encode(snapshot.sessions);
  return whole.length + STAMP_BYTES <= MAX_FRAME_BYTES ? whole : encode(snapshot.sessions.map(withoutChildren));
}

export class Exporter implements Exports {
  readonly frames: Feed = { newest: () => this.#newest(), subscribe: (listener) => this.#subscribe(listener) };
  readonly #around: Surroundings;
  readonly #announcer = new Announcer();
  readonly #listeners = new Set<() => void>();
  #seatLogins = new WeakMap<Seat, Omit<Login, 'showing'> | undefined>();
  /** By pid. */
  #logins: ReadonlyMap<number, readonly Login[]> = new Map();
  #frame: { readonly of: Snapshot; readonly line: readonly Buffer[] } | undefined;

  constructor(around: Surroundings) {
    if (!v.is(hostnameSchema, HOSTNAME)) {
      throw new Error(`the hostname "${HOSTNAME}" may hold only letters, digits, "-", "_" and "."`);
    }
    this.#around = around;
    around.placements.add({ look: () => this.#look() });
    around.placements.update();
    watchFolder('/dev/pts', VANISHED, (name) => this.#ptyClosed(name));
  }

  announce(): void {
    this.#announcer.startOver();
    this.#around.placements.updateSoon();
  }

  #newest(): readonly Buffer[] {
    const snapshot = this.#around.publisher.current().snapshot('local');
    if (this.#frame?.of !== snapshot)
      this.#frame = { of: snapshot, line: [encodeFrame(HOSTNAME, snapshot, this.#logins)] };
    return this.#frame.line;
  }

  #subscribe(listener: () => void): () => void {
    const unsubscribe = this.#around.publisher.subscribe(listener);
    this.#listeners.add(listener);
    return () => {
      unsubscribe();
      this.#listeners.delete(listener);
    };
  }

  /** A session may outlive its login, while the connection lives on with another's. */
  #ptyClosed(name: string | undefined): void {
    const isEnded = ({ terminal }: Login) => name === undefined || terminal.startsWith(`/dev/pts/${name}@`);
    if (![...this.#logins.values()].flat().some(isEnded)) return;
    this.#seatLogins = new WeakMap();
    this.#around.placements.updateSoon();
  }

  #look(): void {
    const { store, placements } = this.#around;
    const seated = store.rows().filter(hasSeat);
    const located = seated.map((session) => ({ session, routes: placements.locator.routesOf(session) }));
    this.#announcer.tell(located);
    const logins = new Map(located.map(({ session, routes }) => [session.pid, this.#loginsOn(routes)]));
    const textOf = (all: ReadonlyMap<number, readonly Login[]>) =>
      JSON.stringify([...all].filter(([, some]) => some.length > 0));
    if (textOf(logins) === textOf(this.#logins)) return;
    this.#logins = logins;
    this.#frame = undefined;
    for (const listener of this.#listeners) listener();
  }

  /** A client that is on another of its multiplexer's sessions is left out, since nothing here can move it. */
  #loginsOn(routes: readonly Route[]): Login[] {
    const logins = routes.flatMap(({ steps, end }) => {
      const outermost = steps.at(-1)?.seat;
      const isOpen = end.type === 'elsewhere' && !steps.some(({ outlet }) => outlet.isBorrowed);
      const login = isOpen && outermost && this.#loginAt(outermost);
      return login ? [{ ...login, showing: steps.every(({ outlet }) => outlet.showing) }] : [];
    });
    return logins.sort((a, b) => Number(b.showing) - Number(a.showing)).slice(0, MAX_LOGINS);
  }

  /** The variables are inherited by panes that outlive the login, so they count only on the login's own tty. */
  #loginAt(seat: Seat): Omit<Login, 'showing'> | undefined {
    if (!this.#seatLogins.has(seat)) {
      const { SSH_CONNECTION: connection, SSH_TTY: tty } = readEnvironment(seat.pid) ?? {};
      // A pty's node goes as it closes, and a moment later it stops being the process's terminal.
      const birth = tty === seat.tty && readStat(seat.pid)?.tty === tty && birthOfTty(tty);
      this.#seatLogins.set(seat, connection && birth ? { connection, terminal: `${tty}@${birth}` } : undefined);
    }
    return this.#seatLogins.get(seat);
  }
}
