import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineSplitter } from '../../src/protocol/lines.ts';

test('lines come out the same however the bytes are cut, and one past the limit spoils no other', () => {
  const line = fc.string({ unit: fc.constantFrom('a', 'é', '👩', '\u2028', '\r'), maxLength: 12 });
  fc.assert(
    fc.property(fc.array(line), fc.infiniteStream(fc.integer({ min: 1, max: 30 })), (lines, sizes) => {
      const limit = 16;
      const splitter = new LineSplitter(limit);
      const bytes = Buffer.from(lines.map((text) => `${text}\n`).join(''));
      const seen = [];
      for (let start = 0; start < bytes.length; ) {
        const end = start + sizes.next().value;
        seen.push(...splitter.push(bytes.subarray(start, end)));
        expect(splitter.heldBytes).toBeLessThanOrEqual(limit);
        start = end;
      }
      expect(seen).toEqual(lines.map((text) => (Buffer.byteLength(text) > limit ? null : text)));
    }),
  );
});
