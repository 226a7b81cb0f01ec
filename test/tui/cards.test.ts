import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deskKey, deskView, onCards } from '../../src/tui/cards/desk.ts';
import { paint } from '../../src/tui/line.ts';

const choices = [
  { id: 'approve', label: 'Approve' },
  { id: 'send-back', label: 'Send back', note: 'required' },
];
const card = (id, details) => ({
  ...{ id, kind: 'gate', state: 'open', proposer: { label: 'hub' }, createdAt: '2026-01-01T00:00:00Z' },
  ...{ why: 'Ready', words: `approve ${id}`, details, choices },
});
const keyOf = (key) => (typeof key === 'string' ? { name: key, text: key.length === 1 ? key : undefined } : key);

/** Returns the first press, and every line that was drawn before it. */
function play(cards, keys, height = 20) {
  let desk = { scroll: 0 };
  const drawn = [];
  for (const key of keys) {
    desk = onCards(desk, cards);
    const frame = deskView(cards, desk, { width: 60, height, now: 0 });
    drawn.push(...frame.lines.map((line) => paint(line, 60)).slice(0, height));
    const step = deskKey(desk, keyOf(key), cards, frame);
    if (step.press) return { press: step.press, drawn };
    desk = step.desk;
  }
  return { drawn };
}

test('the first choice can be pressed only once every line of that card has been drawn', () => {
  const keys = fc.array(fc.constantFrom('space', 'space', '1', 'j', 'k'), { maxLength: 30, size: 'max' });
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 30 }), keys, fc.integer({ min: 3, max: 24 }), (count, keys, height) => {
      const linesOf = (id) => Array.from({ length: count }, (_, index) => `${id} ${index};`);
      const { press, drawn } = play(
        ['a', 'b'].map((id) => card(id, linesOf(id).join('\n'))),
        keys,
        height,
      );
      if (press) expect(linesOf(press.id).filter((line) => !drawn.some((row) => row.endsWith(line)))).toEqual([]);
    }),
    { numRuns: 300 },
  );
  expect(play([card('a', 'line\n'.repeat(20))], ['1', 'space', '1']).press).toEqual({ id: 'a', choice: 'approve' });
});

test('a note is typed or pasted, and pasted text is never a command', () => {
  const pasted = (name, text) => ({ name, text, isPasted: true });
  expect(play([card('a')], [pasted('1', '1')]).press).toBeUndefined();
  expect(play([card('a')], ['2', 'enter', 'x', 'escape', 'enter']).press).toBeUndefined();
  const { press } = play([card('a'), card('b')], ['j', '2', 'c', pasted('enter', '\r'), pasted('1', '1'), 'enter']);
  expect(press).toEqual({ id: 'b', choice: 'send-back', note: 'c 1' });
});

test('a note for a card that has gone does not pass to the next', () => {
  const desk = { selectedId: 'a', scroll: 3, writing: { choice: choices[1], text: 'no' } };
  expect(onCards(desk, [card('b')])).toEqual({ selectedId: 'b', scroll: 0 });
});
