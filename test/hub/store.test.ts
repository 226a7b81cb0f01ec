import { statSync } from 'node:fs';
import { expect } from 'vitest';
import { Store } from '../../src/hub/store.ts';
import { hubTest } from '../support/hub.ts';
import { test } from '../support/test.ts';

const STEPS = ['CREATE TABLE notes (text TEXT UNIQUE)', 'ALTER TABLE notes ADD COLUMN read INTEGER DEFAULT 0'];

test('a later release adds to the tables and keeps their rows, and an earlier one refuses them', ({ world }) => {
  const store = new Store(world.path('hub.db'));
  store.migrate('notes', STEPS.slice(0, 1));
  store.run('INSERT INTO notes VALUES (?)', 'kept');
  store.migrate('notes', STEPS);
  expect(store.all('SELECT * FROM notes')).toEqual([{ text: 'kept', read: 0 }]);
  expect(() => store.migrate('notes', STEPS.slice(0, 1))).toThrow('newer Switchboard');
  expect(statSync(world.path('hub.db-wal')).mode & 0o777).toBe(0o600);
});

test('a transaction that throws leaves nothing', ({ world }) => {
  const store = new Store(world.path('hub.db'));
  store.migrate('notes', STEPS);
  const insert = () => store.run('INSERT INTO notes (text) VALUES (?)', 'twice');
  expect(() => store.transaction(() => insert() + insert())).toThrow('UNIQUE');
  expect(store.all('SELECT * FROM notes')).toEqual([]);
});

test('a file that is no database is named and left alone', ({ world }) => {
  const path = world.write('hub.db', 'not a database, but something that matters to someone\n');
  expect(() => new Store(path)).toThrow(expect.objectContaining({ code: 'STORE_UNAVAILABLE' }));
  expect(statSync(path).size).toBe(54);
});

hubTest('there is one hub, and it names an action that it lacks', async ({ world, hub }) => {
  expect(await world.run('switchboard-hub', ['serve'])).toMatchObject({
    code: 1,
    stderr: `switchboard-hub: another hub is already running (pid ${hub.pid}); \`switchboard-hub stop\` ends it\n`,
  });
  await expect(hub.call('nothing')).rejects.toMatchObject({ code: 'NOT_FOUND' });
});
