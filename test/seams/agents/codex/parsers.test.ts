import fc from 'fast-check';
import { expect, test } from 'vitest';
import { choosesProvider, codexHome, roleOf, workingFolder } from '../../../../src/seams/agents/codex/command-line.ts';
import { parseHook } from '../../../../src/seams/agents/codex/hooks.ts';
import { fallbackName } from '../../../../src/seams/agents/codex/names.ts';
import { validName } from '../../../../src/seams/agents/codex/naming-turn.ts';
import { parseRolloutHead, parseRolloutLine } from '../../../../src/seams/agents/codex/rollout.ts';
import { parseNotice, parseThread, parseTuiPort } from '../../../../src/seams/agents/codex/server-messages.ts';
import { descendantsOf } from '../../../../src/seams/agents/codex/threads.ts';
import { lines, newThreadId, rolloutText } from '../../../support/codex-lines.ts';

const split = (line) => line.split(' ').filter(Boolean);
const withAny = (fields) =>
  fc.record(Object.fromEntries(split(fields).map((key) => [key, fc.jsonValue()])), { requiredKeys: [] });

test.for([
  '',
  'resume --last',
  'fork',
  'agents',
  '-m exec',
  '-p review hello',
  '--cd=exec',
  '-i a.png exec',
  '-- exec',
  'resume exec',
])('`codex %s` is a session', (line) => expect(roleOf(split(line))).toBe('interactive'));

test.for([
  'exec hi',
  'e hi',
  '-c a=b --oss exec',
  '-mgpt review',
  '--enable x app-server --listen unix:// --managed-daemon',
  'app-server daemon pid-update-loop',
  'queue --thread x',
  'login',
  '-V',
  'resume --help',
  '--sandbox-policy-cwd /x -- bash',
  '--codex-run-as-apply-patch x',
])('L9: `codex %s` is not', (line) => expect(roleOf(split(line))).toBe('helper'));

test('folders come from the process, in every form', () => {
  expect(
    [{ HOME: '/h' }, { HOME: '/h', CODEX_HOME: '' }, { CODEX_HOME: 'work' }].map((env) => codexHome(env, '/p')),
  ).toEqual(['/h/.codex', '/h/.codex', '/p/work']);
  for (const line of ['-C sub', '-Csub', '--cd sub', 'resume --cd=/p/sub'])
    expect(workingFolder(split(line), '/p')).toBe('/p/sub');
});

test('a choice of provider is noticed', () => {
  const chosen = [
    '--oss',
    '-p local',
    '-plocal',
    '-c model_provider=x',
    '--config=openai_base_url=x',
    '-m x',
    '-c model=x',
  ];
  expect(chosen.map((line) => choosesProvider(split(line)))).toEqual([true, true, true, true, true, false, false]);
});

test('a rollout line of any shape gives a dated event or nothing', () => {
  const kinds = split(
    'task_complete turn_context item_completed token_count function_call custom_tool_call user_message',
  );
  const payloads = withAny('error info rate_limits item name namespace arguments input message approval_policy');
  fc.assert(
    fc.property(fc.constantFrom(...kinds), payloads, fc.nat(), (type, fields, cut) => {
      const line = rolloutText({ type: 'event_msg', payload: { ...fields, type, call_id: 'c' } }).trim();
      expect(parseRolloutLine(line)?.at ?? 1).toBeGreaterThan(0);
      expect(parseRolloutLine(line.slice(0, cut % line.length))).toBeUndefined();
    }),
  );
});

test('a call keeps nothing of its input, and a failure nothing of its text', () => {
  fc.assert(
    fc.property(fc.string(), (text) => {
      const secret = `secret${text}`;
      const entries = [
        lines.escalated('c', secret),
        lines.call('c', 'tool', { secret }),
        lines.failed({ [secret]: secret }),
      ];
      const events = entries.map((entry) => parseRolloutLine(rolloutText(entry)));
      expect(events.map((event) => event?.type)).toEqual(['called', 'called', 'turn_ended']);
      expect(JSON.stringify(events)).not.toContain('secret');
    }),
  );
});

test("a rollout's head is read even if it is cut off in its instructions", () => {
  const id = newThreadId();
  const head = rolloutText(lines.meta(id, { parent_thread_id: 'p', base_instructions: { text: 'x'.repeat(500) } }));
  expect(parseRolloutHead(head.slice(0, 400))).toMatchObject({ id, parentId: 'p', isInternal: false });
  expect(parseRolloutHead(rolloutText(lines.meta(id, { source: { internal: 'memory' } })))?.isInternal).toBe(true);
});

test('one field of a new shape does not spoil a hook or a message', () => {
  fc.assert(
    fc.property(withAny('status name path parentThreadId ephemeral cwd tool_name agent_id httpOrigin'), (fields) => {
      expect(parseThread({ thread: { ...fields, id: 't' } })?.id).toBe('t');
      expect(parseNotice({ ...fields, threadId: 't' })?.id).toBe('t');
      expect(parseHook({ event: 'Stop', at: 1, payload: { ...fields, session_id: 't' } }).session_id).toBe('t');
      expect(parseTuiPort({ data: [fields, { name: 'codex_tui', httpOrigin: 'http://127.0.0.1:9' }] })).toBe(9);
    }),
  );
});

test('a family has each thread once, after its parent, even if parents form a loop', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(8), { maxLength: 9 }), (parents) => {
      const family = descendantsOf(
        '0',
        parents.map((parent, id) => ({ id: `${id}`, parentId: `${parent}` })),
      );
      const ids = ['0', ...family.map(({ id }) => id)];
      expect(new Set(ids).size).toBe(ids.length);
      for (const { id, parentId } of family) expect(ids.slice(0, ids.indexOf(id))).toContain(parentId);
    }),
  );
});

test('a made name is 2 to 5 words in kebab case, and the fallback is always one', () => {
  const replies = [' "fix-it"\n', 'one', 'a-b-c-d-e-f', 'Fix-It', `a-${'b'.repeat(39)}`, 'a-b\nc-d'];
  expect(replies.map(validName).filter(Boolean)).toEqual(['fix-it']);
  fc.assert(
    fc.property(fc.string({ unit: 'grapheme-ascii', maxLength: 80, size: 'max' }), (folder) => {
      const name = fallbackName(`/${folder}`, newThreadId());
      expect(validName(name)).toBe(name);
    }),
  );
});
