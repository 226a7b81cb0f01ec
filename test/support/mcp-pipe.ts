import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { constants, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { quote, type Terminal } from './terminal.ts';
import type { World } from './world.ts';

/** Has the stand-in in this terminal start `switchboard-hub mcp`. Returns its output and its input. */
export function pipeUnder(world: World, terminal: Terminal): [Socket, Socket] {
  const stem = world.path(`mcp/${randomUUID()}`);
  const [input, output] = [`${stem}.in`, `${stem}.out`] as const;
  execFileSync('mkfifo', [input, output]);
  const open = (path: string, readable: boolean) =>
    new Socket({ fd: openSync(path, constants.O_RDWR), readable, writable: !readable });
  const ends: [Socket, Socket] = [open(output, true), open(input, false)];
  terminal.type(`&exec switchboard-hub mcp <${quote(input)} >${quote(output)}\n`);
  return ends;
}
