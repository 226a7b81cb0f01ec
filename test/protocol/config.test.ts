import fc from 'fast-check';
import { expect } from 'vitest';
import { readConfig } from '../../src/protocol/config.ts';
import { test } from '../support/test.ts';

const PLAIN = '{\n  "agents": {\n    "mine": { "commands": ["my-agent"] }\n  }\n}\n';

async function read(world, text) {
  const { config, problems } = await readConfig(world.write('config.json', text));
  return { names: [...config.agents.keys()], agents: config.agents, problems };
}

test.for([
  ['plain', PLAIN],
  ['with a byte order mark and CRLF', `\ufeff${PLAIN.replaceAll('\n', '\r\n')}`],
  ['with comments', `// mine\n${PLAIN.replace('{ "c', '{ /* typed */ "c')}`],
  ['with trailing commas', PLAIN.replace('"] }', '",], },')],
])('a file saved %s gives the same result', async ([, text], { world }) => {
  const { agents, problems } = await read(world, text);
  expect([agents.get('mine').commands, problems]).toEqual([['my-agent'], []]);
});

test.for(['', ' \n', '\ufeff', '// later', '{}'])('%j sets nothing', async (text, { world }) => {
  expect(await read(world, text)).toMatchObject({ names: [], problems: [] });
});

test('a missing file is no problem, and one that cannot be read is', async ({ world }) => {
  expect((await readConfig(world.path('none.json'))).problems).toEqual([]);
  expect((await readConfig(world.folder('folder'))).problems).toEqual([
    expect.stringMatching(/^cannot be read: EISDIR/),
  ]);
});

test.for([
  ['"bad": { "commands": "x" }', 'agents.bad.commands must be a list, in square brackets'],
  [
    '"bad": { "commands": ["x", "/bin/y"] }',
    'agents.bad.commands.1 must be a command name, with no folder or arguments',
  ],
  ['"bad": { "commands": ["node"] }', 'agents.bad.commands.0 runs other programs too'],
  [
    '"bad": { "commands": ["x"], "headles": [] }',
    'agents.bad.headles is not a setting (known: commands, paths, headless,',
  ],
  ['"bad": { "paths": ["bin/*"] }', 'agents.bad.paths.0 must be the end of a path'],
  ['"bad": {}', 'agents.bad needs "commands" or "paths"'],
  ['"bad": true', 'agents.bad must be an object, in braces'],
  ['"My Agent": false', 'agents.My Agent needs a name of up to 32'],
  ['"__proto__": false', 'agents.__proto__ needs a name of up to 32'],
  ['"status": { "commands": ["x"] }', 'agents.status needs another name'],
  ['"claude": { "commands": ["x"] }', 'agents.claude needs another name'],
  ['"mine": false', 'agents.mine is given twice'],
])('%s is named, and the entry beside it stands', async ([entry, problem], { world }) => {
  const { names, problems } = await read(world, PLAIN.replace('"] }', `"] },\n${entry}`));
  expect(names).toEqual(['mine']);
  expect(problems).toEqual([expect.stringContaining(`line 4: ${problem}`)]);
});

test.for([
  [PLAIN.replace('{', '{ "agent": 1,'), ['mine'], 'line 1: agent is not a setting (known: agents'],
  ['{ "agents": [] }', [], 'line 1: agents must be an object'],
  ['[]', [], 'line 1: the file must be an object'],
  [
    PLAIN.replace('"] }', '"] }\n"b": false'),
    [],
    'line 4: not valid JSON (comma expected), so the whole file is ignored',
  ],
])('a fault outside the entries is named: %j', async ([text, expected, problem], { world }) => {
  expect(await read(world, text)).toMatchObject({ names: expected, problems: [expect.stringContaining(problem)] });
});

test('any entry is either taken or complained of', async ({ world }) => {
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.array(fc.string()));
  const entry = fc.oneof(value, fc.record({ commands: value, paths: value, ignore: value }, { requiredKeys: [] }));
  const property = fc.asyncProperty(entry, async (mine) => {
    const { names, problems } = await read(world, JSON.stringify({ agents: { mine } }));
    expect(names.length === 1).toBe(problems.length === 0);
  });
  await fc.assert(property);
});
