import { rmSync } from 'node:fs';
import type { Card, CardList } from '../src/protocol/cards.ts';
import { connect } from '../src/protocol/client.ts';
import { callOn } from '../src/protocol/hub-client.ts';
import { Checkout } from '../test/support/repository.ts';
import { until } from '../test/support/wait.ts';
import { configureWorkers, STAND_IN_PROVIDER, scripted } from '../test/support/workers.ts';
import { type Figure, ms } from './report.ts';
import { type Stage, sample, timed } from './stage.ts';

const RUNS = 5;
const SAMPLES = 30;

export async function* cards({ world }: Stage): AsyncGenerator<Figure> {
  configureWorkers(world);
  const repo = Checkout.create(world, 'cards');
  const hub = await world.startServer('switchboard-hub', ['serve'], {});
  const call = async <Output>(action: string, input?: object) =>
    callOn<Output>(await connect(world.hubSocketPath), action, input);
  const timeList = (input = {}) => sample(SAMPLES, () => timed(() => call('cards_list', input)));
  const allOf = (kind: Card['kind']) =>
    until(async () => {
      const found = (await call<CardList>('cards_list')).cards.filter((card) => card.kind === kind);
      return found.length === RUNS ? found : undefined;
    });
  const timePresses = (all: Card[]) => sample(RUNS, (index) => timed(() => call('card_press', { id: all[index]?.id })));

  await call('workspace_add', { path: repo.path });
  yield ms('`cards_list`, with no card', await timeList());
  yield ms('Floor: one `git status`', await sample(SAMPLES, () => timed(async () => repo.git('status'))));
  for (let index = 0; index < RUNS; index++) {
    const body = scripted({ sh: `touch ${index} && git add . && git commit -qm work` });
    const { planId } = await call<{ planId: string }>('kanban_create', {
      title: `Plan ${index}`,
      body,
      workspaceRoot: repo.path,
    });
    await call('run_launch', { plans: [planId], provider: STAND_IN_PROVIDER });
  }
  const gates = await allOf('gate');
  yield ms(`\`cards_list\`, with ${RUNS} runs at the gate`, await timeList());
  yield ms('The same with `quick`', await timeList({ quick: true }));
  yield ms('Pressing approve', await timePresses(gates));
  yield ms('Pressing sync', await timePresses(await allOf('sync')));
  await hub.stop();
  rmSync(world.path('.config/switchboard/config.json'));
}
