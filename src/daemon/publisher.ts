import { hostname } from 'node:os';
import { compareSessions } from '../core/order.ts';
import type { Session } from '../core/session.ts';
import { printableJson } from '../core/text.ts';
import { type Capabilities, SCHEMA_VERSION, type Snapshot, type WireSession, wireTime } from '../protocol/snapshot.ts';
import { wireSession } from './projection.ts';
import type { Store } from './store.ts';

export type View = 'local' | 'aggregate';

/** The source of a stream. */
export interface Feed {
  /** The same object until there is news. */
  newest(): Buffer;
  subscribe(listener: () => void): () => void;
}

/** A row of a reply. Its encoding starts with the comma that parts it from the last. */
export interface Listed {
  readonly session: Session;
  in(view: View): WireSession;
  inReply(view: View): Buffer;
}

export const HOSTNAME = hostname().toLowerCase().replace(/\.$/, '');

export function isElsewhere(host: string | undefined): host is string {
  return !!host && host.toLowerCase() !== HOSTNAME;
}

const OBSERVE_ONLY: Capabilities = { observe: true, navigate: false, wm: 'none', terminal: 'none' };
const ROW_INDENT = '\n    ';

/** A session of this host on the wire. */
class Row implements Listed {
  readonly session: Session;
  readonly views: Readonly<Record<View, WireSession>>;
  readonly inFile: Buffer;
  readonly #inReply: Partial<Record<View, Buffer>> = {};

  constructor(session: Session) {
    const local = wireSession(session);
    this.session = session;
    this.views = {
      local,
      aggregate: { ...local, hostname: HOSTNAME, navigable: session.placement.navigable || undefined },
    };
    this.inFile = Buffer.from(`,${ROW_INDENT}${printableJson(local, 2).replaceAll('\n', ROW_INDENT)}`);
  }

  in(view: View): WireSession {
    return this.views[view];
  }

  inReply(view: View): Buffer {
    this.#inReply[view] ??= Buffer.from(`,${printableJson(this.views[view])}`);
    return this.#inReply[view];
  }

  equals(other: Row | undefined): boolean {
    if (other === this) return true;
    return !!other?.inFile.equals(this.inFile) && other.views.aggregate.navigable === this.views.aggregate.navigable;
  }
}

/** Puts rows into a document whose first array is empty, so that one change does not encode every session again. */
function splice(document: string, [first, ...rest]: Buffer[], beforeBracket = ''): Buffer[] {
  if (!first) return [Buffer.from(`${document}\n`)];
  const at = document.indexOf('[]') + 1;
  const [head, tail] = [Buffer.from(document.slice(0, at)), Buffer.from(`${beforeBracket}${document.slice(at)}\n`)];
  return [head, first.subarray(1), ...rest, tail];
}

/** One view of one state. Each form of it is made when first asked for, and once. */
class Listing {
  readonly #view: View;
  readonly #capabilities: Capabilities;
  readonly #updatedAt: string;
  readonly #rows: readonly Listed[];
  #snapshot: Snapshot | undefined;
  #reply: Buffer | undefined;

  constructor(view: View, rows: readonly Listed[], capabilities: Capabilities, updatedAt: string) {
    this.#view = view;
    this.#rows = rows;
    this.#capabilities = capabilities;
    this.#updatedAt = updatedAt;
  }

  snapshot(): Snapshot {
    this.#snapshot ??= this.around(this.#rows.map((row) => row.in(this.#view)));
    return this.#snapshot;
  }

  replyLine(): Buffer {
    this.#reply ??= Buffer.concat(
      splice(
        JSON.stringify({ snapshot: this.around([]) }),
        this.#rows.map((row) => row.inReply(this.#view)),
      ),
    );
    return this.#reply;
  }

  around(sessions: WireSession[]): Snapshot {
    return { schema_version: SCHEMA_VERSION, sessions, updated_at: this.#updatedAt, capabilities: this.#capabilities };
  }
}

/** One published state. */
export class Publication {
  readonly rows: readonly Row[];
  readonly capabilities: Capabilities;
  readonly remoteRows: readonly Listed[];
  readonly #updatedAt = wireTime(Date.now());
  readonly #local: Listing;
  #aggregate: Listing | undefined;

  /** `sameHere` is an earlier one that differs only in other hosts' rows. */
  constructor(rows: readonly Row[], capabilities: Capabilities, remoteRows: readonly Listed[], sameHere?: Publication) {
    this.rows = rows;
    this.capabilities = capabilities;
    this.remoteRows = remoteRows;
    this.#local = sameHere ? sameHere.#local : new Listing('local', rows, capabilities, this.#updatedAt);
  }

  snapshot(view: View): Snapshot {
    return this.#listing(view).snapshot();
  }

  replyLine(view: View): Buffer {
    return this.#listing(view).replyLine();
  }

  fileParts(): Buffer[] {
    return splice(
      JSON.stringify(this.#local.around([]), null, 2),
      this.rows.map((row) => row.inFile),
      '\n  ',
    );
  }

  #listing(view: View): Listing {
    if (view === 'local') return this.#local;
    this.#aggregate ??= new Listing(view, this.#merged(), this.capabilities, this.#updatedAt);
    return this.#aggregate;
  }

  /** The sort is stable, so in a tie this host comes first. */
  #merged(): readonly Listed[] {
    if (this.remoteRows.length === 0) return this.rows;
    return [...this.rows, ...this.remoteRows].sort((a, b) => compareSessions(a.session, b.session));
  }
}

/** Turns the store's changes into publications: one per turn of the event loop, and none unless the wire differs. */
export class Publisher {
  readonly #store: Store;
  readonly #rows = new WeakMap<Session, Row>();
  readonly #listeners = new Map<(publication: Publication) => void, View>();
  #remoteRows: readonly Listed[] = [];
  #capabilities = OBSERVE_ONLY;
  #publication: Publication;
  #pending: NodeJS.Immediate | undefined;

  constructor(store: Store) {
    this.#store = store;
    this.#publication = new Publication(this.#currentRows(), this.#capabilities, this.#remoteRows);
    store.onChange(() => this.#schedule());
  }

  /** Returns whether they differ from the last. */
  setCapabilities(capabilities: Capabilities): boolean {
    if (JSON.stringify(capabilities) === JSON.stringify(this.#capabilities)) return false;
    this.#capabilities = capabilities;
    this.#schedule();
    return true;
  }

  get remoteRows(): readonly Listed[] {
    return this.#remoteRows;
  }

  setRemoteRows(rows: readonly Listed[]): void {
    this.#remoteRows = rows;
    this.#schedule();
  }

  /** Includes changes that were still waiting to be published. */
  current(): Publication {
    if (this.#pending) this.#publish();
    return this.#publication;
  }

  subscribe(listener: (publication: Publication) => void, view: View = 'local'): () => void {
    this.#listeners.set(listener, view);
    return () => void this.#listeners.delete(listener);
  }

  feed(view: View): Feed {
    return { newest: () => this.current().replyLine(view), subscribe: (listener) => this.subscribe(listener, view) };
  }

  #schedule(): void {
    this.#pending ??= setImmediate(() => this.#publish());
  }

  #currentRows(): Row[] {
    return this.#store.rows().map((session) => {
      const known = this.#rows.get(session);
      if (known) return known;
      const row = new Row(session);
      this.#rows.set(session, row);
      return row;
    });
  }

  #publish(): void {
    clearImmediate(this.#pending);
    this.#pending = undefined;
    const rows = this.#currentRows();
    const { rows: before, capabilities, remoteRows } = this.#publication;
    const isSame = (row: Row, index: number) => row.equals(before[index]);
    const isSameHere = capabilities === this.#capabilities && rows.length === before.length && rows.every(isSame);
    if (isSameHere && remoteRows === this.#remoteRows) return;
    const earlier = isSameHere ? this.#publication : undefined;
    this.#publication = new Publication(rows, this.#capabilities, this.#remoteRows, earlier);
    for (const [listener, view] of this.#listeners) {
      if (!isSameHere || view === 'aggregate') listener(this.#publication);
    }
  }
}
