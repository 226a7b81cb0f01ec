import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, createServer as createTunnel } from 'node:net';
import { pipeline } from 'node:stream';
import { describe, expect, onTestFinished } from 'vitest';
import { KEY_HEADER } from '../../src/protocol/page.ts';
import { DAY, session, TWO_LANES, writeLog } from '../history/timeline/rig.ts';
import { ask, busyClaude, prompts } from '../support/held-prompt.ts';
import { startHub } from '../support/hub.ts';
import { untilFocused, untilNavigable } from '../support/navigation.ts';
import { remoteRow, StandInHost } from '../support/stand-in-host.ts';
import { openAgents, staged } from '../support/terminal-conformance.ts';
import { SharedProcessStage } from '../support/terminal-stand-ins.ts';
import { PHONE, show } from './support/browser.ts';
import { ConfinedWorld, OTHER_USER, USER } from './support/confined-world.ts';
import { button, cardOf, eventually, expectNoMarkup, MARKUP, press, test } from './support/page-test.ts';

async function asking(world, name, tool_input, tool_name = 'Bash') {
  const claude = await busyClaude(world, {}, name);
  const { listed, decision } = await ask(world, claude, { tool_name, tool_input });
  const goOn = () => claude.record({ status: 'busy' });
  return { id: (await listed()).id, goOn, decision: () => decision().finally(goOn) };
}

const rowOf = (page, name) => page.locator('.sessions > li', { hasText: name });

describe('signing in', () => {
  test('a link works once, leaves the address bar, and lasts until it is revoked', async ({ browser, world }) => {
    const link = await browser.link();
    const page = await browser.visit(link);
    await page.getByRole('heading', { name: 'Sessions' }).waitFor();
    expect(page.url()).not.toContain('login');
    expect(await page.context().cookies()).toEqual([]);
    await (await browser.visit(link)).getByText('This link has been used or has expired').waitFor();
    await page.reload();
    await page.getByRole('heading', { name: 'Sessions' }).waitFor();

    await world.run('switchboard-hub', ['open', '--revoke']);
    await page.getByText('This browser is not signed in').waitFor();
    await page.goto(await browser.link());
    await page.getByRole('heading', { name: 'Sessions' }).waitFor();
  });

  test('a page on another port can neither read, act nor frame', async ({ browser, world, daemon: _ }) => {
    const { id } = await asking(world, 'builder', { command: 'make' });
    const page = await browser.open();
    const { origin } = new URL(page.url());
    const key = await page.evaluate(() => Object.values(localStorage)[0]);
    const heard = [];
    const other = createServer((request, response) => {
      heard.push(JSON.stringify(request.headers));
      response.setHeader('content-type', 'text/html').end('<p>other</p>');
    });
    await once(other.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => other.close().closeAllConnections());

    const tab = await page.context().newPage();
    await tab.goto(`http://127.0.0.1:${other.address().port}`);
    const outcomes = await tab.evaluate(
      async ({ origin, body, headers }) => {
        const tried = (path, options) =>
          fetch(origin + path, { method: 'POST', credentials: 'include', ...options }).then(
            (response) => response.text(),
            () => 'refused',
          );
        const frame = Object.assign(document.createElement('iframe'), { src: origin });
        await new Promise((resolve) => document.body.appendChild(frame).addEventListener('load', resolve));
        return [
          localStorage.length,
          await tried('/actions/cards_list'),
          await tried('/changes', { method: 'GET' }),
          await tried('/actions/card_press', { body, mode: 'no-cors' }),
          await tried('/actions/card_press', { body, headers }),
        ];
      },
      { origin, body: JSON.stringify({ id: `p${id}`, choice: 'allow' }), headers: { [KEY_HEADER]: key } },
    );
    expect(outcomes).toEqual([0, 'refused', 'refused', 'refused', 'refused']);
    expect(tab.frames()[1].url()).toMatch(/^chrome-error:/);
    expect(heard.join()).not.toContain(key);
    expect(await prompts(world)).toMatchObject([{ id }]);
  });

  test('another user of the machine can use neither a link nor a key', async () => {
    const world = await ConfinedWorld.ofOrdinaryUser();
    await world.administer(`chmod 755 ${world.home}`);
    const [origin, code] = (await world.run('switchboard-hub', ['open'])).stdout.trim().split('/#login=');
    const post = async (uid, path, body, headers = {}) => {
      const options = JSON.stringify({ method: 'POST', body: JSON.stringify(body), headers });
      const script = `fetch('${origin}${path}', ${options}).then((response) => response.text()).then(console.log)`;
      return JSON.parse((await world.run('node', ['-e', script], { uid })).stdout);
    };
    expect(await post(OTHER_USER, '/login', { code })).toMatchObject({ code: 'FORBIDDEN' });
    const headers = { [KEY_HEADER]: (await post(USER, '/login', { code })).data };
    expect(await post(OTHER_USER, '/actions/cards_list', {}, headers)).toMatchObject({ code: 'UNAUTHORIZED' });
    expect(await post(USER, '/actions/cards_list', {}, headers)).toMatchObject({ success: true });
  });

  test('works through a tunnel on another port', async ({ browser, world }) => {
    const tunnel = createTunnel((near) => pipeline(near, connect(port, '127.0.0.1'), near, () => {}));
    await once(tunnel.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => tunnel.close());
    const { link, port } = JSON.parse(
      await browser.link('--json', '--url', `http://localhost:${tunnel.address().port}`),
    );
    await world.startDaemon();
    await (await browser.visit(link, PHONE)).getByText('No agent is running').waitFor();
  });
});

describe('sessions', () => {
  test('follow the daemon, with children and the last reply, all as text', async ({ browser, world, daemon: _ }) => {
    const page = await browser.open();
    await page.getByText('No agent is running').waitFor();
    const claude = await busyClaude(world, { folder: '<b>folder' }, MARKUP);
    const row = rowOf(page, MARKUP);
    await row.getByText('working').waitFor();
    await row.getByText('~/<b>folder').waitFor();
    await claude.hook('SubagentStart', { agent_id: 'one', agent_type: '<b>tester</b>' });
    await row.getByRole('listitem').getByText('<b>tester</b>').waitFor();

    claude.log({ type: 'assistant', message: { role: 'assistant', content: `${MARKUP}\u202e` } });
    await row.getByRole('button', { name: 'Last reply' }).click();
    await eventually(() => row.getByLabel('Last reply', { exact: true }).textContent()).toBe(`${MARKUP}\ufffd`);
    await expectNoMarkup(page);
    claude.kill();
    await page.getByText('No agent is running').waitFor();
  });

  test("of another host are named for it, and never show a local twin's reply", async ({ browser, world }) => {
    const host = new StandInHost(world, 'far');
    await world.startDaemon(host.flags);
    const twin = await busyClaude(world);
    twin.log({ type: 'assistant', message: { role: 'assistant', content: 'Local words' } });
    await host.send(remoteRow(twin.pid, { resolved_name: 'deploy', started_at: world.rowOf(twin.pid).started_at }));
    const row = rowOf(await browser.open(), 'far:deploy');
    await row.getByRole('button', { name: 'Last reply' }).click();
    await row.getByText('only its status crosses SSH').waitFor();
  });

  test('a click jumps', async ({ browser, world }) => {
    const agents = await openAgents(world, await staged(new SharedProcessStage(world)), 'alpha', 'beta');
    for (const agent of agents) agent.record({ status: 'idle', name: agent.name });
    await world.startDaemon();
    await untilNavigable(world, ...agents);
    const page = await browser.open();
    for (const agent of agents) {
      await page.getByRole('button', { name: `Jump to ${agent.name}` }).click();
      await untilFocused(world, agent);
    }
  });

  test('say when the daemon or the hub has gone, and come back by themselves', async ({ browser, world, daemon }) => {
    const hub = await startHub(world);
    await busyClaude(world);
    const page = await browser.open();
    await rowOf(page, 'builder').waitFor();
    await daemon.stop();
    await page.getByText('The daemon is not running').waitFor();
    await world.startDaemon();
    await rowOf(page, 'builder').waitFor();

    await hub.stop('SIGKILL');
    await page.getByText('The hub is not answering').waitFor();
    await busyClaude(world, {}, 'latecomer');
    await startHub(world);
    await rowOf(page, 'latecomer').waitFor();
    expect(await page.getByRole('alert').count()).toBe(0);
  });

  test('ask nothing of the hub while only their ages change', async ({ browser, world, daemon: _ }) => {
    await busyClaude(world);
    const page = await browser.open();
    const ticks = async (count) => {
      const seen = new Set();
      await eventually(async () => seen.add(await page.locator('.age').textContent()).size).toBeGreaterThan(count);
    };
    await ticks(2);
    const requests = [];
    page.on('request', (request) => requests.push(request.url()));
    await ticks(3);
    expect(requests).toEqual([]);
  });
});

describe('the queue', () => {
  test('shows a whole request, and allows or denies it', async ({ browser, world, daemon: _ }) => {
    const page = await browser.open('Now', PHONE);
    const command = `${MARKUP}\n${'echo line\n'.repeat(200)}${'x'.repeat(500)}; rm -r build`;
    const long = await asking(world, MARKUP, { command });
    const quote = cardOf(page, MARKUP).locator('pre');
    expect(await quote.textContent()).toBe(command);
    expect(await quote.evaluate((it) => [it.scrollHeight - it.clientHeight, it.scrollWidth - it.clientWidth])).toEqual([
      0, 0,
    ]);
    await eventually(() => page.title()).toBe('(1) Switchboard');
    await expectNoMarkup(page);
    await press(page, 'Allow once', 'tap');
    expect(await long.decision()).toEqual({ behavior: 'allow' });

    const short = await asking(world, 'builder', { command: 'make' });
    await cardOf(page, 'make').getByRole('textbox').fill('Use ninja');
    await press(cardOf(page, 'make'), 'Deny', 'tap');
    expect(await short.decision()).toEqual({ behavior: 'deny', message: 'Use ninja' });
    await page.getByText('Nothing needs you').waitFor();
  });

  test('takes answers to questions from the keyboard', async ({ browser, world, daemon: _ }) => {
    const options = (...labels) => labels.map((label) => ({ label }));
    const questions = [
      { question: 'Which colours?', multiSelect: true, options: options('Red', MARKUP, 'Green') },
      { question: 'Which size?', options: options('Small', 'Large') },
    ];
    const { decision } = await asking(world, 'builder', { questions }, 'AskUserQuestion');
    const page = await browser.open();
    await page.getByLabel('Red').focus();
    for (const key of ['Space', 'Tab', 'Space', 'Tab', 'Tab', 'ArrowDown', 'Tab']) await page.keyboard.press(key);
    await expectNoMarkup(page);
    await eventually(() => button(page, 'Answer').isEnabled()).toBe(true);
    await page.keyboard.press('Enter');
    expect((await decision()).updatedInput.answers).toEqual({
      'Which colours?': `Red, ${MARKUP}`,
      'Which size?': 'Large',
    });
  });

  test('a click never lands on a card that has just moved under the pointer', async ({ browser, world, daemon: _ }) => {
    const first = await asking(world, 'one', { command: 'make' });
    const second = await asking(world, 'two', { command: 'rm -r src' });
    const page = await browser.open();
    const allow = (text) => button(cardOf(page, text), 'Allow once');
    await allow('make').click({ trial: true });
    await allow('make').hover();
    // However slow the machine, the click comes in the same instant as the move.
    await page.clock.install();
    await page.clock.pauseAt(Date.now() + 60_000);
    const presses = [];
    page.on(
      'request',
      (request) => request.url().endsWith('/card_press') && presses.push(request.postDataJSON().choice),
    );

    first.goOn();
    await cardOf(page, 'make').waitFor({ state: 'detached' });
    await eventually(() => allow('rm -r').evaluate((it) => it.matches(':hover'))).toBe(true);
    await page.mouse.down();
    await page.mouse.up();
    // Nor one that began before it had settled.
    await page.mouse.down();
    await page.clock.resume();
    await eventually(() => allow('rm -r').isEnabled()).toBe(true);
    await page.mouse.up();

    await button(cardOf(page, 'rm -r'), 'Deny').dblclick();
    expect(await second.decision()).toMatchObject({ behavior: 'deny' });
    expect(presses).toEqual(['deny']);
  });
});

test('the timeline says how to turn history on, and draws what was recorded', async ({ browser, world }) => {
  const page = await browser.open('Timeline');
  await page.getByText('switchboard-ctl history enable').waitFor();
  await world.ctl('history', 'enable');
  const odd = session('odd', 3, { project: MARKUP });
  writeLog(world.folder('.local/state/switchboard/history'), [
    ...TWO_LANES,
    odd.to(5, 'permission'),
    odd(9, 'session_end'),
  ]);
  await page.getByLabel('Day').fill(DAY);
  await page.getByRole('rowheader', { name: 'api' }).first().waitFor();
  expect(await page.getByRole('rowheader').filter({ hasText: MARKUP }).count()).toBe(2);
  await expectNoMarkup(page);
  await button(page, 'Later').click();
  await page.getByText('No sessions were recorded then').waitFor();
  await button(page, 'Week').click();
  await page.getByText('2h20m').waitFor();
  await show(page, 'Now');
  await page.getByRole('heading', { name: 'Sessions' }).waitFor();
});
