import fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchCards } from '../../../src/hub/board/card-match.ts';
import { cycleThrough } from '../../../src/hub/board/dependencies.ts';
import { listOf, oneLine, parsePlan, renderPlan } from '../../../src/hub/board/plan-file.ts';

const declared = { topic: 'Add limits', complexity: '5', tags: 'api, backend', files: ['src/a.ts'] };

test.each([
  [
    'front matter',
    '---\ntitle: Add limits\ncomplexity: 5\ntags: [api, backend]\nfiles:\n  - src/a.ts\nowner: {a: b}\n---\n# Other\n',
  ],
  [
    'front matter, typed loosely',
    '\n--- \nComplexity:\u00a0"05"\nTags: api,backend,\nfiles: src/a.ts\n...\n#  Add  limits ##',
  ],
  ['bold lines', '# Add limits\n\n**Complexity:** 5/10\n- **Tags**: api, backend\nFiles: `src/a.ts`\n'],
  [
    'a Metadata section',
    'Add limits\n===\n## Goal\nComplexity: O(n)\n## Metadata\n**Complexity:** 5 (medium)\nTags: api, backend\nFiles: src/a.ts',
  ],
  [
    'code and comments first',
    '<!--\n# no\n-->\n```sh\n# no\nTags: no\n```\n# Add limits\nComplexity: 5\nTags: api, backend\nFiles: src/a.ts',
  ],
  ['bold values', '# Add limits\n**Complexity: 5**\nTags: **api, backend**\nFiles: src/a.ts'],
  [
    'lists',
    '# Add limits\n- Tags:\n  - api\n  - backend\n- Complexity: 5 - medium\n\n**Files:**\n\n* `src/a.ts` (new)\n\n- Prose',
  ],
  ['a rule first', '---\n# Add limits\nSome words.\nComplexity: 5\nTags: api, backend\nFiles: src/a.ts\n\n---\n'],
])('a plan with %s', (_, text) => {
  expect(parsePlan(text)).toEqual({ declared });
});

test.each(
  [
    [' \n', 'empty'],
    ['---\ntitle Slip\ntags: a\n---\n# Title', 'line 2'],
    ['---\ntitle: a\n# Title', 'no closing'],
    ['---\ntags: a\ntitle: Fix: this\n---\n# Title', 'line 3'],
    ['---\ntitle: a\ntitle: b\n---\n# Title', 'unique'],
    ['---\ntitle: [a, b]\n---\n', 'title must be plain text'],
    ['---\ntags: {a: b}\n---\n# Title', 'tags must be a list'],
    ['# Title\nComplexity: 5-7', 'not "5-7"'],
    ['# Title\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other', 'line 2: an unresolved merge conflict'],
    [`---\na: ${'['.repeat(20_000)}\n---\n# Title`, 'not valid YAML'],
    [`---\n${'a: b\n'.repeat(100_000)}---\n# Title`, 'longer than'],
  ].map(([text, fault]) => ({ text, fault })),
)('a broken plan is named for it: $fault', ({ text, fault }) => {
  const { declared, problem } = parsePlan(text);
  expect(problem).toContain(fault);
  if (text.includes('# Title')) expect(declared.topic).toBe('Title');
});

const piece = fc.oneof(
  fc.constantFrom(
    '---',
    '...',
    '```',
    '~~~',
    '<!--',
    '-->',
    '===',
    '# ',
    '## Metadata',
    'title: ',
    'tags: ',
    'files:',
    '  - ',
    '**Complexity:** ',
  ),
  fc.constantFrom(
    '7',
    '&a ',
    '*a',
    '!!binary ',
    '[',
    ']',
    '{',
    '}',
    '"',
    '|',
    '? ',
    '<<: ',
    '__proto__: ',
    '\t',
    '\0',
    '\ud83d',
  ),
  fc.constant('\n'),
  fc.constant('\n'),
  fc.string({ unit: 'grapheme', maxLength: 6 }),
);
const soup = fc.array(piece, { maxLength: 40, size: 'max' }).map((pieces) => pieces.join('').replaceAll('\r', ''));
const anyPlan = fc.oneof(
  soup,
  fc.tuple(soup, soup).map(([head, body]) => `---\ntitle: ${head}\n---\n${body}`),
);

test('any text gives fields of the right shape, the same with any line ends', () => {
  fc.assert(
    fc.property(anyPlan, fc.constantFrom('\r\n', '\r'), (text, lineEnd) => {
      const parsed = parsePlan(text);
      const { topic = 'x', complexity = '1', tags = '', files = [] } = parsed.declared;
      expect(topic).toMatch(/^[^\n]{1,200}$/u);
      expect(complexity).toMatch(/^([1-9]|10|Unknown)$/);
      expect([tags, ...files].map((value) => typeof value)).not.toContain('object');
      expect(parsePlan(text.replaceAll('\n', lineEnd))).toEqual(parsed);
    }),
    { numRuns: 1000 },
  );
});

test('what the hub writes, it reads back, whatever the body', () => {
  const line = fc
    .oneof(soup, fc.string())
    .map((text) => oneLine(text.toWellFormed().replaceAll('\0', '').slice(0, 150).toWellFormed()))
    .filter(Boolean);
  const list = fc.array(line, { minLength: 1, maxLength: 3 }).map((items) => listOf(items.map((item) => `x${item}`)));
  const draft = fc.record({
    title: line,
    complexity: fc.constantFrom('1', '10', 'Unknown'),
    tags: list,
    project: line,
    files: list,
    body: soup,
  });
  fc.assert(
    fc.property(draft, (fields) => {
      const { title, complexity, tags, project, files } = fields;
      expect(parsePlan(renderPlan(fields))).toEqual({
        declared: { topic: title, complexity, tags: tags.join(', '), project, files },
      });
    }),
  );
});

test('however files are renamed among each other, each keeps its card', () => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  fc.assert(
    fc.property(fc.shuffledSubarray(names, { minLength: 4, maxLength: 4 }), fc.boolean(), (renamed, isEdited) => {
      const rows = names
        .slice(0, 4)
        .map((file) => ({ file, identity: `i${file}`, hash: 'same', topic: 'Same', missingSince: null }));
      const files = rows.map(({ identity }, index) => ({
        file: renamed[index],
        identity,
        hash: isEdited ? 'new' : 'same',
        declared: {},
      }));
      const matches = matchCards(rows, files, 0);
      expect(files.map((file) => matches.get(file))).toEqual(rows);
    }),
  );
});

test('a cycle is found exactly when a plan can reach itself, and is a real one', () => {
  const id = fc.constantFrom('a', 'b', 'c', 'd', 'e');
  fc.assert(
    fc.property(fc.array(fc.record({ planId: id, dependsOn: id }), { maxLength: 8 }), (edges) => {
      const reaches = (from, steps) =>
        steps > 0 &&
        edges.some(({ planId, dependsOn }) => planId === from && (dependsOn === 'a' || reaches(dependsOn, steps - 1)));
      const cycle = cycleThrough(edges, 'a');
      expect(cycle && [cycle[0], cycle.at(-1)]).toEqual(reaches('a', 5) ? ['a', 'a'] : undefined);
      for (const [index, dependsOn] of cycle?.slice(1).entries() ?? [])
        expect(edges).toContainEqual({ planId: cycle[index], dependsOn });
    }),
  );
});
