import { expect } from 'vitest';
import { Workshop } from '../support/runs.ts';
import { test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { configureWorkers } from '../support/workers.ts';
import { player, SLOW_MS } from './support/players.ts';

test('a run whose real Claude Code is at its limit is carried on by real Codex, and merged', async ({
  world,
  daemon: _,
}) => {
  const [claude, codex] = [await player(world, 'claude'), await player(world, 'codex')];
  const subscription = { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: 'made-up' };
  configureWorkers(world, { providers: { claude: { env: { ...claude.env, ...subscription } } } });
  const shop = new Workshop(world);
  await shop.startHub();
  await shop.hub.call('workspace_add', { path: shop.repo.path });
  const cardOf = (kind) =>
    until(async () => (await shop.cards()).find((card) => card.kind === kind), undefined, SLOW_MS);
  const press = async (kind, choice) => shop.hub.call('card_press', { id: (await cardOf(kind)).id, choice });
  codex.on('Do it well.', { tool: codex.shell('echo hello >greeting && git add . && git commit -qm Greet') });

  const run = await shop.launch(claude.on('Greet the visitor', { isLimited: true }));
  expect((await cardOf('limit')).why).toMatch(/^Claude is at its limit until \d\d:\d\d: carry on with Codex\?$/);
  await press('limit');
  await press('permission', 'allow');
  await press('gate');
  await press('sync');
  expect((await shop.run(run.id, 'merged', ({ worktree }) => !worktree)).provider).toBe('codex');
  expect(shop.repo.git('show', 'main:greeting')).toBe('hello');
});
