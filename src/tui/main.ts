#!/usr/bin/env node
import { homedir } from 'node:os';
import { askAt } from '../protocol/client.ts';
import { type Program, SOCKET_OPTION, socketPathOf } from '../protocol/command-line.ts';
import { exitWhenOutputCloses, runProgram } from '../protocol/program.ts';
import type { Snapshot } from '../protocol/snapshot.ts';
import { feed } from './feed.ts';
import { paint } from './line.ts';
import { disconnectedView, plainView } from './view.ts';

const PROGRAM: Program = {
  name: 'claude-tui',
  describe: 'A live list of your coding-agent sessions.',
  options: {
    socket: SOCKET_OPTION,
    once: { type: 'boolean', describe: 'Print one plain frame and exit' },
    'start-daemon': { type: 'boolean', describe: 'If no daemon runs, run one for as long as the list is open' },
  },
};

function plainFrame(state: Snapshot | string): string {
  const width = process.stdout.columns || Number.POSITIVE_INFINITY;
  const viewport = { width, height: Number.POSITIVE_INFINITY, now: Date.now(), home: homedir() };
  const lines = typeof state === 'string' ? disconnectedView(state, width) : plainView(state, viewport);
  return `${lines.map((line) => paint(line, width)).join('\n')}\n`;
}

await runProgram(PROGRAM, async (invocation) => {
  exitWhenOutputCloses();
  // Dying of a signal would skip the exit handlers that restore the terminal and stop our daemon.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT']) process.on(signal, () => process.exit(0));
  const socketPath = socketPathOf(invocation);
  const states = feed(socketPath, invocation.switches.has('start-daemon'));
  const once = invocation.switches.has('once');
  const isScreen = process.stdout.isTTY && process.stdin.isTTY && process.env.TERM !== 'dumb';
  if (!once && isScreen) return (await import('./live.ts')).showLive(states, askAt(socketPath));

  let previous: Snapshot | string | undefined;
  for await (const state of states) {
    if (once && typeof state === 'string') throw new Error(state);
    if (once) return void process.stdout.write(plainFrame(state), () => process.exit(0));
    if (state !== previous) process.stdout.write(`${plainFrame(state)}\n`);
    previous = state;
  }
});
