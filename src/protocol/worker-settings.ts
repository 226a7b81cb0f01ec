/** The `workers` section of config.json. */
import * as v from 'valibot';
import { duration, flag } from './notification-settings.ts';

const NOT_A_LIST = 'must be a list, in square brackets';
const NOT_AN_OBJECT = 'must be an object, in braces';
const WEEK_MS = 7 * 24 * 3_600_000;

function whole(fallback: number, least: number, most: number) {
  const fault = `must be a whole number from ${least} to ${most}`;
  const isInRange = (number: number) => Number.isInteger(number) && number >= least && number <= most;
  return v.optional(v.pipe(v.number(fault), v.check(isInRange, fault)), fallback);
}

function period(fallback: string) {
  const isInRange = (ms: number) => ms > 0 && ms <= WEEK_MS;
  return v.pipe(duration(fallback), v.check(isInRange, 'must be more than zero and at most "168h"'));
}

function text(pattern: RegExp, what: string) {
  return v.pipe(v.string(`must be ${what}`), v.regex(pattern, `must be ${what}`));
}

/** Valibot takes a list for an object. */
const notAList = v.custom<unknown>((input) => !Array.isArray(input), NOT_AN_OBJECT);

function table<Value extends v.GenericSchema>(key: v.GenericSchema<string>, value: Value) {
  return v.optional(v.pipe(notAList, v.record(key, value, NOT_AN_OBJECT)), {});
}

const word = text(/^[^\0]*$/, 'text, in quotes');
export const variables = table(text(/^\w+$/, 'the name of an environment variable'), word);
export const commandWords = v.pipe(v.array(word, NOT_A_LIST), v.nonEmpty('must name a program'));
export const homePath = text(/^(\/|~$|~\/)[^\0]*$/, 'a path that starts with / or ~/');
const PROVIDER_KEYS = ['command', 'model', 'env'];

const provider = v.objectWithRest(
  {
    command: v.optional(commandWords),
    model: v.optional(text(/^[^\0]+$/, 'the name of a model')),
    env: variables,
  },
  v.never(`is not a setting (known: ${PROVIDER_KEYS.join(', ')})`),
  `${NOT_AN_OBJECT}, or false`,
);

export const workersSchema = v.strictObject({
  max: whole(8, 0, 100),
  max_depth: whole(2, 1, 10),
  onward: flag(false),
  idle: period('30m'),
  max_task: period('8h'),
  result_chars: whole(8000, 100, 1_000_000),
  folders: v.optional(v.array(homePath, NOT_A_LIST), []),
  env: variables,
  providers: table(
    text(/^[a-z][a-z0-9_-]{0,31}$/, 'named with up to 32 lower-case letters, digits, - or _'),
    v.lazy((input) => (input === false ? v.literal(false) : v.pipe(notAList, provider))),
  ),
});

export type WorkerSettings = v.InferOutput<typeof workersSchema>;

export const DEFAULT_WORKERS = v.parse(workersSchema, {});

/** For a section that cannot be read. It may have turned a provider off. */
export const NO_WORKERS: WorkerSettings = { ...DEFAULT_WORKERS, max: 0 };
