import type { Locator, Page } from 'playwright-core';
import { Checkout } from '../../support/repository.ts';
import type { World } from '../../support/world.ts';

/** A repository with one commit and a board. The plans are file names, without `.md`, and their text. */
export async function workspaceWith(world: World, folder: string, plans: Record<string, string>): Promise<Checkout> {
  const checkout = Checkout.create(world, folder);
  for (const [name, text] of Object.entries(plans)) checkout.write(`.switchboard/plans/${name}.md`, text);
  const { code, stderr } = await world.run('switchboard-hub', ['init'], { cwd: checkout.path });
  if (code !== 0) throw new Error(stderr);
  return checkout;
}

export function laneOf(page: Page, label: string): Locator {
  return page.getByRole('region', { name: label, exact: true });
}

export function planOf(within: Page | Locator, title: string): Locator {
  return within.locator('[data-plan]', { hasText: title });
}

export async function centreOf(element: Locator): Promise<{ x: number; y: number }> {
  const { x = 0, y = 0, width = 0, height = 0 } = (await element.boundingBox()) ?? {};
  return { x: x + width / 2, y: y + height / 2 };
}
