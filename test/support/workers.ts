/** A worker provider for tests: an ACP agent that follows a script. */
import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../src/seams/process/files.ts';
import { ROOT } from './tools.ts';
import type { World } from './world.ts';

export const STAND_IN_PROVIDER = 'stand-in';

/** The `workers` section of a config.json that has it. */
export const STAND_IN_WORKERS = {
  providers: { [STAND_IN_PROVIDER]: { command: [process.execPath, join(ROOT, 'test/support/stand-in-acp.mjs')] } },
};

export interface Step {
  say?: string;
  /** Says how many prompts it has had before this one. */
  recall?: true;
  /** Runs a shell command in its folder, and says the output. */
  sh?: string;
  /** Leaves a shell command running in a session of its own. */
  detach?: string;
  /** Asks permission for this command and says the answer. Unless it is allowed, the turn ends. */
  ask?: string;
  /** Asks just as it is aborted. */
  lateAsk?: string;
  /** Until it is aborted. */
  hang?: true;
  /** Hangs, and ignores an abort. */
  deaf?: true;
  /** Waits for this file in the world's home. */
  until?: string;
  /** Reports that it has spent this many more dollars. */
  cost?: number;
  /** Fails the turn with this message. */
  fail?: string;
  exit?: number;
}

export const LIMIT: Step = { fail: 'You have hit your usage limit. Try again in 2 hours.' };

/** Writes config.json. Call it before the hub starts. */
export function configureWorkers(world: World, workers: object = {}, otherSections: object = {}): void {
  const config = { workers: { ...STAND_IN_WORKERS, ...workers }, ...otherSections };
  world.write('.config/switchboard/config.json', JSON.stringify(config));
}

/** Text that makes the stand-in take these steps, wherever in a prompt it stands. Otherwise it says "All done." */
export function scripted(...steps: Step[]): string {
  return `<<${JSON.stringify(steps)}>>`;
}

/** For a prompt that the test does not write: the steps for any that holds `part`. The last match counts. */
export function onPrompt(world: World, part: string, ...steps: Step[]): void {
  const scripts = attempt(() => JSON.parse(readFileSync(world.path('worker-scripts.json'), 'utf8'))) ?? [];
  // Whole or not at all, since a stand-in may be reading it.
  const draft = world.write('worker-scripts.draft', JSON.stringify([...scripts, [part, steps]]));
  renameSync(draft, world.path('worker-scripts.json'));
}

/** Every prompt that any stand-in has had. */
export function heardByWorkers(world: World): { cwd: string; text: string }[] {
  const lines = attempt(() => readFileSync(world.path('worker-heard.jsonl'), 'utf8').split('\n')) ?? [];
  return lines.slice(0, -1).map((line) => JSON.parse(line));
}
