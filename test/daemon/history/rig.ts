import { listDays } from '../../../src/history/log/days.ts';
import { readEvents } from '../../../src/history/log/reader.ts';
import { until } from '../../support/wait.ts';
import type { World } from '../../support/world.ts';

export const FOLDER = '.local/state/switchboard/history';
export const SETTINGS = '.config/switchboard/history.json';

export function logged(world: World, type?: string, folder = FOLDER): Record<string, unknown>[] {
  const lines: Record<string, unknown>[] = [];
  for (const { path } of listDays(`${world.home}/${folder}`)) readEvents(path, ({ keys }) => lines.push(keys));
  return lines.filter((line) => !type || line.type === type);
}

/** Waits for a line with these keys. */
export function awaitLine(world: World, keys: Record<string, unknown>, folder = FOLDER) {
  const all = () => logged(world, undefined, folder);
  return until(
    () => all().find((line) => Object.entries(keys).every(([key, value]) => line[key] === value)),
    () => `${JSON.stringify(keys)} in ${JSON.stringify(all())}`,
  );
}
