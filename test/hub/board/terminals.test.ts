import { readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect } from 'vitest';
import { startHub } from '../../support/hub.ts';
import { mcpUnder } from '../../support/mcp.ts';
import { live } from '../../support/test.ts';
import { until } from '../../support/wait.ts';
import { configureWorkers, heardByWorkers, STAND_IN_PROVIDER, scripted } from '../../support/workers.ts';
import { boardTest, openBoard, seat } from './rig.ts';

const SEND = 'POST /terminals/verb/ptySendPrompt';

boardTest('a message goes as it is, and a dispatch with its orders and directives', async ({ world, board }) => {
  await seat(world, board, 'lead');
  const { heard } = await seat(world, board, 'coder', { role: 'coder', team: 'lead' });
  const planId = await board.create('Task');
  const send = (fields) => board.api(SEND, { name: 'coder', data: 'Héllo', clearBeforePrompt: false, ...fields });
  expect(await send()).toMatchObject({ success: true, bytesWritten: 6, promptSeq: 1 });
  for (const [fields, http] of [
    [{ data: '/clear' }, 400],
    [{ kind: 'orders-refresh' }, 400],
    [{ kind: 'message', dispatch: { planId } }, 400],
    [{ dispatch: { planId: 'nothing' } }, 404],
    [{ dispatch: { planId }, clearBeforePrompt: true }, 409],
    [{ name: 'nobody' }, 404],
  ]) {
    expect([fields, (await send(fields)).http]).toEqual([fields, http]);
  }
  expect([heard, (await board.cards())[0].kanbanColumn]).toEqual([['Héllo'], 'CREATED']);
  expect(await send({ origin: 'lead', dispatch: { planFile: 'task.md' } })).toMatchObject({
    attributed: 1,
    directivesAttached: true,
    promptSeq: 2,
  });
  expect(heard[1]).toMatch(/^Héllo.*team of lead.*task\/complete/s);
  expect(await board.cards()).toMatchObject([{ kanbanColumn: 'CODER CODED', seat: { name: 'coder' } }]);
});

live('two agents cannot prompt each other for ever', async ({ world }) => {
  world.write('.config/switchboard/config.json', '{"messages":{"max_hops":2}}');
  await startHub(world);
  const board = await openBoard(world);
  const [a, b] = [await seat(world, board, 'a'), await seat(world, board, 'b')];
  const send = ({ claude }, name) =>
    claude.terminal.run(`switchboard-hub api ${SEND} '{"name":"${name}","data":"ping"}'`);
  expect([await send(a, 'b'), await send(b, 'a'), await send(a, 'b')]).toEqual([0, 0, 1]);
});

live('workers take cards, and are cleared at rest by whoever started them', async ({ world }) => {
  configureWorkers(world);
  const hub = await startHub(world);
  const board = await openBoard(world);
  const [lead, other] = [await seat(world, board, 'lead'), await seat(world, board, 'other', { team: 'lead' })];
  const { call } = await mcpUnder(world, lead.claude);
  for (const [name, role] of [
    ['busy', 'coder'],
    ['rested', 'intern'],
  ]) {
    await call('agent_ask', { to: STAND_IN_PROVIDER, name, prompt: 'Hello' });
    await call('board_seat', { session: name, role, team: 'lead' });
  }
  const plan = await board.create('Task', { complexity: 5, body: scripted({ until: 'go' }) });
  await board.ok('POST /kanban/dispatch', { plan });
  await board.card(({ seat }) => seat.name === 'busy' && seat.status === 'working');
  await until(() => heardByWorkers(world).some(({ text }) => text.includes(plan)));

  expect(
    await other.claude.terminal.run(`switchboard-hub api POST /terminals/clear '{"name":"rested","from":"lead"}'`),
  ).toBe(1);
  expect(await board.api('POST /terminals/clear', { name: 'other', from: 'lead' })).toMatchObject({
    http: 409,
    skipped: [{ name: 'other' }],
  });
  expect(await board.api('POST /terminals/clear', { name: 'rested', from: 'rested' })).toMatchObject({ http: 409 });
  const { cleared, deferred, skipped } = await board.ok('POST /terminals/clear', { team: 'lead', from: 'other' });
  expect([cleared, deferred, skipped.map(({ name }) => name).sort()]).toEqual([
    ['rested'],
    ['busy'],
    ['lead', 'other'],
  ]);
  const memoryOf = async (to) => (await call('agent_ask', { to, prompt: scripted({ recall: true }) })).text;
  const fresh = await memoryOf('rested');
  expect(fresh).toContain('0');
  world.write('go', '');
  await until(async () => (await hub.call('reports_list')).length > 0);
  await board.card(({ seat }) => seat.status === 'idle');
  expect(await memoryOf('busy')).toBe(fresh);
});

boardTest(
  'Mission Control is armed only with a session file, hears of turn ends, and stops',
  async ({ world, board }) => {
    const [control, lead] = [await seat(world, board, 'control'), await seat(world, board, 'lead', { role: 'lead' })];
    const post = (step, body) => board.api(`POST /mission-control/${step}`, body);
    expect([await post('stop'), await post('start')]).toMatchObject([{ http: 409 }, { mode: 'clipboard' }]);
    expect(await post('adopt')).toMatchObject({ liveDelivery: false, prompt: expect.stringContaining('session.md') });
    expect(await post('adopt', { terminalName: 'control' })).toMatchObject({ liveDelivery: true, seat: 'control' });
    expect([await post('confirm'), await board.get('/mission-control/session-log')]).toMatchObject([
      { http: 409, success: false },
      '',
    ]);
    const sessionFile = board.repo.write('.switchboard/mission-control/session.md', '## Rules\n');
    expect([await post('confirm'), await board.get('/mission-control/session-log')]).toMatchObject([
      { sessionFile },
      '## Rules\n',
    ]);
    const plan = await board.create('Task', { column: 'STAGING' });
    expect(await post('handoff', { headTerminal: 'lead', summary: 'Go' })).toMatchObject({
      http: 409,
      error: expect.stringContaining('armed'),
    });
    await board.ok('POST /kanban/dispatch', { plan });
    await lead.become('permission');
    await until(() => control.heard.some((text) => text.includes(`(blocked) on plan ${plan}`)));
    const { archivedTo } = await post('stop');
    expect([readFileSync(archivedTo, 'utf8'), readdirSync(dirname(sessionFile))]).toEqual(['## Rules\n', ['sessions']]);
  },
);

boardTest(
  'a handoff needs a live lead and a queue, gives it the first card, and happens once',
  async ({ world, board }) => {
    const lead = await seat(world, board, 'lead');
    const handoff = (fields) =>
      board.api('POST /mission-control/handoff', { headTerminal: 'lead', summary: 'Two to do', ...fields });
    expect(await handoff()).toMatchObject({ http: 409 });
    const [first, second] = [
      await board.create('a', { column: 'STAGING' }),
      await board.create('b', { column: 'STAGING' }),
    ];
    expect([await handoff({ headTerminal: 'nobody' }), await handoff({ firstCardPlanId: second })]).toMatchObject([
      { http: 409 },
      { http: 409 },
    ]);
    const both = await Promise.all([handoff({ stagedCount: 2 }), handoff({ stagedCount: 2 })]);
    expect([both.map(({ http }) => http).sort(), lead.heard]).toEqual([[200, 409], [expect.stringContaining(first)]]);
    expect(await board.get('/mission-control/session-log')).toContain('Two to do');
  },
);
