import { startHub, type TestHub } from '../../support/hub.ts';
import { until } from '../../support/wait.ts';
import { configureWorkers, heardByWorkers, STAND_IN_PROVIDER, type Step, scripted } from '../../support/workers.ts';
import type { World } from '../../support/world.ts';

export function hubWith(world: World, workers: object = {}, args: string[] = []): Promise<TestHub> {
  configureWorkers(world, workers);
  return startHub(world, args);
}

/** The input of an ask that starts a stand-in in the project. */
export function task(world: World, ...steps: Step[]) {
  return { to: STAND_IN_PROVIDER, cwd: world.folder('project'), prompt: scripted(...steps) };
}

export function heard(world: World, count: number) {
  return until(() => heardByWorkers(world).length >= count);
}

export async function prompts(world: World) {
  return JSON.parse((await world.ctl('prompts', '--json')).stdout);
}

export function nextPrompt(world: World) {
  return until(async () => (await prompts(world))[0]);
}
