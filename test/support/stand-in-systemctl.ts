import { readFileSync } from 'node:fs';
import type { World } from './world.ts';

/** Puts a `systemctl` first on the world's PATH, which notes its calls and shows the states that a test gives it. */
export function standInSystemctl(world: World) {
  const log = world.write('systemctl/calls', '');
  const script = `#!/bin/sh
cd "$HOME/systemctl"
[ "$1" = --user ] || exit 9
shift
if [ -e refusal ]; then cat refusal >&2; exit 1; fi
if [ "$1" != show ]; then echo "$*" >> calls; elif [ -e "$3" ]; then cat "$3"; fi
`;
  world.write('.local/bin/systemctl', script, 0o755);
  return {
    /** Those since the last look, apart from `show`. */
    calls(): string[] {
      const calls = readFileSync(log, 'utf8').split('\n').filter(Boolean);
      world.write('systemctl/calls', '');
      return calls;
    },
    show(unit: string, properties: Record<string, string>): void {
      const lines = Object.entries(properties).map(([name, value]) => `${name}=${value}\n`);
      world.write(`systemctl/${unit}`, lines.join(''));
    },
    refuse: (message: string) => world.write('systemctl/refusal', `${message}\n`),
  };
}
