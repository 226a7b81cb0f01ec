import { useEffect, useMemo } from 'preact/hooks';
import type { ChangeTopic } from '../protocol/cards.ts';
import { Cell, useCell } from './cell.ts';
import { type CallError, changed } from './hub.ts';

const SECOND_LOOK_MS = 500;

/** Neither, until the first answer. A failure drops the value, which would no longer be the truth. */
export interface Reading<Value> {
  readonly value?: Value;
  readonly error?: CallError;
}

export interface Loaded<Value> extends Reading<Value> {
  /** Resolves once a read that began after this call has been shown. */
  reload(): Promise<void>;
}

function resource<Value>(load: () => Promise<Value>) {
  const reading = new Cell<Reading<Value>>({});
  let running: Promise<void> = Promise.resolve();
  let next: Promise<void> | undefined;
  const read = () => {
    next = undefined;
    return load().then(
      (value) => reading.set({ value }),
      // The whole page says when the hub has gone, and keeps what it last showed.
      (error) => (error.code === 'HUB_GONE' && reading.value.value ? undefined : reading.set({ error })),
    );
  };
  /** One read at a time, and one more for all that changed meanwhile. */
  const reload = () => {
    next ??= running.then(read);
    running = next;
    return next;
  };
  return { reading, reload };
}

/** Reads now, when the inputs change, and whenever the hub names one of the topics. */
export function useLoaded<Value>(
  load: () => Promise<Value>,
  inputs: readonly unknown[],
  topics: readonly ChangeTopic[] = [],
): Loaded<Value> {
  const { reading, reload } = useMemo(() => resource(load), inputs);
  useEffect(() => {
    void reload();
    return changed.on(() => {
      if (topics.some((topic) => topic === changed.value.topic)) void reload();
    });
  }, [reload]);
  return { ...useCell(reading), reload };
}

/** Reads once more, a moment after each new cause. */
export function useSecondLook(reload: () => unknown, cause: string | undefined): void {
  useEffect(() => {
    const timer = cause ? setTimeout(reload, SECOND_LOOK_MS) : undefined;
    return () => clearTimeout(timer);
  }, [cause]);
}
