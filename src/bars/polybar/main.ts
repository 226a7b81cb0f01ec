#!/usr/bin/env node
import { type Invocation, type Program, SOCKET_OPTION } from '../../protocol/command-line.ts';
import { UsageError } from '../../protocol/errors.ts';
import { exitWhenOutputCloses, runProgram } from '../../protocol/program.ts';
import { hostBar, printChanges } from '../host-bar.ts';
import { clickCommandOf, followChips, limitsOf } from '../live-chips.ts';
import { type Look, polybarLine } from './view.ts';

const PROGRAM: Program = {
  name: 'switchboard-polybar',
  describe: 'A Polybar script module that shows your coding-agent sessions, and jumps to the one you click.',
  options: {
    socket: SOCKET_OPTION,
    ctl: { type: 'string', describe: 'The switchboard-ctl that a click runs; by default the one installed with this' },
    'max-sessions': { type: 'string', default: '10', describe: 'How many sessions to show; 0 for all' },
    'max-label': { type: 'string', default: '0', describe: "A label's most columns; 0 for no limit" },
    glyphs: { type: 'boolean', describe: 'Give each status its own sign instead of a dot' },
    'working-color': { type: 'string', default: '#8ABEB7', describe: 'For a session that works' },
    'idle-color': { type: 'string', default: '#F0C674', describe: 'For one that has finished its turn' },
    'permission-color': { type: 'string', default: '#A54242', describe: 'For one that waits on you or has failed' },
    'permission-background': { type: 'string', describe: 'Behind one that waits on you or has failed' },
    'unknown-color': { type: 'string', default: '#707880', describe: 'For any other' },
  },
};

/** Of lines that reach it together, Polybar 3.6 shows only the first until another comes. */
const ECHOES_MS = [100, 2000];

function lookOf({ values, switches }: Invocation): Look {
  const colour = (name: string) => {
    const text = values[name] ?? '';
    if (/^#([\da-f]{3}|[\da-f]{6}|[\da-f]{8})$/i.test(text)) return text;
    throw new UsageError(`--${name} needs #RGB, #RRGGBB or #AARRGGBB, not "${text}"`);
  };
  return {
    colours: {
      working: colour('working-color'),
      idle: colour('idle-color'),
      permission: colour('permission-color'),
      unknown: colour('unknown-color'),
    },
    permissionBackground: values['permission-background'] && colour('permission-background'),
    hasGlyphs: switches.has('glyphs'),
  };
}

await runProgram(PROGRAM, (invocation) => {
  exitWhenOutputCloses();
  const [look, clickCommand] = [lookOf(invocation), clickCommandOf(invocation)];
  const draw = printChanges((row) => polybarLine(row, look, clickCommand), hostBar('polybar') ? ECHOES_MS : []);
  return followChips(invocation, limitsOf(invocation), draw);
});
