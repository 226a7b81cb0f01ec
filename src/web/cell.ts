import { useLayoutEffect, useReducer } from 'preact/hooks';

/** A value that components follow. */
export class Cell<Value> {
  #value: Value;
  readonly #listeners = new Set<() => void>();

  constructor(value: Value) {
    this.#value = value;
  }

  get value(): Value {
    return this.#value;
  }

  set(value: Value): void {
    if (value === this.#value) return;
    this.#value = value;
    for (const listener of [...this.#listeners]) listener();
  }

  /** Returns what stops listening. */
  on(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }
}

/** Draws the component again whenever what it reads from the cell is different. */
export function useDerived<Value, Result>(cell: Cell<Value>, read: (value: Value) => Result): Result {
  const [, redraw] = useReducer((count: number, _: undefined) => count + 1, 0);
  const shown = read(cell.value);
  useLayoutEffect(() => {
    const check = () => {
      if (read(cell.value) !== shown) redraw(undefined);
    };
    check();
    return cell.on(check);
  });
  return shown;
}

export function useCell<Value>(cell: Cell<Value>): Value {
  return useDerived(cell, (value) => value);
}
