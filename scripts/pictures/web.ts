/**
 * Remakes docs/pictures/web-*.png: the real hub and page, over stand-in agents. Needs Chromium.
 * Given a folder, it puts every view there instead, on a desktop and a phone, light and dark.
 */
import { join } from 'node:path';
import { Chromium, DESKTOP, PHONE, show } from '../../test/e2e/support/browser.ts';
import { planOf } from '../../test/e2e/support/page-board.ts';
import { ROOT, setup } from '../../test/support/tools.ts';
import { sleep } from '../../test/support/wait.ts';
import { World } from '../../test/support/world.ts';
import { FEATURED_PLAN, stageScene } from './web-scene.ts';

/** Until the buttons have settled. */
const SETTLE_MS = 1200;
const SHORT = { viewport: { width: 1500, height: 760 } };
const MANUAL = { 'now-desktop-light': 'web-now', 'board-desktop-dark': 'web-board' };

const [folder] = process.argv.slice(2);
await setup();
const world = new World();
const browser = await Chromium.start(world);
try {
  await stageScene(world);
  for (const [device, options] of Object.entries(folder ? { desktop: DESKTOP, phone: PHONE } : { desktop: SHORT })) {
    const page = await browser.open('Now', { ...options, deviceScaleFactor: folder ? 1 : 1.5 });
    for (const view of ['now', 'timeline', 'board', 'plan']) {
      await (view === 'plan' ? planOf(page, FEATURED_PLAN).click() : show(page, view));
      await page.mouse.move(0, 0);
      await sleep(SETTLE_MS);
      for (const colorScheme of ['light', 'dark'] as const) {
        const name = `${view}-${device}-${colorScheme}`;
        const inManual = MANUAL[name as keyof typeof MANUAL];
        const path = folder ? join(folder, name) : inManual && join(ROOT, 'docs/pictures', inManual);
        await page.emulateMedia({ colorScheme });
        if (path) await page.screenshot({ path: `${path}.png`, animations: 'disabled' });
      }
    }
  }
} finally {
  await browser.close();
  await world.dispose();
}
