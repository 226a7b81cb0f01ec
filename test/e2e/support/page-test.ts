import { expect } from 'vitest';
import { test as base } from '../../support/test.ts';
import { Chromium } from './browser.ts';

/** Fails if a page threw, or broke its own policy. */
export const test = base.extend<{ browser: Chromium }>({
  browser: async ({ world }, use) => {
    if (!process.env.E2E_ISOLATED) throw new Error('Chromium runs only through `npm run test:e2e`, with no network');
    const browser = await Chromium.start(world);
    await use(browser);
    await browser.close();
    expect(browser.faults).toEqual([]);
  },
});

export const MARKUP = `<img src=x onerror="document.title='owned'"><b>bold</b>&amp;`;

/** Playwright's selectors reach into shadow roots too. */
export async function expectNoMarkup(page): Promise<void> {
  expect(await page.locator('b, main img, dialog img').count()).toBe(0);
}

export const eventually = (read) => expect.poll(read, { timeout: 30_000 });
export const button = (within, name) => within.getByRole('button', { name, exact: true });
export const cardOf = (page, text) => page.getByRole('article').filter({ hasText: text });

/** A button that moves just as it is clicked ignores the click, so this tries again, as a person would. */
export async function press(within, name, how = 'click'): Promise<void> {
  const target = button(within, name);
  const page = target.page();
  let isSent = false;
  const onRequest = (request) => {
    isSent ||= /\/(card_press|run_\w+)$/.test(request.url());
  };
  page.on('request', onRequest);
  while (!isSent) {
    await target[how]();
    // Answered only after the click's own request has been reported.
    await page.evaluate(() => fetch('/icon.svg').then(() => {}));
  }
  page.off('request', onRequest);
}
