import { execFileSync } from 'node:child_process';
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { Importer } from '../../../src/hub/board/importer.ts';
import { PlanTable } from '../../../src/hub/board/plan-table.ts';
import { BOARD_TABLES } from '../../../src/hub/board/tables.ts';
import { Store } from '../../../src/hub/store.ts';
import { TestBoard } from '../../support/board.ts';
import { hubTest, startHub } from '../../support/hub.ts';
import { Checkout } from '../../support/repository.ts';
import { test } from '../../support/test.ts';
import { until } from '../../support/wait.ts';
import { boardTest } from './rig.ts';

async function staged(board, file = 'a.md', text = '# One\nComplexity: 2\n') {
  const path = board.write(file, text);
  const { planId } = await board.card(({ planFile }) => planFile.endsWith(`/${file}`));
  await board.ok('POST /kanban/move', { planId, targetColumn: 'STAGING' });
  return { path, planId };
}

const SAVES = {
  'in place': (path, text) => writeFileSync(path, text),
  'by a rename over it': (path, text) => {
    writeFileSync(`${path}.tmp`, text);
    renameSync(`${path}.tmp`, path);
  },
  'as Vim does': (path, text) => {
    for (const name of ['.a.md.swp', '4913']) writeFileSync(join(path, '..', name), '\0');
    renameSync(path, `${path}~`);
    writeFileSync(path, text);
  },
  'as Emacs does': (path, text) => {
    execFileSync('ln', ['-s', 'user@host.1', join(path, '../.#a.md')]);
    writeFileSync(join(path, '../#a.md#'), text);
    renameSync(path, `${path}.~1~`);
    writeFileSync(path, text);
  },
  'as JetBrains does': (path, text) => {
    writeFileSync(`${path}___jb_tmp___`, text);
    renameSync(path, `${path}___jb_old___`);
    renameSync(`${path}___jb_tmp___`, path);
  },
  'as Notepad does': (path, text) => writeFileSync(path, `\ufeff${text.replaceAll('\n', '\r\n')}`),
};

boardTest('a plan keeps its card however it is saved', async ({ board }) => {
  const { path, planId } = await staged(board);
  for (const [topic, save] of Object.entries(SAVES)) {
    save(path, `---\ntitle: ${topic}\ncomplexity: 7\n---\n`);
    await board.card((card) => card.topic === topic);
    const [card, ...others] = await board.cards();
    expect([card, card.problem, others]).toMatchObject([
      { planId, kanbanColumn: 'STAGING', complexity: '7' },
      undefined,
      [],
    ]);
  }
});

boardTest(
  'a renamed file keeps its card, edited or not, also while no hub runs; a copy gets its own',
  async ({ world, hub, board }) => {
    const { path, planId } = await staged(board);
    renameSync(path, join(path, '../b.md'));
    expect(await board.card(({ planFile }) => planFile.endsWith('b.md'))).toMatchObject({ planId });
    await hub.stop();
    renameSync(join(path, '../b.md'), join(path, '../c.md'));
    board.write('c.md', '# Two\n');
    board.write('b.md', '# Two\n');
    await startHub(world);
    expect(await board.cards()).toMatchObject([
      { planId, planFile: '.switchboard/plans/c.md', topic: 'Two', kanbanColumn: 'STAGING' },
      { planFile: '.switchboard/plans/b.md', kanbanColumn: 'CREATED' },
    ]);
  },
);

boardTest('a switch of branch takes a card away and brings it back as it was', async ({ board }) => {
  const { repo } = board;
  const { planId } = await staged(board);
  repo.git('branch', 'before');
  repo.git('add', '.');
  repo.git('commit', '-m', 'Plan');
  repo.git('checkout', 'before');
  await until(async () => (await board.cards()).length === 0);
  expect(await board.api(`GET /kanban/plan?planId=${planId}`)).toMatchObject({ http: 404 });
  repo.git('checkout', 'main');
  expect(await board.card(() => true)).toMatchObject({ planId, kanbanColumn: 'STAGING' });
});

boardTest('what was set on the board stands until the file says something new', async ({ board }) => {
  const { planId } = await staged(board);
  await board.ok('PUT /kanban/plans/complexity', { planId, complexity: 9 });
  board.write('a.md', '# Two\nComplexity: 2\n');
  expect(await board.card(({ topic }) => topic === 'Two')).toMatchObject({ complexity: '9' });
  board.write('a.md', '# Three\nComplexity: 3\n');
  expect(await board.card(({ topic }) => topic === 'Three')).toMatchObject({ complexity: '3' });
});

boardTest('a broken file is named, and keeps what it last said', async ({ board }) => {
  const { path, planId } = await staged(board);
  board.write('a.md', '---\ntitle: [One\n---\n');
  board.write('wide.md', Buffer.from('\ufeff# Wide', 'utf16le'));
  board.write('latin.md', Buffer.from('# Café', 'latin1'));
  board.write('huge.md', 'x'.repeat(1024 * 1024 + 1));
  execFileSync('mkfifo', [join(path, '../pipe.md')]);
  mkdirSync(join(path, '../folder.md'));
  const { broken } = await board.ok('POST /kanban/plans/import');
  expect(Object.fromEntries(broken.map(({ planFile, problem }) => [planFile.split('/')[2], problem]))).toEqual({
    'a.md': expect.stringContaining('not valid YAML'),
    'wide.md': expect.stringContaining('UTF-8'),
    'latin.md': expect.stringContaining('UTF-8'),
    'huge.md': expect.stringContaining('longer than'),
    'pipe.md': expect.stringContaining('not a regular file'),
  });
  expect(await board.card((card) => card.planId === planId)).toMatchObject({ topic: 'One', complexity: '2' });
  board.write('a.md', '# Mended\n');
  expect(await board.card(({ topic }) => topic === 'Mended')).not.toHaveProperty('problem');
});

boardTest('a completed card outlives its file, and a new plan of that name starts afresh', async ({ board }) => {
  const planId = await board.create('Fix', { column: 'COMPLETED' });
  rmSync(join(board.repo.path, '.switchboard'), { recursive: true });
  await until(async () => (await board.cards()).length === 0);
  const again = await board.create('Fix');
  expect(await board.cards()).toMatchObject([{ planId: again, kanbanColumn: 'CREATED' }]);
  expect(await board.get(`/kanban/plan?planId=${planId}`)).toMatchObject({ source: 'archive', content: null });
  board.write('later.md', '# Later');
  await board.card(({ topic }) => topic === 'Later');
});

test('a large import lets other work in, which cannot double a card, and a restart reads only what changed', async ({
  world,
}) => {
  const root = world.folder('large');
  for (let number = 0; number < 1000; number++)
    world.write(`large/.switchboard/plans/${number}.md`, `# Plan ${number}`);
  const store = new Store(world.path('hub.db'));
  onTestFinished(() => store.close());
  store.migrate('board', BOARD_TABLES);
  let writes = 0;
  const plans = new PlanTable(store, 14, () => writes++);
  const start = () => {
    const importer = new Importer(root, { store, plans, changed() {} });
    onTestFinished(() => importer.stop());
    importer.catchUp();
    return importer;
  };
  const first = start();
  expect(plans.all(root).length).toBeLessThan(1000);
  while (plans.all(root).length === 0) await setImmediate();
  first.importNow('999.md');
  expect(plans.all(root)).toHaveLength(1000);
  first.stop();

  world.write('large/.switchboard/plans/7.md', '# Changed');
  writes = 0;
  await start().underWay();
  expect([writes, plans.all(root).filter(({ topic }) => topic === 'Changed').length]).toEqual([1, 1]);

  const [{ planId }] = plans.all(root);
  const failing = () => {
    plans.update(planId, { starred: 1 });
    throw new Error(`${plans.all(root)[0].starred} is rolled back`);
  };
  expect(() => store.transaction(failing)).toThrow('1 is rolled back');
  expect(plans.all(root)[0].starred).toBe(0);
});

hubTest('a board is never read in part', async ({ world, hub: _ }) => {
  const board = new TestBoard(world, Checkout.create(world));
  for (let number = 0; number < 1000; number++) board.write(`${number}.md`, `---\ntitle: Plan ${number}\n---\n`);
  const adding = board.ok('POST /workspaces', { path: board.repo.path });
  const firstRead = await until(async () => (await board.api('GET /kanban/board')).data);
  expect([firstRead.length, (await adding).plans]).toEqual([1000, 1000]);
});
