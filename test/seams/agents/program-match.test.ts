import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { roleOf } from '../../../src/seams/agents/claude/command-line.ts';
import { claude } from '../../../src/seams/agents/claude/index.ts';
import { inputHash } from '../../../src/seams/agents/input-hash.ts';
import { matchProgram } from '../../../src/seams/agents/program-match.ts';

const NPM = '/usr/lib/node_modules/@anthropic-ai/claude-code';
const NATIVE = '/home/user/.local/share/claude/versions/2.1.358';

test.for([
  [`${NPM}/bin/claude.exe`, ['claude'], 'certain'],
  [NATIVE, ['./2.1.358'], 'certain'],
  [NATIVE, ['/home/my user/bin/claude'], 'certain'],
  ['/nix/store/x/bin/.claude-unwrapped', ['/etc/profiles/per-user/user/bin/claude'], 'certain'],
  ['/nix/store/x/bin/..claude-wrapped-wrapped_', ['claude'], 'certain'],
  ['/home/user/.volta/bin/volta-shim', ['claude'], 'likely'],
  ['/usr/bin/node', ['node', '--no-warnings', '-r', 'claude', `${NPM}/cli.js`], 'likely'],
  ['/lib64/ld-linux-x86-64.so.2', ['ld-linux-x86-64.so.2', '--library-path', '/lib', NATIVE], 'likely'],
  ['/usr/bin/vim', ['vim', 'claude'], undefined],
  ['/usr/bin/dash', ['/bin/sh', '/usr/local/bin/claude'], undefined],
  ['/usr/bin/node', ['node', 'server.js', 'claude'], undefined],
  ['/usr/bin/node', ['node', '-e', 'claude'], undefined],
  ['/usr/bin/node', ['node', '/usr/bin/claude-tui'], undefined],
  ['/usr/bin/python3.11', ['python3', '-m', 'claude'], undefined],
  ['/usr/bin/node', ['node', '--watch-path', 'claude', 's.js'], undefined],
  ['/usr/bin/node', ['npm exec claude'], undefined],
  ['/home/user/claude/build/server', ['server'], undefined],
])('%s run as %j is %s', ([exe, argv, certainty]) => {
  expect(matchProgram({ exe, argv, comm: basename(argv[0]) }, claude)?.certainty).toBe(certainty);
});

test("the agent's executable acting as one of its built-in tools is unproven", () => {
  expect(matchProgram({ exe: NATIVE, argv: ['rg', 'x'], comm: '2.1.358' }, claude).certainty).toBe('unproven');
});

test.for([
  [[], 'interactive'],
  [['update the docs'], 'interactive'],
  [['--name', 'doctor'], 'interactive'],
  [['--resume', 'update'], 'interactive'],
  [['--add-dir', 'a', 'config'], 'interactive'],
  [['--append-system-prompt', '-p'], 'interactive'],
  [['--', '-p'], 'interactive'],
  [['--resume', '-p', 'hello'], 'headless'],
  [['--output-format=stream-json'], 'headless'],
  [['--model', 'opus', 'mcp', 'serve'], 'helper'],
  [['--bg', 'task'], 'helper'],
  [['-w', 'topic', '--tmux'], 'standby'],
  [['bg-spare', '--bg-spare', 'x.sock'], 'standby'],
])('claude %j is %s', ([args, role]) => {
  expect(roleOf(args, {})).toBe(role);
});

test('an input hash is over key-sorted compact JSON, and an empty input has none', () => {
  // printf '{"a":{"x":1,"y":2},"b":[1]}' | sha256sum
  expect(inputHash({ b: [1], a: { y: 2, x: 1 } })).toBe('bf75b749ffb57f85');
  expect([null, {}, []].map(inputHash)).toEqual([undefined, undefined, undefined]);
});
