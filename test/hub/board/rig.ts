import { TestBoard } from '../../support/board.ts';
import { hubTest } from '../../support/hub.ts';
import { takeMessages } from '../../support/peers.ts';
import { Checkout } from '../../support/repository.ts';
import { StandInClaude } from '../../support/stand-in-claude.ts';
import { until } from '../../support/wait.ts';

export async function openBoard(world, folder = 'repo') {
  const board = new TestBoard(world, Checkout.create(world, folder));
  await board.ok('POST /workspaces', { path: board.repo.path });
  return board;
}

export const boardTest = hubTest.extend<{ board: TestBoard }>({
  board: async ({ world, hub: _ }, use) => use(await openBoard(world)),
});

const RECORDED = {
  idle: { status: 'idle' },
  working: { status: 'busy' },
  permission: { status: 'waiting', waitingFor: 'permission prompt' },
};

/** An idle stand-in session in the repository, seated under this name. */
export async function seat(world, board, name, { folder = 'repo', deaf = false, confirms = true, ...seating } = {}) {
  const claude = await StandInClaude.launch(world, { folder });
  claude.record({ status: 'idle' });
  const heard = deaf ? [] : takeMessages(world, claude, { confirms });
  await until(
    async () =>
      (await board.api('POST /terminals/seat', { session: `pid:${claude.pid}`, name, ...seating })).terminal?.status ===
      'idle',
  );
  const row = async () =>
    (await board.ok('POST /terminals/verb/ptyListTerminals')).terminals.find(
      ({ friendlyName }) => friendlyName === name,
    );
  async function become(status) {
    claude.record(RECORDED[status]);
    await until(async () => (await row()).status === status);
  }
  return { claude, heard, become, address: (await row()).address };
}
