import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { startHub } from '../support/hub.ts';
import { PHONE } from './support/browser.ts';
import { centreOf, laneOf, planOf, workspaceWith } from './support/page-board.ts';
import { button, eventually, expectNoMarkup, MARKUP, test } from './support/page-test.ts';

const ABC = { a: '# Alpha', b: '# Beta', c: '# Gamma' };

/** As the hub has it. */
const columnOf = (hub, column) => async () =>
  (await hub.call('kanban_plans', { column })).map(({ topic }) => topic).join(' ');

test('a plan is created, found, read and starred, and all its text stays text', async ({ browser, world }) => {
  const page = await browser.open('Board');
  await page.getByText('switchboard-hub init').waitFor();
  const { path: root } = await workspaceWith(world, '<b>shop', {});
  await page.getByText('No plans yet').waitFor();

  await button(page, 'New plan').click();
  await page.keyboard.type(MARKUP);
  await page.keyboard.press('Escape');
  await button(page, 'New plan').click();
  await page.getByLabel('What is to be done').fill(`Mind ${MARKUP}`);
  await page.getByLabel('Complexity').selectOption('7');
  await button(page, 'Create plan').click();
  await planOf(page, MARKUP).click();
  const sheet = page.getByRole('dialog', { name: MARKUP });
  await sheet.getByText('7, for the lead').waitFor();
  const file = await sheet.locator('dd code').textContent();
  expect(await sheet.locator('pre').textContent()).toBe(readFileSync(`${root}/${file}`, 'utf8'));
  await button(sheet, 'Star').click();
  await planOf(page, MARKUP).getByLabel('starred').waitFor();
  await sheet.getByLabel('Column').selectOption('Queued');
  await planOf(laneOf(page, 'Queued'), MARKUP).waitFor();
  await expectNoMarkup(page);
  await page.keyboard.press('Escape');

  world.write('<b>shop/.switchboard/plans/torn.md', '---\ntitle: Torn\n');
  await page.getByRole('alert').getByText('.switchboard/plans/torn.md').waitFor();
  await page.getByLabel('Filter').fill('TORN');
  await eventually(() => page.locator('[data-plan]').count()).toBe(1);

  await workspaceWith(world, 'other', ABC);
  await page.getByLabel('Workspace').selectOption({ label: 'other' });
  await planOf(page, 'Alpha').waitFor();
  await page.reload();
  await planOf(page, 'Alpha').waitFor();
});

test('keys move the focus and the card, however fast they come', async ({ browser, world }) => {
  const hub = await startHub(world);
  await workspaceWith(world, 'shop', ABC);
  const page = await browser.open('Board');
  await planOf(page, 'Alpha').waitFor();
  await button(page, 'New plan').focus();
  const press = async (keys) => {
    for (const key of keys.split(' ')) await page.keyboard.press(key);
  };
  await press('Tab Shift+ArrowDown Shift+ArrowDown');
  await eventually(columnOf(hub, 'CREATED')).toBe('Beta Gamma Alpha');
  await press('Shift+ArrowUp');
  await eventually(columnOf(hub, 'CREATED')).toBe('Beta Alpha Gamma');
  await press('Shift+ArrowRight Shift+ArrowRight ArrowLeft End Shift+ArrowRight Shift+ArrowRight');
  await eventually(columnOf(hub, 'STAGING')).toBe('Gamma Alpha');
  await page.getByRole('status').getByText('Gamma moved to Queued').waitFor({ state: 'attached' });
  await press('Enter');
  await page.getByRole('dialog', { name: 'Gamma' }).waitFor();
  await press('Escape');
  await eventually(() => page.locator(':focus').textContent()).toBe('Gamma');
});

test('a mouse drags a card to a place in a column, and Escape puts it back', async ({ browser, world }) => {
  const hub = await startHub(world);
  await workspaceWith(world, 'shop', ABC);
  const page = await browser.open('Board');
  const drag = async (title, { x, y }, beforeDrop = () => {}) => {
    await planOf(page, title).hover();
    await page.mouse.down();
    await page.mouse.move(x, y, { steps: 4 });
    await beforeDrop();
    await page.mouse.up();
  };
  const alpha = await centreOf(planOf(page, 'Alpha'));
  await drag('Gamma', { x: alpha.x, y: alpha.y - 20 });
  await eventually(columnOf(hub, 'CREATED')).toBe('Gamma Alpha Beta');
  await drag('Alpha', await centreOf(laneOf(page, 'Queued')), () => page.keyboard.press('Escape'));
  await drag('Beta', await centreOf(laneOf(page, 'Planned')));
  await eventually(columnOf(hub, 'PLAN REVIEWED')).toBe('Beta');
  expect(await columnOf(hub, 'CREATED')()).toBe('Gamma Alpha');
  expect(await page.getByRole('dialog').count()).toBe(0);
});

test('on a phone a finger holds a card and drags it, and nothing overflows', async ({ browser, world }) => {
  const hub = await startHub(world);
  await workspaceWith(world, 'shop', { ...ABC, d: `# ${'x'.repeat(200)}` });
  const page = await browser.open('Board', PHONE);
  const devtools = await page.context().newCDPSession(page);
  const touch = (type, ...touchPoints) => devtools.send('Input.dispatchTouchEvent', { type, touchPoints });
  const from = await centreOf(planOf(page, 'Beta'));
  await touch('touchStart', from);
  await page.locator('.ghost').waitFor({ state: 'attached' });
  for (const x of [from.x + 40, from.x + 100, 330]) await touch('touchMove', { x, y: from.y });
  await touch('touchEnd');
  await eventually(columnOf(hub, 'PLAN REVIEWED')).toBe('Beta');
  await planOf(page, 'xxx').tap();
  await page.getByRole('dialog').locator('pre').waitFor();
  const overflows = await page
    .locator('html, main, dialog')
    .evaluateAll((all) => all.map((it) => it.scrollWidth - it.clientWidth));
  expect(overflows).toEqual([0, 0, 0]);
});

test('a long column draws only what is in view, and reaches its last card', async ({ browser, world }) => {
  const names = Array.from({ length: 1000 }, (_, index) => `${index}`.padStart(3, '0'));
  await workspaceWith(world, 'shop', Object.fromEntries(names.map((name) => [name, `# Plan ${name}`])));
  const page = await browser.open('Board');
  await page.locator('[data-plan]').first().press('End');
  const last = page.locator('[aria-posinset="1000"] :focus');
  const { y, height } = await last.boundingBox();
  expect(y + height).toBeLessThan(page.viewportSize().height);
  await page.locator('[aria-posinset="995"]').waitFor();
  expect(await page.locator('[data-plan]').count()).toBeLessThan(30);
});
