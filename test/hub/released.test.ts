import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect } from 'vitest';
import { startHub } from '../support/hub.ts';
import { Checkout } from '../support/repository.ts';
import { live as test } from '../support/test.ts';
import { ROOT } from '../support/tools.ts';
import { configureWorkers } from '../support/workers.ts';

/** A dump of the database that each release wrote. None is ever edited. */
const FIXTURES = join(ROOT, 'test/fixtures/hub');
const DUMPS = readdirSync(FIXTURES).filter((name) => name.endsWith('.sql'));

test.for(DUMPS)('the database in %s opens whole', async (dump, { world }) => {
  const database = new DatabaseSync(world.path('.local/state/switchboard/hub/hub.db'), {
    enableForeignKeyConstraints: false,
  });
  const sql = readFileSync(join(FIXTURES, dump), 'utf8').replaceAll('$HOME', world.home);
  // Its times are moved to an hour ago, or retention would rightly drop the rows.
  const [numbers, dates] = [/\b1\d{12}\b/g, /\d{4}-\d\d-\d\dT[\d:.]+Z/g];
  const shift = Date.now() - 3_600_000 - Math.min(...sql.match(numbers).map(Number));
  database.exec(
    sql
      .replace(numbers, (time) => `${Number(time) + shift}`)
      .replace(dates, (date) => new Date(Date.parse(date) + shift).toISOString()),
  );
  database.close();
  cpSync(join(FIXTURES, 'plans'), join(Checkout.create(world).path, '.switchboard/plans'), { recursive: true });
  configureWorkers(world);
  const { call } = await startHub(world);

  const { messages } = await call('agent_inbox');
  expect(messages.map(({ text }) => text)).toContain('The greeting is in');
  expect((await call('agent_tickets')).tickets.map(({ state }) => state)).toEqual(['done', 'done']);
  expect(await call('token_list')).toMatchObject([{ name: 'laptop', providers: ['claude'] }]);
  expect((await call('kanban_board')).map(({ topic, kanbanColumn }) => [topic, kanbanColumn]).sort()).toEqual([
    ['Add a greeting', 'COMPLETED'],
    ['Translate it', 'STAGING'],
  ]);
  expect(await call('runs_list')).toMatchObject({ runs: [{ state: 'merged' }], templates: [{ name: 'careful' }] });
  expect((await call('cards_list')).cards).toMatchObject([{ state: 'open', why: 'It is next' }]);
  const { events } = await call('events_watch', { cursor: 'oldest' });
  expect(events.map(({ type }) => type)).toContain('ticket.settled');
});
