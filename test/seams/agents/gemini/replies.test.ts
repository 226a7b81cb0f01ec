import { expect } from 'vitest';
import { lastRepliesIn } from '../../../../src/seams/agents/gemini/replies.ts';
import { test } from '../../../support/test.ts';

const user = (id) => ({ id, type: 'user', content: [{ text: 'a prompt' }] });
const reply = (id, content) => ({ id, type: 'gemini', model: 'gemini-2.5-flash', content });
const fileOf = (world, lines) => world.write('chat.jsonl', lines.map((line) => `${JSON.stringify(line)}\n`).join(''));

test('a reply counts once however often it is rewritten, without thoughts or fillers', ({ world }) => {
  const rewrites = Array.from({ length: 40 }, (_, index) => reply('b', `Second ${index}`));
  const thinking = reply('a', [{ text: 'Hmm', thought: true }, { text: 'First' }]);
  const filler = { id: 'd', type: 'gemini', content: 'Interrupted' };
  const path = fileOf(world, [user('u'), thinking, ...rewrites, reply('c', ''), filler]);
  expect(lastRepliesIn(path, 2)).toEqual(['First', 'Second 39']);
  expect(lastRepliesIn(path, 1)).toEqual(['Second 39']);
});

test('a rewind takes back the replies from that message on', ({ world }) => {
  const path = fileOf(world, [reply('a', 'Kept'), user('u'), reply('b', 'Undone'), { $rewindTo: 'u' }]);
  expect(lastRepliesIn(path, 1)).toEqual(['Kept']);
});
