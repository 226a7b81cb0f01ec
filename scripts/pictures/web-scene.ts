/** What the web page's pictures show. */
import { dayOf } from '../../src/history/log/days.ts';
import type { ColumnId, Plan } from '../../src/protocol/board.ts';
import type { RunList } from '../../src/protocol/cards.ts';
import { workspaceWith } from '../../test/e2e/support/page-board.ts';
import { ask, busyClaude } from '../../test/support/held-prompt.ts';
import { startHub } from '../../test/support/running-hub.ts';
import { ROOT } from '../../test/support/tools.ts';
import { until } from '../../test/support/wait.ts';
import { configureWorkers, onPrompt } from '../../test/support/workers.ts';
import type { World } from '../../test/support/world.ts';

export const FEATURED_PLAN = 'Let shoppers save a cart';

const commit = (file: string, message: string) => ({ sh: `seq 90 >>${file}; git add .; git commit -qm '${message}'` });

const PLANS: readonly [title: string, column: ColumnId, complexity: number, tags: string][] = [
  ['Let shoppers save a cart for later', 'CREATED', 6, 'cart'],
  ['Show delivery dates on the product page', 'CREATED', 4, 'catalog, ui'],
  ['Drop the old coupon endpoint', 'CREATED', 2, 'api'],
  ['Translate the order emails', 'CREATED', 3, 'email'],
  ['Move search to the new index', 'PLAN REVIEWED', 8, 'search'],
  ['Rate-limit the sign-in form', 'PLAN REVIEWED', 5, 'security'],
  ['Resize images on upload', 'STAGING', 5, 'media'],
  ['Retry failed payment webhooks', 'STAGING', 6, 'payments'],
  ['Split the checkout bundle', 'STAGING', 5, 'speed'],
  ['Round tax once per order', 'STAGING', 5, 'checkout'],
  ['Fix the sticky header on Safari', 'COMPLETED', 2, 'ui'],
  ['Add a health check', 'COMPLETED', 1, 'ops'],
];

async function stageSessions(world: World): Promise<void> {
  const start = (folder: string, name: string) => busyClaude(world, { folder: `Projects/${folder}` }, name);
  const lead = await start('storefront', 'fix-checkout-rounding');
  for (const role of ['reviewer', 'tester']) await lead.hook('SubagentStart', { agent_id: role, agent_type: role });
  const asker = await start('billing-api', 'migrate-invoices-table');
  const tool_input = { command: 'npm run migrate -- --database staging' };
  await (await ask(world, asker, { tool_name: 'Bash', tool_input })).listed();
  (await start('handbook', 'rewrite-install-guide')).record({ status: 'idle' });
  (await start('infra', 'upgrade-terraform')).kill('SIGSTOP');
}

async function stageBoard(world: World): Promise<void> {
  const agent = { command: [process.execPath, `${ROOT}/test/support/stand-in-acp.mjs`] };
  configureWorkers(world, { providers: { coder: agent } });
  const hub = await startHub(world);
  const body = 'Keep the change small, and cover it with a test.';
  const files = PLANS.map(([title, , complexity, tags]) => [
    title.toLowerCase().replaceAll(' ', '-'),
    `# ${title}\n\nComplexity: ${complexity}\nTags: ${tags}\n\n${body}\n`,
  ]);
  await workspaceWith(world, 'Projects/storefront', Object.fromEntries(files));
  const plans = await hub.call<Plan[]>('kanban_board');
  const idOf = (title: string) => plans.find(({ topic }) => topic.startsWith(title))?.planId;
  for (const [title, targetColumn] of PLANS.filter(([, column]) => column !== 'CREATED'))
    await hub.call('kanban_move', { planId: idOf(title), targetColumn });
  await hub.call('kanban_priority', { planId: idOf(FEATURED_PLAN), starred: true });
  const dependency = { planId: idOf('Rate-limit'), dependsOn: [idOf('Move search')] };
  await hub.call('kanban_depend', dependency);

  onPrompt(world, 'Round tax', commit('tax.ts', 'Round tax in one place'), commit('tax.test.ts', 'Test odd cents'));
  onPrompt(world, 'Split the', commit('build.ts', 'Load payments late'), { sh: 'touch notes' }, { hang: true });
  await hub.call('run_launch', { plans: ['Split the', 'Round tax'].map(idOf), provider: 'coder' });
  await until(async () => (await hub.call<RunList>('runs_list')).runs.some(({ state }) => state === 'gate'));
}

function stageHistory(world: World): void {
  const turns = ['working', 'permission', 'working', 'idle', 'working', 'delegating', 'idle'];
  const lines = ['storefront', 'billing-api', 'handbook', 'infra'].flatMap((project, lane) => {
    let minutesAgo = 280 - 45 * lane;
    const line = (type: string, to?: string) => {
      const ts = new Date(Date.now() - minutesAgo * 60_000).toISOString();
      minutesAgo -= to === 'permission' ? 4 + 3 * lane : 9 + ((minutesAgo * 7) % 23);
      return `${JSON.stringify({ ts, type, to, project, pid: 1 + lane, agent: 'claude', session_id: `a${lane}f3c9e1` })}\n`;
    };
    return [...turns.map((to) => line('transition', to)), line('session_end')];
  });
  world.write(`.local/state/switchboard/history/${dayOf(Date.now())}.jsonl`, lines.join(''));
}

export async function stageScene(world: World): Promise<void> {
  await world.startDaemon();
  await stageSessions(world);
  await stageBoard(world);
  stageHistory(world);
}
