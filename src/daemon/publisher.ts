import { hostname } from 'node:os';
import type { Session } from '../core/session.ts';
import { printableJson } from '../core/text.ts';
import type { Capabilities, WireSession } from '../protocol/snapshot.ts';
import { wireSession } from './projection.ts';
import { type Listed, type LocalRow, Publication, type View } from './publication.ts';
import type { Store } from './store.ts';

export type { View };

/** The source of a stream. */
export interface Feed {
  /** The pieces of one line. The same list until there is news. */
  newest(): readonly Buffer[];
  subscribe(listener: () => void): () => void;
}

export const HOSTNAME = hostname().toLowerCase().replace(/\.$/, '');

export function isElsewhere(host: string | undefined): host is string {
  return !!host && host.toLowerCase() !== HOSTNAME;
}

const OBSERVE_ONLY: Capabilities = { observe: true, navigate: false, wm: 'none', terminal: 'none' };
const ROW_INDENT = '\n    ';

/** A session of this host on the wire. */
class Row implements LocalRow {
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

  equals(other: LocalRow | undefined): boolean {
    if (other === this) return true;
    return !!other?.inFile.equals(this.inFile) && other.in('aggregate').navigable === this.views.aggregate.navigable;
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
    return { newest: () => this.current().replyPieces(view), subscribe: (listener) => this.subscribe(listener, view) };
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
    this.#publication = new Publication(rows, this.#capabilities, this.#remoteRows, {
      earlier: this.#publication,
      isSameHere,
    });
    for (const [listener, view] of this.#listeners) {
      if (!isSameHere || view === 'aggregate') listener(this.#publication);
    }
    // Made now, while nobody waits, so that a long list does not slow the next command.
    if (this.#remoteRows.length > 0) this.#publication.snapshot('aggregate');
  }
}
