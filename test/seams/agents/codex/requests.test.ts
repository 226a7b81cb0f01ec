import { expect } from 'vitest';
import { formOf, PATCH_REQUEST } from '../../../../src/seams/agents/codex/request-forms.ts';
import { test } from '../../../support/codex-stage.ts';

const COMMAND_REQUEST = 'item/commandExecution/requestApproval';
const ALLOW = { kind: 'allow' };

const sent = (stage, wanted) => stage.server.received.filter(({ method }) => method === wanted);

async function ask(stage, threadId, command, id = 7) {
  await stage.status(threadId, 'active', 'waitingOnApproval');
  stage.server.send({ id, method: COMMAND_REQUEST, params: { threadId, command } });
  await stage.pass(1);
}

async function asking(stage) {
  const tui = await stage.openTui();
  const threadId = await stage.start(tui);
  await stage.status(threadId, 'active');
  expect(sent(stage, 'thread/resume')).toEqual([]);
  await ask(stage, threadId, 'make');
  return { tui, threadId, offer: tui.observer.offers()[0] };
}

test('a thread is joined only while it waits and its TUI lives, and no wait is ever answered unasked', async ({
  stage,
}) => {
  const neighbour = await stage.openTui();
  await stage.start(neighbour);
  const { tui, threadId, offer } = await asking(stage);
  await stage.pass(3_600_000);
  expect([tui.observer.offers(), neighbour.observer.offers()]).toEqual([[offer], []]);
  expect(sent(stage, 'thread/unsubscribe')).toEqual([]);
  await stage.status(threadId, 'active');
  expect([sent(stage, 'thread/unsubscribe').length, tui.observer.offers()]).toEqual([1, []]);

  await ask(stage, threadId, 'make again', 8);
  stage.closeTui(tui);
  await stage.pass(1);
  expect(sent(stage, 'thread/unsubscribe')).toHaveLength(2);
  expect(sent(stage, undefined)).toEqual([]);
});

test('an old offer cannot answer a new request with the same number', async ({ stage }) => {
  const { tui, threadId, offer } = await asking(stage);
  stage.server.dropClients();
  for (let step = 0; step < 3; step++) await stage.pass(1000);
  await ask(stage, threadId, 'rm -r build');
  expect(tui.observer.offers()).toMatchObject([{ text: 'rm -r build' }]);
  await expect(offer.answer(ALLOW)).rejects.toThrow('no longer open');
  await stage.pass(1);
  expect(sent(stage, undefined)).toEqual([]);
});

test('an answer that the server does not confirm is an error', async ({ stage }) => {
  const { offer } = await asking(stage);
  const outcome = offer.answer(ALLOW).catch(({ message }) => message);
  await stage.pass(4000);
  expect(sent(stage, undefined)).toEqual([{ id: 7, result: { decision: 'accept' } }]);
  expect(await outcome).toContain('did not confirm');
});

test('a message goes to the thread on screen, not to one left waiting', async ({ stage }) => {
  const { tui, threadId } = await asking(stage);
  const onScreen = await stage.start(tui);
  stage.server.send({ method: 'thread/goal/cleared', params: { threadId } });
  await stage.pass(1);
  expect(await tui.observer.send('hello')).toEqual({ outcome: 'delivered' });
  expect(sent(stage, 'turn/start')).toMatchObject([{ params: { threadId: onScreen } }]);
});

test('a form shows fields that are new, and offers nothing that it cannot show or spell', () => {
  const network = { networkApprovalContext: { host: 'example.org' }, availableDecisions: ['acceptForSession'] };
  expect(formOf(COMMAND_REQUEST, { command: 'make', itemId: 'i', runAs: 'root' }).text).toBe('make\nrunAs: root');
  expect(formOf(COMMAND_REQUEST, network).sessionGrant).toBe('network access to example.org');
  expect(formOf(COMMAND_REQUEST, { reason: 'trust me' })).toBeUndefined();
  expect(formOf(PATCH_REQUEST, { itemId: 'i' }, { data: [] })).toBeUndefined();
  expect(formOf('item/tool/call', {})).toBeUndefined();
  const login = { message: 'Sign in', requestedSchema: { properties: { user: {} } } };
  expect(formOf('mcpServer/elicitation/request', login)).toMatchObject({ text: 'Sign in\nfields: user', answers: [] });
});
