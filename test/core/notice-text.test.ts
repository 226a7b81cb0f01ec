import fc from 'fast-check';
import { expect, test } from 'vitest';
import { word } from '../../src/core/notice-text.ts';

const story = {
  kind: 'permission',
  label: 'api',
  agent: 'claude',
  folder: '~/api',
  attention: 'approval',
  tool: 'Bash',
};
const asking = (request, fields = {}) => word([{ ...story, request, ...fields }]);

test('a short request is shown whole, with its line breaks marked', () => {
  expect(asking('make build\ndescription: Build it', { child: 'reviewer', more: 2 })).toEqual({
    title: 'api needs approval',
    body: 'Bash: make build ↵ description: Build it\nclaude (reviewer) in ~/api\n2 more waiting',
    showsWholeRequest: true,
  });
  expect(asking('cat résumé 日本語').showsWholeRequest).toBe(true);
});

test.each([
  ['missing', undefined],
  ['empty', ''],
  ['long', 'x'.repeat(65)],
  ['long once its words wrap', Array(4).fill('x'.repeat(17)).join(' ')],
  ['long in columns', '語'.repeat(40)],
  ['padded', 'ls    ; rm x'],
  ['holding a tab', 'ls\tx'],
  ['holding a carriage return', 'rm x\rls'],
  ['holding a blank line', 'ls\n\nrm x'],
  ['holding an escape', 'ls \x1b[8mx'],
  ['holding a zero-width space', 'l\u200bs'],
  ['holding a direction override', 'ls \u202ex'],
  ['holding right-to-left letters', 'mv אב גד'],
  ['holding a filler letter', 'ls\u3164x'],
  ['holding a variation selector', 'ls\ufe0f'],
  ['holding the mark for a line break', 'ls ↵ x'],
])('a request that is %s is not whole', (_, request) => {
  expect(asking(request).showsWholeRequest).toBe(false);
});

test('a long name is cut to one line only where the request needs the room', () => {
  const label = 'a-session-named-at-large';
  expect(asking('make', { label }).title).toBe(`${label} needs approval`);
  expect(asking('x'.repeat(60), { label })).toMatchObject({
    title: 'a-session-named… needs approval',
    showsWholeRequest: true,
  });
});

test('any text stays short and printable, and a whole request can be read back exactly', () => {
  const text = fc.oneof(fc.string({ unit: 'binary', maxLength: 300 }), fc.stringMatching(/^[!-~]+([ \n][!-~]+)*$/));
  fc.assert(
    fc.property(text, text, (request, label) => {
      const { title, body, showsWholeRequest } = asking(request, { label, folder: label });
      const lines = [title, ...body.split('\n')];
      expect(lines).toHaveLength(3);
      for (const line of lines) expect(line).toMatch(/^[^\p{Cc}\u202a-\u202e]{1,160}$/u);
      if (showsWholeRequest) expect(lines[1].replaceAll(' ↵ ', '\n')).toBe(`Bash: ${request}`);
    }),
  );
});

test('a group names the first few, and shows no request', () => {
  expect(word([...'abcdef'].map((label) => ({ ...story, label, request: 'ls' })))).toEqual({
    title: '6 sessions need you',
    body: 'a, b, c, d and 2 more',
    showsWholeRequest: false,
  });
});
