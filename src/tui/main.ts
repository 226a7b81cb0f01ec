#!/usr/bin/env node
import { homedir } from 'node:os';
import { type Program, SOCKET_OPTION, socketPathOf } from '../protocol/command-line.ts';
import { exitWhenOutputCloses, runProgram } from '../protocol/program.ts';
import type { Snapshot } from '../protocol/snapshot.ts';
import { feed } from './feed.ts';
import { type Line, paint } from './line.ts';
import { disconnectedView, listView } from './view.ts';

const PROGRAM: Program = {
  name: 'claude-tui',
  describe: 'A live list of your coding-agent sessions.',
  options: {
    socket: SOCKET_OPTION,
    once: { type: 'boolean', describe: 'Print one plain frame and exit' },
    'start-daemon': { type: 'boolean', describe: 'If no daemon runs, run one for as long as the list is open' },
  },
};

const UNBOUNDED = Number.POSITIVE_INFINITY;

function viewOf(state: Snapshot | string, size: { width: number; height: number }): Line[] {
  return typeof state === 'string'
    ? disconnectedView(state)
    : listView(state, { ...size, now: Date.now(), home: homedir() });
}

function plainFrame(state: Snapshot | string): string {
  const width = process.stdout.columns || UNBOUNDED;
  const lines = viewOf(state, { width, height: UNBOUNDED }).map((line) => paint(line, width, false));
  return `${lines.join('\n')}\n`;
}

async function showLive(states: AsyncIterable<Snapshot | string>): Promise<void> {
  const { openScreen } = await import('./screen.ts');
  let current: Snapshot | string | undefined;
  const redraw = () => current && screen.draw(viewOf(current, screen.size()));
  const screen = openScreen(redraw);
  setInterval(redraw, 1000);
  for await (current of states) redraw();
}

await runProgram(PROGRAM, async (invocation) => {
  exitWhenOutputCloses();
  // Dying of a signal would skip the exit handlers that restore the terminal and stop our daemon.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(0));
  const states = feed(socketPathOf(invocation), invocation.switches.has('start-daemon'));
  const once = invocation.switches.has('once');
  if (!once && process.stdout.isTTY && process.stdin.isTTY) return showLive(states);

  let previous: Snapshot | string | undefined;
  for await (const state of states) {
    if (once && typeof state === 'string') throw new Error(state);
    if (once) return void process.stdout.write(plainFrame(state), () => process.exit(0));
    if (state !== previous) process.stdout.write(`${plainFrame(state)}\n`);
    previous = state;
  }
});
