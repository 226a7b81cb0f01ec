import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { holdFor } from '../../../../src/seams/agents/claude/flicker.ts';
import { evidenceFromHook, parsePayload } from '../../../../src/seams/agents/claude/hooks.ts';
import { activityOf, parseRecord } from '../../../../src/seams/agents/claude/session-record.ts';
import { evidenceFromMainLine } from '../../../../src/seams/agents/claude/transcript.ts';
import { entries } from '../../../support/stand-in-claude.ts';

const anyValues = (...keys) => fc.dictionary(fc.constantFrom(...keys), fc.jsonValue({ maxDepth: 2 }));

describe('the session file', () => {
  test('keeps its status whatever shape the other fields take', () => {
    fc.assert(
      fc.property(anyValues('name', 'sessionId', 'procStart', 'statusUpdatedAt', 'spare', 'new'), (fields) => {
        expect(activityOf(parseRecord(JSON.stringify({ ...fields, status: 'busy' })))).toBe('working');
      }),
    );
  });

  test('never parses when torn', () => {
    const whole = JSON.stringify({ pid: 1, name: 'a "b" }', status: 'waiting', waitingFor: 'permission prompt' });
    fc.assert(
      fc.property(fc.integer({ min: 1, max: whole.length - 1 }), (cut) => {
        expect(parseRecord(whole.slice(0, cut))).toBeUndefined();
        expect(parseRecord(`{"status":"idle"}${whole.slice(cut)}`)).toBeUndefined();
      }),
    );
  });

  test('cannot name a transcript outside its folder', () => {
    expect(parseRecord('{"sessionId":"../../x"}').sessionId).toBeUndefined();
  });
});

describe('flicker', () => {
  const shown = (activity) => ({ activity, source: 'claude_session_file', at: 1000 });

  test('red and a prompted turn are never held', () => {
    expect(holdFor(shown('idle'), { status: 'waiting' })).toBe(0);
    expect(holdFor(shown('approval'), { status: 'busy' })).toBe(0);
    expect(holdFor(shown('idle'), { status: 'busy', promptedAt: 2000, statusUpdatedAt: 2063 })).toBe(0);
  });

  test('the idle before a queued turn and the busy of /clear are held past their longest recorded length', () => {
    expect(holdFor(shown('working'), { status: 'idle' })).toBeGreaterThan(7);
    expect(holdFor(shown('idle'), { status: 'busy', promptedAt: 900, statusUpdatedAt: 1500 })).toBeGreaterThan(44);
  });
});

test('a hook counts whatever shape its payload takes', () => {
  const payload = fc.oneof(fc.jsonValue(), anyValues('tool_name', 'tool_input', 'session_id', 'transcript_path'));
  fc.assert(
    fc.property(
      payload,
      (value) => evidenceFromHook('PermissionRequest', parsePayload(value), 1).at(-1).type === 'prompt_opened',
    ),
  );
});

describe('a transcript line', () => {
  const read = (entry) =>
    evidenceFromMainLine(JSON.stringify({ timestamp: '2027-01-01T00:00:00Z', ...entry }), {
      startedAt: 0,
      isChild: () => false,
    });

  test.for([
    entries.user('<command-name>/model</command-name>'),
    entries.user('<local-command-stdout>ok</local-command-stdout>'),
    entries.user('<bash-input>ls</bash-input>'),
    { ...entries.user('note'), isMeta: true },
    { ...entries.user('<task-notification>'), queueTranscriptOnly: true },
  ])('that is local or bookkeeping starts no turn: %j', (entry) => {
    expect(read(entry)).toEqual([]);
  });

  test('of any shape gives evidence with a real time, or none', () => {
    fc.assert(
      fc.property(anyValues('message', 'timestamp', 'subtype', 'isMeta'), (fields) =>
        read({ ...entries.answer(), ...fields }).every((evidence) => Number.isFinite(evidence.turn?.at ?? 0)),
      ),
    );
  });
});
