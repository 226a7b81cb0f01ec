import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { StandInClaude } from './stand-in-claude.ts';
import { quote } from './terminal.ts';
import { until } from './wait.ts';
import type { World } from './world.ts';

/** A stand-in agent for any terminal to start. It takes its name for its title, so a window tells whom it shows. */
export function titledAgent(world: World, name: string, { title = name, program = 'claude' } = {}) {
  const cwd = world.folder(`projects/${name}`);
  const pidFile = world.path(`pids/${name}`);
  const lines = [
    '#!/bin/sh',
    // Alacritty resets HOME.
    `export HOME=${quote(world.home)}`,
    `cd ${quote(cwd)}`,
    `printf '\\033]2;%s\\007' ${quote(title)}`,
    `echo $$ > ${quote(pidFile)}`,
    `exec ${quote(join(world.bin, program))}`,
  ];
  return {
    script: world.write(`agents/${name}`, `${lines.join('\n')}\n`, 0o755),
    async started() {
      const pid = await until(
        () => (existsSync(pidFile) ? Number(readFileSync(pidFile, 'utf8')) : 0),
        undefined,
        60_000,
      );
      const claude = new StandInClaude(world, undefined as never, pid, cwd, join(world.home, '.claude'));
      return Object.assign(claude, { name });
    },
  };
}

export type TitledAgent = Awaited<ReturnType<ReturnType<typeof titledAgent>['started']>>;
