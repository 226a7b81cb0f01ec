/** The stored messages. Every query that a call makes is served by an index, whatever the table holds. */
import type { Store } from '../store.ts';
import type { Sender } from './framing.ts';

/**
 * - `waiting`: not claimed yet.
 * - `aside`: it was waiting when its recipient began another conversation. Only a pull that asks for it takes it.
 * - `pushing`: claimed, and on its way into the conversation.
 * - `unconfirmed`: pushed with no sign of the outcome. It is never pushed again.
 * - `undelivered`: its recipient ended first.
 */
export type MessageState =
  'waiting' | 'aside' | 'pushing' | 'delivered' | 'queued' | 'held' | 'unconfirmed' | 'pulled' | 'undelivered';

/** When it may be put into the conversation. */
export type Timing = 'now' | 'idle' | 'never';

export interface Message {
  readonly id: number;
  readonly recipient: string;
  /** The recipient's, when it was sent. */
  readonly conversation: string | null;
  readonly sender: string;
  readonly sender_kind: Sender['kind'];
  readonly sender_label: string;
  readonly timing: Timing;
  /** How many messages have led to this one since a person last spoke. */
  readonly hops: number;
  readonly sent_at: number;
  readonly state: MessageState;
  readonly text: string;
}

export function senderOf({ sender, sender_kind, sender_label }: Message): Sender {
  return { address: sender, kind: sender_kind, label: sender_label };
}

const TABLES = `
  CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, recipient TEXT NOT NULL, conversation TEXT, sender TEXT NOT NULL,
    sender_kind TEXT NOT NULL, sender_label TEXT NOT NULL, timing TEXT NOT NULL, hops INTEGER NOT NULL,
    sent_at INTEGER NOT NULL, state TEXT NOT NULL, text TEXT NOT NULL) STRICT;
  CREATE INDEX messages_by_state ON messages (state, recipient);
  CREATE INDEX messages_by_recipient ON messages (recipient);
  CREATE INDEX messages_by_sender ON messages (sender, recipient);
  CREATE INDEX messages_by_age ON messages (sent_at)`;

export class Mailbox {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
    store.migrate('messages', [TABLES]);
    store.run("UPDATE messages SET state = 'unconfirmed' WHERE state = 'pushing'");
  }

  add(draft: Omit<Message, 'id' | 'sent_at' | 'state'>): number {
    const { recipient, conversation, sender, sender_kind, sender_label, timing, hops, text } = draft;
    const values = [recipient, conversation, sender, sender_kind, sender_label, timing, hops, Date.now(), text];
    const sql = "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 'waiting', ?) RETURNING id";
    return this.#store.all<{ id: number }>(sql, ...values)[0]?.id ?? 0;
  }

  stateOf(id: number): MessageState | undefined {
    return this.#store.get<Pick<Message, 'state'>>('SELECT state FROM messages WHERE id = ?', id)?.state;
  }

  /** Oldest first. */
  inState(state: MessageState, recipient: string, limit: number): Message[] {
    const sql = 'SELECT * FROM messages WHERE state = ? AND recipient = ? ORDER BY id LIMIT ?';
    return this.#store.all(sql, state, recipient, limit);
  }

  /** The oldest waiting messages that may be pushed, to a recipient at rest or to a busy one. */
  pushable(recipient: string, isAtRest: boolean, limit: number): Message[] {
    const sql =
      "SELECT * FROM messages WHERE state = 'waiting' AND recipient = ? AND timing IN ('now', ?) ORDER BY id LIMIT ?";
    return this.#store.all(sql, recipient, isAtRest ? 'idle' : 'now', limit);
  }

  /** Newest first. */
  claimed(recipient: string, limit: number): Message[] {
    const sql = `SELECT * FROM messages INDEXED BY messages_by_recipient
      WHERE recipient = ? AND state NOT IN ('waiting', 'aside') ORDER BY id DESC LIMIT ?`;
    return this.#store.all(sql, recipient, limit);
  }

  /** It stops counting at `limit`. */
  count(state: MessageState, recipient: string, limit: number): number {
    const sql = 'SELECT count(*) AS n FROM (SELECT 1 FROM messages WHERE state = ? AND recipient = ? LIMIT ?)';
    return this.#store.get<{ n: number }>(sql, state, recipient, limit)?.n ?? 0;
  }

  recipientsWithMail(): string[] {
    const sql = "SELECT DISTINCT recipient FROM messages WHERE state IN ('waiting', 'aside')";
    return this.#store.all<Pick<Message, 'recipient'>>(sql).map(({ recipient }) => recipient);
  }

  hasWritten(sender: string, recipient: string): boolean {
    return !!this.#store.get('SELECT 1 FROM messages WHERE sender = ? AND recipient = ?', sender, recipient);
  }

  mark(messages: readonly Pick<Message, 'id'>[], state: MessageState): void {
    this.#store.transaction(() => {
      for (const { id } of messages) this.#store.run('UPDATE messages SET state = ? WHERE id = ?', state, id);
    });
  }

  /** Sets aside what was sent to another conversation, and brings back what was sent to this one. */
  turnTo(recipient: string, conversation: string): void {
    const sql = `UPDATE messages SET state = iif(conversation = ?2, 'waiting', 'aside')
      WHERE state IN ('waiting', 'aside') AND recipient = ?1 AND (state = 'waiting') = (conversation <> ?2)`;
    this.#store.run(sql, recipient, conversation);
  }

  /** What is still to be read is kept, unless nobody can tell whether its recipient lives. */
  forget(before: number): void {
    const sql = `DELETE FROM messages INDEXED BY messages_by_age
      WHERE sent_at < ? AND (state NOT IN ('waiting', 'aside') OR recipient LIKE 'agent:%')`;
    this.#store.run(sql, before);
  }
}
