import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../src/seams/process/files.ts';
import { ROOT } from './tools.ts';
import { until } from './wait.ts';
import type { World } from './world.ts';

export function stdioProvider(world: World, era = 'modern') {
  const command = [process.execPath, join(ROOT, 'test/support/stand-in-provider.mjs'), era];
  return { command, env: { TEST_WORLD: world.home } };
}

export function configureProviders(world: World, providers: object = { shop: stdioProvider(world) }): void {
  world.write('.config/switchboard/config.json', JSON.stringify({ providers }));
}

/** A mutation that runs until it is released. */
export function heldCall(world: World, name = 'held') {
  const file = world.path(name);
  const log = () => attempt(() => readFileSync(file, 'utf8'));
  return {
    input: { provider: 'shop', tool: 'hold', arguments: { file } },
    log,
    begun: () => until(log),
    release: () => world.write(`${name}.release`, ''),
  };
}
