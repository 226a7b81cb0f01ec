import { hostname } from 'node:os';
import type { Session } from '../core/session.ts';
import { printableJson } from '../core/text.ts';
import { type Capabilities, SCHEMA_VERSION, type Snapshot, type WireSession, wireTime } from '../protocol/snapshot.ts';
import { wireSession } from './projection.ts';
import type { Store } from './store.ts';

export type View = 'local' | 'aggregate';

export const HOSTNAME = hostname().toLowerCase();
const OBSERVE_ONLY: Capabilities = { observe: true, navigate: false, wm: 'none', terminal: 'none' };
const ROW_INDENT = '\n    ';

/** One session on the wire. Each encoding of it starts with the comma that parts it from the last. */
class Row {
  readonly views: Readonly<Record<View, WireSession>>;
  readonly inFile: Buffer;
  readonly #inReply: Partial<Record<View, Buffer>> = {};

  constructor(session: Session) {
    const local = wireSession(session);
    this.views = {
      local,
      aggregate: { ...local, hostname: HOSTNAME, navigable: session.placement.navigable || undefined },
    };
    this.inFile = Buffer.from(`,${ROW_INDENT}${printableJson(local, 2).replaceAll('\n', ROW_INDENT)}`);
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

/** One published state. Each form of it is made when first asked for, and once. */
export class Publication {
  readonly rows: readonly Row[];
  readonly capabilities: Capabilities;
  readonly #updatedAt = wireTime(Date.now());
  readonly #snapshots: Partial<Record<View, Snapshot>> = {};
  readonly #replies: Partial<Record<View, Buffer>> = {};

  constructor(rows: readonly Row[], capabilities: Capabilities) {
    this.rows = rows;
    this.capabilities = capabilities;
  }

  snapshot(view: View): Snapshot {
    this.#snapshots[view] ??= this.#around(this.rows.map((row) => row.views[view]));
    return this.#snapshots[view];
  }

  replyLine(view: View): Buffer {
    this.#replies[view] ??= Buffer.concat(
      splice(
        JSON.stringify({ snapshot: this.#around([]) }),
        this.rows.map((row) => row.inReply(view)),
      ),
    );
    return this.#replies[view];
  }

  fileParts(): Buffer[] {
    return splice(
      JSON.stringify(this.#around([]), null, 2),
      this.rows.map((row) => row.inFile),
      '\n  ',
    );
  }

  #around(sessions: WireSession[]): Snapshot {
    return { schema_version: SCHEMA_VERSION, sessions, updated_at: this.#updatedAt, capabilities: this.capabilities };
  }
}

/** Turns the store's changes into publications: one per turn of the event loop, and none unless the wire differs. */
export class Publisher {
  readonly #store: Store;
  readonly #rows = new WeakMap<Session, Row>();
  readonly #listeners = new Set<(publication: Publication) => void>();
  #capabilities = OBSERVE_ONLY;
  #publication: Publication;
  #pending: NodeJS.Immediate | undefined;

  constructor(store: Store) {
    this.#store = store;
    this.#publication = new Publication(this.#currentRows(), this.#capabilities);
    store.onChange(() => this.#schedule());
  }

  /** Returns whether they differ from the last. */
  setCapabilities(capabilities: Capabilities): boolean {
    if (JSON.stringify(capabilities) === JSON.stringify(this.#capabilities)) return false;
    this.#capabilities = capabilities;
    this.#schedule();
    return true;
  }

  /** Includes changes that were still waiting to be published. */
  current(): Publication {
    if (this.#pending) this.#publish();
    return this.#publication;
  }

  subscribe(listener: (publication: Publication) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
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
    const { rows: before, capabilities } = this.#publication;
    const isSame = (row: Row, index: number) => row.equals(before[index]);
    if (capabilities === this.#capabilities && rows.length === before.length && rows.every(isSame)) return;
    this.#publication = new Publication(rows, this.#capabilities);
    for (const listener of this.#listeners) listener(this.#publication);
  }
}
