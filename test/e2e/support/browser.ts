import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import type { World } from '../../support/world.ts';

const FLAGS = ['--disable-gpu', '--disable-quic', '--disable-sync'];
const PATIENCE_MS = 30_000;

export const DESKTOP: BrowserContextOptions = { viewport: { width: 1440, height: 900 } };
export const PHONE: BrowserContextOptions = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };

/** The Chromium on PATH, with the world's home. */
export class Chromium {
  /** Exceptions, and whatever a content security policy refused. */
  readonly faults: string[] = [];
  readonly #world: World;
  readonly #browser: Browser;

  static async start(world: World): Promise<Chromium> {
    const executablePath = (await world.run('sh', ['-c', 'command -v chromium'])).stdout.trim();
    if (!executablePath) throw new Error('chromium is not on PATH');
    return new Chromium(world, await chromium.launch({ executablePath, args: FLAGS, env: world.env }));
  }

  constructor(world: World, browser: Browser) {
    this.#world = world;
    this.#browser = browser;
  }

  /** A tab in a new profile. */
  async visit(url: string, options = DESKTOP): Promise<Page> {
    const profile = await this.#browser.newContext(options);
    profile.setDefaultTimeout(PATIENCE_MS);
    const page = await profile.newPage();
    page.on('pageerror', (error) => this.faults.push(error.message));
    page.on('console', (message) => {
      if (/Content Security Policy|Trusted/.test(message.text())) this.faults.push(message.text());
    });
    await page.goto(url);
    return page;
  }

  async link(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.#world.run('switchboard-hub', ['open', ...args]);
    if (code !== 0) throw new Error(stderr);
    return stdout.trim();
  }

  /** Signs in as a person does, and goes to one of the views. */
  async open(view = 'Now', options = DESKTOP): Promise<Page> {
    const page = await this.visit(await this.link(), options);
    await show(page, view);
    return page;
  }

  close(): Promise<void> {
    return this.#browser.close();
  }
}

export function show(page: Page, view: string): Promise<void> {
  return page.getByRole('link', { name: view }).click();
}
