/** Real input, damaged. It reaches deeper into a parser than input made from nothing. */
import fc from 'fast-check';

const NUMBERS = [0, -1, 0.5, 2 ** 31, 2 ** 53, 8.64e15 + 1, -8.64e15 - 1, 1e308, -1e308];
const NAMES = ['', '__proto__', 'constructor', 'main', '.', '\ud800'];
/** The recordings' home folder, which a test swaps for its own. */
export const HOME = '/home/user';
const PATHS = ['', '/pipe', '/pipe/x', '/loop/x', '/a\0b/c', `/${'x'.repeat(5000)}/y`].map((path) => HOME + path);
const TEXTS = ['\x1b[2J\u202e\n', '+275760-09-13T00:00:00Z', '0000-01-01T00:00:00Z', '1e999'];

export const awkwardValue = fc.oneof(
  { weight: 6, arbitrary: fc.constantFrom<unknown>(...NUMBERS, ...NAMES, ...PATHS, ...TEXTS) },
  { weight: 3, arbitrary: fc.constantFrom<unknown>(undefined, null, true, [], {}, [null], [[]], { toString: 0 }) },
  { weight: 1, arbitrary: fc.jsonValue({ maxDepth: 2 }) },
);

function placesIn(value: unknown): string[][] {
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  return entries.flatMap(([key, inner]) => [[key], ...placesIn(inner).map((place) => [key, ...place])]);
}

function replaced(value: unknown, [key, ...rest]: string[], replacement: unknown): unknown {
  if (key === undefined) return replacement;
  const inner = replaced((value as Record<string, unknown>)[key], rest, replacement);
  return Object.assign(Array.isArray(value) ? [...value] : { ...(value as object) }, { [key]: inner });
}

/** One of the samples, with up to two values anywhere in it replaced or removed. */
export function damagedJson(samples: readonly unknown[]): fc.Arbitrary<unknown> {
  const edits = fc.array(fc.tuple(fc.nat(), awkwardValue), { maxLength: 2 });
  return fc.tuple(fc.nat(samples.length - 1), edits).map(([index, changes]) =>
    changes.reduce((value, [at, replacement]) => {
      const places = placesIn(value);
      return replaced(value, places[at % places.length] ?? [], replacement) ?? null;
    }, samples[index]),
  );
}

/** One of the samples, with a few runs of bytes cut out, put in or overwritten. */
export function damagedBytes(samples: readonly (string | Buffer)[]): fc.Arbitrary<Buffer> {
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(4), fc.uint8Array({ maxLength: 4 })), { maxLength: 3 });
  return fc.tuple(fc.constantFrom(...samples), edits).map(([sample, changes]) =>
    changes.reduce((bytes: Buffer, [place, cut, insert]) => {
      const at = place % (bytes.length + 1);
      return Buffer.concat([bytes.subarray(0, at), insert, bytes.subarray(at + cut)]);
    }, Buffer.from(sample)),
  );
}

/** A fixed seed gives the same cases on every run. FUZZ_SCALE multiplies their number. */
export function cases<Value>(arbitrary: fc.Arbitrary<Value>, count: number): Value[] {
  return fc.sample(arbitrary, { numRuns: count * Number(process.env.FUZZ_SCALE ?? 1), unbiased: true });
}
