import { expect, test } from 'vitest';
import { hoverCard } from '../../../src/bars/waybar/card.ts';
import { minutesAgo, sceneOf, shown } from './scenes.ts';

function linesOf(session) {
  const scene = sceneOf([session]);
  return shown(hoverCard(scene.rows[0], scene)).split('\n');
}

const child = (id, fields = {}) => ({ id, parent_id: 'root', lifecycle: 'running', ...fields });
const graph = (nodes, summary = {}) => ({ nodes: [{ id: 'root' }, ...nodes], summary });
const prompts = (...writers) => ({ pending_prompts: writers.map((writer) => ({ writer })) });

test('the card names the project, host, status, task, process and children', () => {
  const done = (id) => child(id, { lifecycle: 'completed', started_at: minutesAgo(100), completed_at: minutesAgo(28) });
  const lines = linesOf({
    resolved_name: 'shop-fix-cart',
    hyprland: { workspace: '4' },
    agent_graph: graph([done('a'), done('b'), child('c', { started_at: minutesAgo(9) })], {
      live_children: 1,
      error_nodes: 1,
    }),
  });
  expect(lines).toEqual([
    'shop  ~/shop',
    'desk   ● working · 53m',
    'fix-cart',
    'up 2h20m · started 14:49 · ws 4 · pid 100',
    '3 agents · 1 live · 1 error · 2h24m done',
  ]);
});

test('a remote session keeps its own path, and shows the workspace on this machine', () => {
  const lines = linesOf({ remote: true, local_workspace: 7, started_at: minutesAgo(3 * 24 * 60) });
  expect([lines[0], lines[3]]).toEqual(['shop  /home/u/shop', 'up 3d0h · started Jan 2 17:09 · ws 7 · pid 100']);
});

test.for([
  ['idle · <1m', { status: 'idle', status_since: minutesAgo(-0.5) }],
  ['unknown', { status: 'unknown', status_since: undefined }],
  ['working · suspended', { suspended: true }],
  ['usage limit · resets 5:15 PM · 53m', { status: 'limited', usage_limit: { resets_at: minutesAgo(-6) } }],
  ['usage limit · resets Wed 12:09 AM · 53m', { status: 'limited', usage_limit: { resets_at: minutesAgo(-420) } }],
  ['auth failed · 53m', { status: 'error', turn_failure: { kind: 'auth' } }],
  ["can't reach API · 53m", { status: 'error', turn_failure: { kind: 'unreachable' } }],
  [
    'workflow audit · 7/17 agents · 53m',
    { status: 'delegating', claude: { workflows: [{ name: 'audit', agents_done: 7, agents_started: 17 }] } },
  ],
  ['permission · 53m', { status: 'permission', claude: prompts('main') }],
  [
    'permission · tester (2 calls), 01234567…, main +1 · 53m',
    {
      status: 'permission',
      claude: prompts('a', 'a', '0123456789', 'main', 'z'),
      agent_graph: graph([child('a', { role: 'tester' })]),
    },
  ],
  ['working · 53m · headless (claude -p)', { headless: true, navigable: false }],
  ['working · 53m · observe only (pane not bound)', { remote: true, navigable: false }],
  ['working · 53m · observe only (navigation unavailable)', { navigable: false }],
])('the status reads "%s"', ([text, session]) => {
  expect(linesOf(session)[1]).toBe(`desk   ● ${text}`);
});

test('W13: what a working session changes all the time is not on its card', () => {
  const working = (tokens) => ({
    context: { used_tokens: tokens },
    agent_graph: graph([child('a', { started_at: minutesAgo(9), updated_at: minutesAgo(1 / tokens) })]),
  });
  expect(linesOf(working(1000))).toEqual(linesOf(working(2000)));
});
