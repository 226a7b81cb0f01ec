/** Recordings of Claude Code 2.1.358, cut down to what the adapter reads, against what its screen showed. */
import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { ClaudeRig } from '../../../support/claude-rig.ts';
import { readRecording } from '../../../support/replay.ts';
import { ROOT } from '../../../support/tools.ts';

vi.mock('../../../../src/seams/process/inotify.ts', { spy: true });

const STATUS_OF_SCREEN = {
  idle: 'idle',
  working: 'working',
  permission: 'permission',
  question: 'permission',
  plan_approval: 'permission',
  waiting_for_subagent: 'delegating',
  usage_limited: 'limited',
};

/** The screen was sampled about every 50 ms and the transcript trails it, so the edges of each screen are not judged. */
const EDGE_MS = 300;
const SAMPLE_MS = 100;

/** Where the status rightly differs from the classified screen: `recording screen@start`. */
const EXCEPTIONS = {
  // A menu, opened at the prompt and then in the middle of a turn.
  'local-dialog dialog@3028': 'idle',
  'local-dialog dialog@9063': 'working',
  // Esc cancels the automatic continuation, not the limit.
  'usage-limit idle@7995': 'limited',
};

function play(rig, { source, data }) {
  if (source === 'hook') rig.hook(data.hook_event_name, data);
  else if (source === 'session_file')
    rig.recordText(data.deleted ? undefined : data.unparsable ? '{"pid":' : JSON.stringify(data));
  else if (data.meta) rig.change(rig.projectPath(data.file), JSON.stringify(data.meta));
  else if (data.line) rig.change(rig.projectPath(data.file), `${JSON.stringify(data.line)}\n`, appendFileSync);
}

function samplesOf(name, events) {
  const screens = events.filter(({ source }) => source === 'truth');
  return screens.slice(0, -1).flatMap(({ t_ms: start, data: { screen } }, index) => {
    const label = `${name} ${screen}@${start}`;
    const expected = EXCEPTIONS[label] ?? STATUS_OF_SCREEN[screen];
    const count = expected ? Math.max(0, (screens[index + 1].t_ms - start - 2 * EDGE_MS) / SAMPLE_MS) : 0;
    return Array.from({ length: count }, (_, step) => ({ t_ms: start + EDGE_MS + step * SAMPLE_MS, label, expected }));
  });
}

function replay(name, withHooks, atSample = () => {}) {
  const [{ data: process }, ...events] = readRecording(`claude/${name}.jsonl`);
  const rig = new ClaudeRig({ epoch: process.epoch_ms, startTicks: process.procStart });
  const samples = samplesOf(name, events);
  const steps = [...events.filter(({ source }) => withHooks || source !== 'hook'), ...samples].sort(
    (a, b) => a.t_ms - b.t_ms,
  );
  const mismatches = new Set();
  for (const step of steps) {
    rig.wait(Math.max(0, process.epoch_ms + step.t_ms - Date.now()));
    if (!step.expected) play(rig, step);
    else if (rig.status !== step.expected) mismatches.add(`${step.label} is ${rig.status}`);
    else atSample(rig.row);
  }
  expect(samples.length).toBeGreaterThan(10);
  return [...mismatches];
}

const names = readdirSync(join(ROOT, 'test/fixtures/claude')).map((file) => file.replace('.jsonl', ''));

describe.for([
  ['with hooks', true],
  ['without hooks', false],
])('%s', ([, withHooks]) => {
  test.for(names)('%s matches the screen', (name) => {
    expect(replay(name, withHooks)).toEqual([]);
  });

  test.for([
    ['permission-approved', { kind: 'approval', tool: 'Bash' }],
    ['ask-user-question', { kind: 'user_input', tool: 'AskUserQuestion' }],
    ['plan-approval', { kind: 'approval', tool: 'ExitPlanMode' }],
    ['subagent-permission', { kind: 'approval', tool: 'Bash', child_id: 'a51bad9d60f70c63d' }],
    ['subagent-background-permission', { kind: 'approval', tool: 'Bash', child_id: 'ae602fb9dc1a97fbf' }],
  ])('%s says who waits for what', ([name, expected]) => {
    const waits = new Set();
    replay(name, withHooks, (row) => row.waiting_for && waits.add(JSON.stringify(row.waiting_for)));
    expect([...waits].map((wait) => JSON.parse(wait))).toEqual([expected]);
  });

  test('usage-limit has its reset time and quota', () => {
    const rows = [];
    replay('usage-limit', withHooks, (row) => rows.push(row));
    const resets_at = '2027-01-02T17:06:52.000Z';
    expect(rows.at(-1)).toMatchObject({
      usage_limit: { resets_at },
      quota: [{ window: 'five_hour', used_percent: 100, resets_at }],
    });
  });
});
