/** The web page in headless Chromium, which must be on PATH. Times are taken inside the page, to the next frame. */
import type { Page } from 'playwright-core';
import { Chromium, show } from '../test/e2e/support/browser.ts';
import { workspaceWith } from '../test/e2e/support/page-board.ts';
import { startHub } from '../test/support/running-hub.ts';
import { sleep } from '../test/support/wait.ts';
import type { Figure } from './report.ts';
import { type Stage, sample, timed } from './stage.ts';

const PLANS = 5000;
const MOVES = 20;
const SCROLLED_FRAMES = 300;
const IDLE_SECONDS = 10;

async function loadMs(page: Page): Promise<number> {
  await page.reload({ waitUntil: 'commit' });
  return page.evaluate(async () => {
    do await new Promise(requestAnimationFrame);
    while (!document.querySelector('[data-plan]'));
    return performance.now();
  });
}

function moveMs(page: Page, key: string): Promise<number> {
  return page.evaluate(async (key) => {
    const column = () => document.activeElement?.closest('.lane');
    const [before, start] = [column(), performance.now()];
    document.activeElement?.dispatchEvent(new KeyboardEvent('keydown', { key, shiftKey: true, bubbles: true }));
    do await new Promise(requestAnimationFrame);
    while (column() === before);
    return performance.now() - start;
  }, key);
}

function scrollFramesMs(page: Page): Promise<number[]> {
  return page.evaluate(async (count) => {
    const times: number[] = [];
    while (times.length <= count) {
      document.querySelector('.scroller')?.scrollBy(0, 120);
      times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, index) => time - (times[index] ?? 0));
  }, SCROLLED_FRAMES);
}

/** Returns what measures the CPU time of the page's main thread, which a busy machine does not inflate. */
async function cpuMeter(page: Page) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const seconds = async () =>
    (await devtools.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration')?.value ?? 0;
  return async <Result>(work: () => Promise<Result>): Promise<[ms: number, result: Result]> => {
    const before = await seconds();
    const result = await work();
    return [1000 * ((await seconds()) - before), result];
  };
}

export async function* page({ world }: Stage): AsyncGenerator<Figure> {
  const hub = await startHub(world);
  const plans = Array.from({ length: PLANS }, (_, index) => [
    `plan-${index}`,
    `# Make part ${index} of the shop a little faster\n\nComplexity: ${1 + (index % 10)}\nTags: speed, part-${index % 40}\n`,
  ]);
  const { path: workspaceRoot } = await workspaceWith(world, 'page-board', Object.fromEntries(plans));
  const browser = await Chromium.start(world);
  try {
    const tab = await browser.open('Board');
    const name = `Page: load a board of ${PLANS.toLocaleString('en')} plans`;
    yield { name, unit: 'ms', samples: await sample(10, () => loadMs(tab), 300) };

    await tab.locator('[data-plan]').first().focus();
    const shown: number[] = [];
    const move = (index: number) =>
      timed(async () => {
        const confirmed = tab.waitForResponse(/kanban_board/);
        shown.push(await moveMs(tab, index % 2 ? 'ArrowLeft' : 'ArrowRight'));
        await (await confirmed).finished();
      });
    const cpuOf = await cpuMeter(tab);
    const [moving, confirmed] = await cpuOf(() => sample(MOVES, move, 300));
    yield { name: 'Page: a move, until it is drawn', unit: 'ms', samples: shown };
    yield { name: 'Page: a move, until the board is read back', unit: 'ms', samples: confirmed };
    yield { name: 'Page: CPU for a move and its reads', unit: 'ms', samples: [moving / MOVES] };
    const [scrolling, frames] = await cpuOf(() => scrollFramesMs(tab));
    yield { name: 'Page: a frame while that column scrolls', unit: 'ms', samples: frames };
    yield { name: 'Page: CPU for that frame', unit: 'ms', samples: [scrolling / SCROLLED_FRAMES] };
    await show(tab, 'Now');
    await sleep(2000);
    const [idle] = await cpuOf(() => sleep(IDLE_SECONDS * 1000));
    yield { name: 'Page: idle CPU, with ages ticking', unit: 'ms/min', samples: [(60 * idle) / IDLE_SECONDS] };
  } finally {
    await browser.close();
    await hub.call('workspace_remove', { workspaceRoot });
    await hub.call('page_revoke');
    await hub.stop();
  }
}
