import { compareSessions } from '../../core/order.ts';
import type { RemoteRow } from './remote-row.ts';

function compareRows(a: RemoteRow, b: RemoteRow): number {
  return compareSessions(a.session, b.session) || (a.host === b.host ? 0 : a.host < b.host ? -1 : 1);
}

/** Every remote row, in order. Most changes move none, and sorting a thousand would be most of what they cost. */
export class RowOrder {
  #rows: readonly RemoteRow[] = [];
  #places = new Map<string, number>();

  after(changed: readonly RemoteRow[], all: ReadonlyMap<string, RemoteRow>): readonly RemoteRow[] {
    const rows = [...this.#rows];
    const takeOwnPlace = (row: RemoteRow) => {
      const place = this.#places.get(row.key) ?? -1;
      const [before] = place < 0 ? [] : rows.splice(place, 1, row);
      return before !== undefined && compareRows(before, row) === 0;
    };
    if (all.size === rows.length && changed.every(takeOwnPlace)) {
      this.#rows = rows;
    } else {
      this.#rows = [...all.values()].sort(compareRows);
      this.#places = new Map(this.#rows.map(({ key }, place) => [key, place]));
    }
    return this.#rows;
  }
}
