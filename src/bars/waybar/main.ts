#!/usr/bin/env node
import { printableJson } from '../../core/text.ts';
import { type Invocation, type Program, SOCKET_OPTION } from '../../protocol/command-line.ts';
import { UsageError } from '../../protocol/errors.ts';
import { exitWhenOutputCloses, runProgram } from '../../protocol/program.ts';
import { LiveScene } from './live-scene.ts';
import { chipSlots, SLOT_COUNT } from './slots.ts';
import { strip } from './strip.ts';

const PROGRAM: Program = {
  name: 'switchboard-waybar',
  describe: 'A Waybar custom module that shows your coding-agent sessions.',
  options: {
    socket: SOCKET_OPTION,
    slot: { type: 'string', describe: 'Print only this chip, from 0 to 9' },
    'width-px': { type: 'string', describe: 'The room for labels, instead of what the monitor gives' },
  },
};

/** The single module shares its bar with others. */
const STRIP_MONITOR_SHARE = 0.5;

function slotOf({ values: { slot } }: Invocation): number | undefined {
  if (slot === undefined) return undefined;
  if (/^\d+$/.test(slot) && Number(slot) < SLOT_COUNT) return Number(slot);
  throw new UsageError(`--slot needs a number from 0 to ${SLOT_COUNT - 1}, not "${slot}"`);
}

await runProgram(PROGRAM, (invocation) => {
  exitWhenOutputCloses();
  const slot = slotOf(invocation);
  let previous = '';
  const live = new LiveScene(invocation, slot === undefined ? STRIP_MONITOR_SHARE : 1, () => {
    const scene = live.current();
    if (!scene) return;
    const line = `${printableJson(slot === undefined ? strip(scene) : chipSlots(scene, 'by-index')[slot])}\n`;
    if (line !== previous) process.stdout.write(line);
    previous = line;
  });
  return live.follow();
});
