/** Webhook subscriptions, each with how far its deliveries have got. */
import type { WebhookSubscriptionRecord, WebhookSubscriptionStore } from '@modelcontextprotocol/server/ext/events';
import type { Store } from '../store.ts';

export class WebhookStore implements WebhookSubscriptionStore {
  readonly #store: Store;
  /** Changed in place: the SDK takes a record before a check, which may wait past a refresh or a new key. */
  readonly #records = new Map<string, WebhookSubscriptionRecord>();
  /** Every event up to here has been acknowledged or given up. */
  readonly #cursors = new Map<string, string>();

  constructor(store: Store) {
    this.#store = store;
    store.migrate('webhooks', [
      'CREATE TABLE webhooks (id TEXT PRIMARY KEY, record TEXT NOT NULL, cursor TEXT) STRICT',
    ]);
    store.run("DELETE FROM webhooks WHERE record ->> 'expiresAt' <= ?", Date.now());
    for (const { id, record, cursor } of store.all<Record<'id' | 'record' | 'cursor', string>>(
      'SELECT * FROM webhooks',
    )) {
      this.#records.set(id, JSON.parse(record));
      this.#cursors.set(id, cursor);
    }
  }

  all(): WebhookSubscriptionRecord[] {
    return [...this.#records.values()].map((record) => ({ ...record }));
  }

  cursorOf(id: string): string | null {
    return this.#cursors.get(id) ?? null;
  }

  /** A new subscription's first check comes before its record. */
  reached(id: string, cursor: string): void {
    if (cursor !== this.#cursors.get(id)) this.#store.run('UPDATE webhooks SET cursor = ? WHERE id = ?', cursor, id);
    this.#cursors.set(id, cursor);
  }

  async get(id: string): Promise<WebhookSubscriptionRecord | undefined> {
    return this.#records.get(id);
  }

  async put(record: WebhookSubscriptionRecord): Promise<void> {
    const { id } = record;
    this.#store.run('INSERT OR REPLACE INTO webhooks VALUES (?, ?, ?)', id, JSON.stringify(record), this.cursorOf(id));
    this.#records.set(id, Object.assign(this.#records.get(id) ?? record, record));
  }

  async delete(id: string): Promise<boolean> {
    this.#store.run('DELETE FROM webhooks WHERE id = ?', id);
    this.#cursors.delete(id);
    return this.#records.delete(id);
  }

  async *listByName(name: string): AsyncIterable<WebhookSubscriptionRecord> {
    yield* this.all().filter((record) => record.name === name);
  }
}
