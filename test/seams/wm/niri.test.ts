import { expect } from 'vitest';
import { test } from '../../support/test.ts';
import { withTwoWindows } from '../../support/wm-conformance.ts';
import { StandInNiri } from '../../support/wm-niri.ts';

const start = (world) => withTwoWindows(world, new StandInNiri(world));

test('a workspace is known by its name and place, and may be missing', async ({ world }) => {
  const { stage, first, find, eventually } = await start(world);
  Object.assign(stage.workspaces[0], { name: 'code', idx: 2 });
  stage.emit(JSON.stringify({ WorkspacesChanged: { workspaces: stage.workspaces } }));
  await eventually(() => find(first).workspace === 'code');
  expect(find(first).workspaceId).toBe(2);
  await stage.moveToWorkspace(first.address, 9);
  await eventually(() => find(first).workspace === '');
  expect(find(first).workspaceId).toBe(0);
});

test('unknown events are skipped, and a changed window can bring the focus with it', async ({ world }) => {
  const { stage, tracker, first, eventually } = await start(world);
  await eventually(() => stage.subscriberCount === 1);
  for (const line of ['{"OverviewOpenedOrClosed":{"is_open":true}}', '"Novelty"', '']) stage.emit(line);
  stage.focused = stage.windows[0];
  await first.retitle('now focused');
  await eventually(() => tracker.focused() === first.address);
  expect(stage.requests.filter((request) => request === '"EventStream"')).toHaveLength(1);
});

test('a refusal is quoted', async ({ world }) => {
  const { stage, tracker, first } = await start(world);
  stage.intercept = (request) => (request.includes('Action') ? '{"Err":"error parsing request"}' : undefined);
  await expect(tracker.focus(first.address)).rejects.toThrow(/niri refused .*: error parsing request/);
});
