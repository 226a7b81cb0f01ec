import type { Option } from '../protocol/command-line.ts';
import type { CtlCommand } from './command.ts';

const DIR: Option = { type: 'string', describe: "The log's folder, if the daemon was given -history-dir" };
const DAY = 'YYYY-MM-DD, today or yesterday';

export const HISTORY_COMMANDS: Record<string, CtlCommand> = {
  history: {
    describe: 'The activity log: enable, disable, path, tail, stat or purge',
    operands: ['<action>'],
    options: {
      dir: DIR,
      detail: { type: 'string', choices: ['minimal', 'full'], describe: 'enable: `full` adds folders and names' },
      day: { type: 'string', describe: `tail: only this day: ${DAY}` },
      n: { type: 'string', describe: 'tail: how many lines (20; 0 for all)' },
      before: { type: 'string', describe: `purge: delete the days before this one: ${DAY}` },
      all: { type: 'boolean', describe: 'purge: delete every day' },
    },
    local: async (invocation) => (await import('./history/run.ts')).runHistory(invocation),
  },
  timeline: {
    describe: 'Show when agents worked, how long they waited for you, and what it cost',
    options: {
      day: { type: 'string', describe: `The day to show (today): ${DAY}` },
      since: { type: 'string', describe: 'The first day of a range' },
      until: { type: 'string', describe: 'The last day of a range' },
      dir: DIR,
      width: { type: 'string', describe: 'The columns of a bar (what fits the terminal, else 48)' },
      html: { type: 'string', describe: 'Write a self-contained page to this file, or with - to the output' },
      'no-color': { type: 'boolean', describe: 'Print no colours' },
      'plan-window': { type: 'boolean', describe: 'Add the tokens and cost of the last five hours' },
      'suspect-cap': {
        type: 'string',
        default: '4h',
        describe: 'Stop counting a session with no end that has been silent this long; 0 never does',
      },
    },
    local: async (invocation) => (await import('./timeline/run.ts')).runTimeline(invocation),
  },
  activity: {
    describe: 'Tell the activity log that you are idle or active, from an idle daemon',
    operands: ['<state>'],
    async quick({ ask, operands: [activity] }) {
      if (activity !== 'idle' && activity !== 'active') {
        throw new Error(`unknown activity "${activity}"; use idle or active`);
      }
      await ask({ cmd: 'activity', activity });
      return '';
    },
  },
};
