import { expect, test } from 'vitest';
import { Screen } from '../../../src/seams/notify/screen.ts';
import { buttonsFor } from '../../../src/seams/notify/server.ts';
import { until } from '../../support/wait.ts';

const buttons = [
  { key: 'deny', label: 'Deny' },
  { key: 'allow', label: 'Allow', needsBody: true },
];
const popup = (key, fields = {}) => ({ key, edition: 1, title: key, body: 'make', stays: true, buttons, ...fields });

/** A screen over a stand-in bus, whose `open` has each notification's title by server and id. */
function stage(capabilities = ['actions', 'body']) {
  const events = [];
  const bus = {
    owner: ':1.1',
    open: {},
    calls: 0,
    findServer: async () => ({ owner: bus.owner, capabilities }),
    async show({ owner }, { title }, replacedId) {
      const id = ++bus.calls;
      await bus.hold;
      bus.open[`${owner} ${replacedId ?? id}`] = title;
      return replacedId ?? id;
    },
    withdraw: async ({ owner }, id) => void delete bus.open[`${owner} ${id}`],
  };
  return { bus, events, screen: new Screen(bus, (event) => event.type !== 'shown' && events.push(event)) };
}

test('pop-ups are shown once, reworded in place and withdrawn', async () => {
  const { bus, screen } = stage();
  await screen.want([popup('a'), popup('b')]);
  await screen.want([popup('a'), popup('b', { title: 'new' })]);
  expect([bus.open, bus.calls]).toEqual([{ ':1.1 1': 'a', ':1.1 2': 'new' }, 3]);
  await screen.want([]);
  expect(bus.open).toEqual({});
});

test('one that goes stale while the server is taking it is withdrawn', async () => {
  const { bus, screen } = stage();
  let answer = () => {};
  bus.hold = new Promise((resolve) => {
    answer = resolve;
  });
  void screen.want([popup('a')]);
  await until(() => bus.calls === 1);
  const cleared = screen.want([]);
  answer();
  await cleared;
  expect([bus.open, screen.isEmpty]).toEqual([{}, true]);
});

test('a dismissed one comes back only as a new edition', async () => {
  const { bus, screen } = stage();
  await screen.want([popup('a')]);
  screen.closed(':1.1', 1);
  await screen.want([popup('a', { title: 'reworded' })]);
  expect(bus.calls).toBe(1);
  await screen.want([popup('a', { edition: 2 })]);
  expect(bus.calls).toBe(2);
});

test("a press counts only from the pop-up's own server, for a button that it was given", async () => {
  const { events, screen } = stage(['actions']);
  await screen.want([popup('a')]);
  screen.pressed(':1.9', 1, 'deny');
  screen.closed(':1.9', 1);
  screen.pressed(':1.1', 2, 'deny');
  screen.pressed(':1.1', 1, 'allow');
  screen.pressed(':1.1', 1, 'deny');
  expect(events).toEqual([{ type: 'pressed', key: 'a', button: 'deny' }]);
});

test('a new server gets everything, though the old one never answered', async () => {
  const { bus, screen } = stage();
  bus.hold = new Promise(() => {});
  void screen.want([popup('a')]);
  await until(() => bus.calls === 1);
  Object.assign(bus, { owner: ':1.2', hold: undefined });
  screen.replaced(':1.2');
  await until(() => !screen.isEmpty);
  expect(bus.open).toEqual({ ':1.2 2': 'a' });
});

test.each([
  [['body'], 'make', []],
  [['actions'], 'make', ['deny']],
  [['actions', 'body'], 'make && ls', ['deny', 'allow']],
  [['actions', 'body'], 'sort <in >out', ['deny']],
  [['actions', 'body', 'body-markup'], 'sort <in >out', ['deny', 'allow']],
])('a server with %j is given, for %j, the buttons %j', (capabilities, body, keys) => {
  expect(buttonsFor(popup('a', { body }), { capabilities }).map(({ key }) => key)).toEqual(keys);
});
