/** Where autopilot is on, and within what limits. */
import type { Autopilot } from '../../protocol/cards.ts';
import type { Store } from '../store.ts';

export class AutopilotTable {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
    store.migrate('autopilot', ['CREATE TABLE autopilot (root TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT']);
  }

  /** One whose time is up is off. */
  active(): Autopilot[] {
    return this.#store
      .all<{ record: string }>('SELECT record FROM autopilot ORDER BY root')
      .map(({ record }): Autopilot => JSON.parse(record))
      .filter(({ until }) => Date.parse(until) > Date.now());
  }

  in(root: string): Autopilot | undefined {
    return this.active().find(({ workspaceRoot }) => workspaceRoot === root);
  }

  save(autopilot: Autopilot): void {
    this.#store.run(
      'INSERT OR REPLACE INTO autopilot VALUES (?, ?)',
      autopilot.workspaceRoot,
      JSON.stringify(autopilot),
    );
  }

  remove(root: string): void {
    this.#store.run('DELETE FROM autopilot WHERE root = ?', root);
  }
}
