/** Stretches of time, in epoch milliseconds, that hold their start and not their end. */

export interface Span {
  readonly start: number;
  readonly end: number;
}

export function lengthOf(spans: readonly Span[]): number {
  return spans.reduce((sum, { start, end }) => sum + end - start, 0);
}

/** Sorted and apart, as a `cover` must be. A span that touches no other is kept, not copied. */
export function merge(spans: readonly Span[]): Span[] {
  const merged: Span[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (!last || span.start > last.end) {
      if (span.start < span.end) merged.push(span);
    } else if (span.end > last.end) merged[merged.length - 1] = { start: last.start, end: span.end };
  }
  return merged;
}

/** Keeps each span's other fields, and drops those with nothing left. */
export function clip<Item extends Span>(spans: readonly Item[], { start, end }: Span): Item[] {
  return spans
    .filter((span) => Math.max(span.start, start) < Math.min(span.end, end))
    .map((span) =>
      span.start >= start && span.end <= end
        ? span
        : { ...span, start: Math.max(span.start, start), end: Math.min(span.end, end) },
    );
}

/** The index of the first span that ends after `at`. */
function firstAfter(spans: readonly Span[], at: number): number {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((spans[middle] as Span).end > at) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Cuts `span` at the edges of `cover`, and says of each piece whether it is covered. */
export function cut(span: Span, cover: readonly Span[], take: (piece: Span, isCovered: boolean) => void): void {
  let at = span.start;
  for (let index = firstAfter(cover, at); at < span.end; index++) {
    const next = cover[index];
    const start = Math.min(next?.start ?? span.end, span.end);
    if (start > at) take({ start: at, end: start }, false);
    if (!next || start === span.end) return;
    take({ start: Math.max(at, start), end: Math.min(next.end, span.end) }, true);
    at = next.end;
  }
}

function pieces(spans: readonly Span[], cover: readonly Span[], wantsCovered: boolean): Span[] {
  const kept: Span[] = [];
  for (const span of spans) cut(span, cover, (piece, isCovered) => isCovered === wantsCovered && kept.push(piece));
  return kept;
}

export function intersect(spans: readonly Span[], cover: readonly Span[]): Span[] {
  return pieces(spans, cover, true);
}

export function subtract(spans: readonly Span[], cover: readonly Span[]): Span[] {
  return pieces(spans, cover, false);
}

/** Each edge lasts until the next, and the last until `end`. */
export function spansOfEdges<Edge extends { readonly start: number }>(
  edges: readonly Edge[],
  end: number,
): (Edge & Span)[] {
  return edges.map((edge, index) => ({ ...edge, end: edges[index + 1]?.start ?? end }));
}
