/** One published state, in each of the forms that it is sent in. */
import { mergeInOrder } from '../core/order.ts';
import type { Session } from '../core/session.ts';
import { type Capabilities, SCHEMA_VERSION, type Snapshot, type WireSession, wireTime } from '../protocol/snapshot.ts';

export type View = 'local' | 'aggregate';

/** A row of a reply. Its encoding starts with the comma that parts it from the last. */
export interface Listed {
  readonly session: Session;
  in(view: View): WireSession;
  inReply(view: View): Buffer;
}

export interface LocalRow extends Listed {
  readonly inFile: Buffer;
}

const BLOCK_ROWS = 32;

/** The last reply's rows, joined in blocks. One change to a long list then copies one block, not megabytes. */
class Blocks {
  #blocks: { readonly rows: readonly Listed[]; readonly bytes: Buffer }[] = [];

  of(all: readonly Listed[], view: View): Buffer[] {
    this.#blocks = Array.from({ length: Math.ceil(all.length / BLOCK_ROWS) }, (_, index) => {
      const [rows, known] = [all.slice(index * BLOCK_ROWS, (index + 1) * BLOCK_ROWS), this.#blocks[index]];
      if (known?.rows.length === rows.length && rows.every((row, at) => row === known.rows[at])) return known;
      return { rows, bytes: Buffer.concat(rows.map((row) => row.inReply(view))) };
    });
    return this.#blocks.map(({ bytes }) => bytes);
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
  #reply: readonly Buffer[] | undefined;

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

  replyPieces(blocks: Blocks): readonly Buffer[] {
    this.#reply ??= splice(JSON.stringify({ snapshot: this.around([]) }), blocks.of(this.#rows, this.#view));
    return this.#reply;
  }

  around(sessions: WireSession[]): Snapshot {
    return { schema_version: SCHEMA_VERSION, sessions, updated_at: this.#updatedAt, capabilities: this.#capabilities };
  }
}

export class Publication {
  readonly rows: readonly LocalRow[];
  readonly capabilities: Capabilities;
  readonly remoteRows: readonly Listed[];
  readonly #updatedAt = wireTime(Date.now());
  readonly #blocks: Readonly<Record<View, Blocks>>;
  readonly #local: Listing;
  #aggregate: Listing | undefined;

  /** Both lists are in order. `isSameHere` says that only other hosts' rows differ from the `earlier` one's. */
  constructor(
    rows: readonly LocalRow[],
    capabilities: Capabilities,
    remoteRows: readonly Listed[],
    after?: { earlier: Publication; isSameHere: boolean },
  ) {
    this.rows = rows;
    this.capabilities = capabilities;
    this.remoteRows = remoteRows;
    this.#blocks = after ? after.earlier.#blocks : { local: new Blocks(), aggregate: new Blocks() };
    this.#local = after?.isSameHere ? after.earlier.#local : new Listing('local', rows, capabilities, this.#updatedAt);
  }

  snapshot(view: View): Snapshot {
    return this.#listing(view).snapshot();
  }

  replyPieces(view: View): readonly Buffer[] {
    return this.#listing(view).replyPieces(this.#blocks[view]);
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
    this.#aggregate ??= new Listing(
      view,
      mergeInOrder<Listed>(this.rows, this.remoteRows),
      this.capabilities,
      this.#updatedAt,
    );
    return this.#aggregate;
  }
}
