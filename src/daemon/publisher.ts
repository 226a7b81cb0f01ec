import { hostname } from 'node:os';
import type { Session } from '../core/session.ts';
import { printableJson } from '../core/text.ts';
import { type Capabilities, SCHEMA_VERSION, type Snapshot, type WireSession, wireTime } from '../protocol/snapshot.ts';
import { wireSession } from './projection.ts';
import type { Store } from './store.ts';

export type View = 'local' | 'aggregate';

interface Row {
  readonly wire: WireSession;
  /** As it stands in state.json. */
  readonly text: string;
  readonly navigable: true | undefined;
}

export const HOSTNAME = hostname().toLowerCase();
const OBSERVE_ONLY: Capabilities = { observe: true, navigate: false, wm: 'none', terminal: 'none' };
const ROW_INDENT = '\n    ';

function toRow(session: Session): Row {
  const wire = wireSession(session);
  return {
    wire,
    text: ROW_INDENT + printableJson(wire, 2).replaceAll('\n', ROW_INDENT),
    navigable: session.placement.navigable || undefined,
  };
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
    this.#snapshots[view] ??= this.#around(
      this.rows.map(({ wire, navigable }) => (view === 'local' ? wire : { ...wire, hostname: HOSTNAME, navigable })),
    );
    return this.#snapshots[view];
  }

  replyLine(view: View): Buffer {
    this.#replies[view] ??= Buffer.from(`${printableJson({ snapshot: this.snapshot(view) })}\n`);
    return this.#replies[view];
  }

  /** Splices in each row's own text, so that one change does not encode every session again. */
  fileText(): string {
    const empty = `${JSON.stringify(this.#around([]), null, 2)}\n`;
    if (this.rows.length === 0) return empty;
    const at = empty.indexOf('[]') + 1;
    return `${empty.slice(0, at)}${this.rows.map((row) => row.text).join(',')}\n  ${empty.slice(at)}`;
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
      const row = this.#rows.get(session) ?? toRow(session);
      this.#rows.set(session, row);
      return row;
    });
  }

  #publish(): void {
    clearImmediate(this.#pending);
    this.#pending = undefined;
    const rows = this.#currentRows();
    const { rows: before, capabilities } = this.#publication;
    const isSame = (row: Row, index: number) =>
      row.text === before[index]?.text && row.navigable === before[index].navigable;
    if (capabilities === this.#capabilities && rows.length === before.length && rows.every(isSame)) return;
    this.#publication = new Publication(rows, this.#capabilities);
    for (const listener of this.#listeners) listener(this.#publication);
  }
}
