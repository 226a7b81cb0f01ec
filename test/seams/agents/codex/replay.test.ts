import { describe, expect, vi } from 'vitest';
import { test } from '../../../support/codex-stage.ts';
import { readRecording } from '../../../support/replay.ts';

const TURN = 'working idle';
const ASKING_TURN = 'working permission working idle';

/** Every status that pane `a` passes through after its first prompt. */
const RECORDINGS = {
  'simple-turn': `${TURN} ${TURN}`,
  'approval-approved': ASKING_TURN,
  'approval-declined': /^working permission (working )?idle$/,
  interrupt: TURN,
  'question-plan-mode': ASKING_TURN,
  'question-refused-default-mode': TURN,
  'child-agent': 'working delegating idle',
  'child-approval': /^working (delegating )?permission delegating idle$/,
  'usage-limit': `${TURN} working limited ${TURN}`,
  'new-and-clear': `${TURN} ${TURN} ${TURN}`,
  'message-into-session': /^(working idle ?){4,5}$/,
  'two-tuis-one-cwd': TURN,
  'tui-killed-mid-turn': 'working',
  'no-daemon-approval': ASKING_TURN,
};

const SCREENS = { waiting_permission: 'permission', waiting_question: 'permission' };

/** `lagMs` is how long the row may trail the screen. */
const MODES = [
  { mode: 'the shared server', usesServer: true, isEmbedded: false, hooks: false, lagMs: 0 },
  { mode: 'the shared server and hooks', usesServer: true, isEmbedded: false, hooks: true, lagMs: 0 },
  { mode: 'hooks, with the observer off', usesServer: false, isEmbedded: false, hooks: true, lagMs: 500 },
  { mode: 'embedded', usesServer: true, isEmbedded: true, hooks: false, lagMs: 500 },
  { mode: 'embedded with hooks', usesServer: true, isEmbedded: true, hooks: true, lagMs: 500 },
];

async function replay(stage, name, { usesServer, isEmbedded, hooks, lagMs }) {
  const recording = JSON.stringify(readRecording(`codex/${name}.jsonl`)).replaceAll('/home/user', stage.world.home);
  const [{ data: setting }, ...events] = JSON.parse(recording);
  vi.setSystemTime(setting.epoch);
  stage.configure(usesServer);
  stage.world.folder('.codex/sessions/2027/01/02');
  const panes = {};
  for (const { pane } of setting.threads) panes[pane] ??= await stage.openTui({ isEmbedded });
  const unloaded = new Map(setting.threads.map((thread) => [thread.id, thread]));
  function load(id) {
    const thread = unloaded.get(id) as { pane: string };
    if (unloaded.delete(id)) stage.load(panes[thread.pane], thread);
  }
  for (const { id, isOpen } of setting.threads) if (isOpen) load(id);
  await stage.pass(400);

  let lastCall = ['', ''];
  const screens = new Map<object, { t_ms: number; screen: string; rows: string[] }>();
  const isScreen = ({ source, data }) => source === 'truth' && data.status;
  const secondLooks = events.filter(isScreen).map((event) => ({ ...event, t_ms: event.t_ms + lagMs }));
  const steps = [...events, ...secondLooks].sort((a, b) => a.t_ms - b.t_ms);
  for (const { t_ms, source, data } of steps) {
    // In steps, so that a status which lasts only between two lines is noticed.
    for (let left = 1; left > 0; await stage.pass(Math.min(Math.max(left, 0), left > 5000 ? 5000 : 100)))
      left = setting.epoch + t_ms - Date.now();
    load(data.thread ?? data.params?.thread?.id ?? data.params?.threadId ?? data.agent_id);
    if (source === 'app_server' && !isEmbedded) stage.server.send(data);
    if (source === 'hook' && hooks) stage.fire(data.session_id, data.hook_event_name, data);
    if (source === 'rollout') stage.append(data.thread, data.line);
    if (data.line?.payload.type === 'function_call') lastCall = [data.thread, data.line.payload.call_id];
    if (data.action === 'key: y') await stage.run(...lastCall);
    if (data.action?.startsWith('SIGKILL')) stage.closeTui(panes[data.pane]);
    // The TUI draws its prompt before it has a thread, and no hook fires before the first prompt is sent.
    const tui = panes[data.pane];
    if (!isScreen({ source, data }) || !stage.tuis.has(tui)) continue;
    if (data.status === 'idle' && !tui.current().conversation && (!usesServer || data.pane === 'b')) continue;
    const { screen = SCREENS[data.status] ?? data.status, rows = [] } = screens.get(data) ?? {};
    // The screen is the same whether or not a child works.
    screens.set(data, { t_ms, screen, rows: [...rows, tui.status().replace('delegating', 'idle')] });
  }
  return { panes, screens: [...screens.values()] };
}

describe.for(MODES)('$mode', (mode) => {
  const names = Object.keys(RECORDINGS).filter((name) => mode.isEmbedded || name !== 'no-daemon-approval');

  test.for(names)('%s matches the screen', async (name, { stage }) => {
    const { panes, screens } = await replay(stage, name, mode);
    if (!mode.usesServer && name === 'two-tuis-one-cwd') {
      expect([panes.a.history, panes.b.history]).toEqual([['unknown'], ['unknown']]);
      return;
    }
    expect(screens.length).toBeGreaterThan(0);
    expect(screens.filter(({ screen, rows }) => !rows.includes(screen))).toEqual([]);
    const history = panes.a.history.join(' ').replace(/^(unknown )?(idle )?/, '');
    const expected = RECORDINGS[name];
    expect(history).toMatch(typeof expected === 'string' ? new RegExp(`^${expected}$`) : expected);
    expect(stage.server.received.filter(({ method }) => !method)).toEqual([]);
  });
});
