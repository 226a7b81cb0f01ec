import fc from 'fast-check';
import { expect, test } from 'vitest';
import { answerKey, readingOf } from '../../src/tui/answering.ts';
import { paint } from '../../src/tui/line.ts';
import { promptPane } from '../../src/tui/prompt-view.ts';

const base = { id: 'p', session: { name: 'builder' }, kind: 'approval', tool: 'Bash', answers: ['allow', 'deny'] };

/** Presses the keys, and returns the first answer and every line that was drawn before it. */
function play(prompt, keys, height = 8, width = 30) {
  let reading = readingOf(prompt);
  const drawn = [];
  for (const key of keys) {
    const { lines, page } = promptPane(prompt, reading, 0, width, height);
    drawn.push(...lines.map((line) => paint(line, width)));
    const step = answerKey(prompt, reading, key, page);
    if (step?.answer) return { answer: step.answer, drawn };
    reading = step?.reading ?? reading;
  }
  return { drawn };
}

test('a request can be allowed only once every line of it has been drawn', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 30 }),
      fc.array(fc.constantFrom('space', 'y', 'a', '1')),
      fc.integer({ min: 3, max: 12 }),
      (count, keys, height) => {
        const lines = Array.from({ length: count }, (_, index) => `line ${index};`);
        const { answer, drawn } = play({ ...base, text: lines.join('\n') }, keys, height);
        if (answer)
          expect([answer.kind, lines.filter((line) => !drawn.includes(`  │ ${line}`))]).toEqual(['allow', []]);
      },
    ),
  );
});

test('a long request can be denied at once, and allowed after paging', () => {
  const prompt = { ...base, text: 'word '.repeat(50) };
  expect([['y'], ['n'], ['space', 'y']].map((keys) => play(prompt, keys).answer?.kind)).toEqual([
    undefined,
    'deny',
    'allow',
  ]);
});

test('widening the terminal between pages skips nothing', () => {
  const prompt = { ...base, text: Array.from({ length: 80 }, (_, index) => `word${index}`).join(' ') };
  const start = readingOf(prompt);
  const { reading } = answerKey(prompt, start, 'space', promptPane(prompt, start, 0, 20, 8).page);
  const { lines, page } = promptPane(prompt, reading, 0, 60, 8);
  expect(paint(lines[1], 60)).toContain('word0 ');
  expect(answerKey(prompt, reading, 'y', page).answer).toBeUndefined();
});

test('questions are answered in turn, and several options by ticking', () => {
  const options = ['Red', 'Blue', 'Green'].map((label) => ({ label }));
  const questions = [
    { question: 'One?', options },
    { question: 'Any?', options, multiple: true },
  ];
  const { answer, drawn } = play({ ...base, kind: 'user_input', answers: ['choose', 'deny'], questions }, [
    'y',
    '9',
    '2',
    '1',
    '2',
    '3',
    '2',
    'y',
  ]);
  expect(answer).toEqual({ kind: 'choose', choices: [['Blue'], ['Red', 'Green']] });
  expect(drawn).toContain('  3  [x] Green');
});

test('a prompt with no channel takes no key', () => {
  const { answer, drawn } = play({ ...base, text: 'make', answers: [] }, ['y', 'n', '1'], 8, 40);
  expect([answer, drawn.at(-1)]).toEqual([undefined, '  enter answer it in its terminal']);
});
