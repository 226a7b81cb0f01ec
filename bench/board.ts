import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import type { Plan } from '../src/protocol/board.ts';
import { connect } from '../src/protocol/client.ts';
import { requestOn } from '../src/protocol/hub-client.ts';
import { TestBoard } from '../test/support/board.ts';
import { Checkout } from '../test/support/repository.ts';
import { sleep } from '../test/support/wait.ts';
import type { Figure } from './report.ts';
import { cpuMsOf, type Stage, sample, timed } from './stage.ts';

const PLANS = 5000;
const DEPENDENCIES = 500;
const WORKTREES = 10;
const IDLE_SECONDS = 5;

function planText(number: number, title = `Make part ${number} of the service faster`): string {
  const body = 'Measure first, then change one thing at a time.\n'.repeat(40);
  return `---\ncomplexity: ${1 + (number % 10)}\ntags: [backend, api]\nproject: Platform\n---\n\n# ${title}\n\n${body}`;
}

export async function* board({ world }: Stage): AsyncGenerator<Figure> {
  const start = () => world.startServer('switchboard-hub', ['serve'], {});
  const get = async (path: string) => requestOn(await connect(world.hubSocketPath), 'GET', path);
  const board = new TestBoard(world, Checkout.create(world, 'planned'));
  for (let number = 0; number < PLANS; number++) board.write(`${number}.md`, planText(number));
  let hub = await start();
  await board.ok('GET /health');
  yield { name: "Floor: the hub's CPU to start with no plans", unit: 'ms', samples: [cpuMsOf(hub.pid)] };
  const workspaceRoot = board.repo.path;
  const cpuOf = async (act: () => Promise<unknown>) => {
    const before = cpuMsOf(hub.pid);
    await act();
    return cpuMsOf(hub.pid) - before;
  };
  let firstImport = 0;
  const waits: number[] = [];
  const importCpu = await cpuOf(async () => {
    const adding = timed(() => board.ok('POST /workspaces', { path: workspaceRoot })).then((ms) => (firstImport = ms));
    while (!firstImport) waits.push(await timed(() => board.ok('GET /health')).finally(() => sleep(20)));
    await adding;
  });
  yield { name: `First import of ${PLANS} plans`, unit: 'ms', samples: [firstImport] };
  yield { name: "The hub's CPU for it", unit: 'ms', samples: [importCpu] };
  yield { name: "Another caller's wait meanwhile", unit: 'ms', samples: waits };
  yield { name: 'The longest such wait', unit: 'ms', samples: [Math.max(...waits)] };

  const ids = (await board.cards()).map(({ planId }) => planId);
  for (const [index, planId] of ids.slice(1, DEPENDENCIES + 1).entries()) {
    await board.ok('POST /kanban/dependencies', { planId, dependsOn: [ids[index]] });
  }
  for (const planId of ids.slice(0, WORKTREES)) await board.ok('POST /worktree/create', { planId });
  await hub.stop();
  const restart = await timed(async () => {
    hub = await start();
  });
  yield { name: `Hub start with ${PLANS} plans`, unit: 'ms', samples: [restart] };
  await board.cards();
  yield { name: "The hub's CPU for that and a first read", unit: 'ms', samples: [cpuMsOf(hub.pid)] };

  const move = (index: number) =>
    board.ok('POST /kanban/move', { planId: ids.at(-1 - index), targetColumn: 'STAGING' });
  const read = async () => buffer(await get('/kanban/board'));
  const moves: number[] = [];
  const reads = await sample(50, async (index) => {
    moves.push(await timed(() => move(index)));
    return timed(read);
  });
  yield { name: `Read of all ${PLANS} cards, after a move`, unit: 'ms', samples: reads };
  yield { name: "The hub's CPU for a read", unit: 'ms', samples: await sample(30, () => cpuOf(read)) };
  yield { name: 'Move of a card', unit: 'ms', samples: moves };

  const changes = (await get('/changes')).resume();
  const edits = await sample(
    20,
    (index) =>
      timed(async () => {
        const topic = `Edit ${index}`;
        board.write('0.md', planText(0, topic));
        do await once(changes, 'data');
        while ((await board.get<Plan>(`/kanban/plan?planId=${ids[0]}`)).topic !== topic);
      }),
    100,
  );
  changes.destroy();
  yield { name: "A plan's file saved to its card changed", unit: 'ms', samples: edits };

  // Several, since V8 compacts its heap once or twice after the work has stopped.
  const idle = await sample(9, async () => (await cpuOf(() => sleep(IDLE_SECONDS * 1000))) / IDLE_SECONDS);
  yield { name: `Idle hub CPU, with ${WORKTREES} worktrees`, unit: 'ms/s', samples: idle };
  await board.ok('DELETE /workspaces', { workspaceRoot });
  await hub.stop();
}
