import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseCommandLine } from '../../src/protocol/command-line.ts';
import { UsageError } from '../../src/protocol/errors.ts';

const program = {
  options: { socket: { type: 'string' }, json: { type: 'boolean' } },
  commands: {
    list: {},
    send: { operands: ['<to>', '[text..]'], options: { mode: { type: 'string', choices: ['a', 'b'], default: 'a' } } },
  },
};
const parse = (line) => parseCommandLine(program, line.split(' ').filter(Boolean));

test.for(['-socket -s -json list', 'list --socket=-s --json', '--json=true list -socket=-s'])('%s', (line) => {
  expect(parse(line)).toMatchObject({
    command: program.commands.list,
    values: { socket: '-s' },
    switches: new Set(['json']),
  });
});

test('words after -- are operands, as written', () => {
  expect(parse('send x -- -json --help')).toMatchObject({ operands: ['x', '-json', '--help'], values: { mode: 'a' } });
});

test.for([
  ['', 'no command given'],
  ['toString', 'unknown command "toString"'],
  ['list -bogus', 'unknown flag -bogus'],
  ['list --mode a', 'unknown flag --mode'],
  ['list --socket', '--socket needs a value'],
  ['list extra', 'unexpected argument "extra"'],
  ['send', 'missing <to>'],
  ['send x -mode c', '-mode must be one of a, b, not "c"'],
])('"%s" is refused', ([line, message]) => {
  expect(() => parse(line)).toThrow(new UsageError(message));
});

test('any words either parse or give a usage error', () => {
  const word = fc.oneof(
    fc.constantFrom('list', 'send', '-', '--', '-json', '--socket', '--__proto__', '-h', '-9'),
    fc.string(),
  );
  fc.assert(
    fc.property(fc.array(word, { maxLength: 6 }), (args) => {
      try {
        return ['run', 'help', 'version'].includes(parseCommandLine(program, args).wants);
      } catch (error) {
        return error instanceof UsageError;
      }
    }),
  );
});
