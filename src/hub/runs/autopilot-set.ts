/** The press that turns autopilot on or off. */

import * as z from 'zod';
import { counted } from '../../core/text.ts';
import { wireTime } from '../../protocol/snapshot.ts';
import { type Action, action } from '../action.ts';
import type { Caller } from '../caller.ts';
import { HubError } from '../errors.ts';
import { plansOf } from './autopilot.ts';
import type { AutopilotTable } from './autopilot-table.ts';
import { PRESS } from './controls.ts';
import { baseIn } from './launch.ts';
import type { RunParts } from './parts.ts';

const input = z.object({
  on: z.boolean(),
  workspaceRoot: z.string().max(4096).optional(),
  base: z.string().min(1).max(255).optional().describe('The branch that its runs merge into'),
  hours: z.number().positive().max(168).default(8),
  maxRuns: z.int().min(1).max(100).default(5),
  maxAtOnce: z.int().min(1).max(10).default(2),
  maxLines: z.int().min(1).max(100_000).default(500),
});

type Setting = z.output<typeof input>;

export function autopilotSet({ hub, board, cards }: RunParts, table: AutopilotTable): Action {
  async function freeze(setting: Setting, caller: Caller) {
    const workspaceRoot = board.rootOf(setting.workspaceRoot, caller);
    if (!setting.on && !table.in(workspaceRoot))
      throw new HubError('CONFLICT', `autopilot is already off in ${workspaceRoot}`);
    return { ...setting, workspaceRoot, base: setting.on ? await baseIn(workspaceRoot, setting.base) : undefined };
  }
  return action({
    ...PRESS,
    name: 'autopilot_set',
    description: 'Turn autopilot on or off. It presses go, the gate of its own runs, and sync.',
    input,
    proposal: {
      freeze,
      subject: ({ workspaceRoot = '' }) => table.in(workspaceRoot)?.since ?? 'off',
      words: ({ on, workspaceRoot }) => `turn autopilot ${on ? 'on' : 'off'} in ${workspaceRoot}`,
      details: ({ on, base, hours, maxRuns, maxAtOnce, maxLines }) =>
        on
          ? [
              `For ${counted(hours, 'hour')}, and without asking you, it will:`,
              `  launch up to ${counted(maxRuns, 'run')} that agents propose on ${base}, ${maxAtOnce} at a time`,
              `  approve each of those that changes at most ${counted(maxLines, 'line')}, unread`,
              '  merge each run that is approved',
            ].join('\n')
          : '',
    },
    async run(given, { caller }) {
      const { on, hours, base, ...limits } = await freeze(given, caller);
      const [since, until] = [wireTime(Date.now()), wireTime(Date.now() + hours * 3_600_000)];
      const refused = cards.waiting().flatMap((card) => (card.state === 'held' ? plansOf(card) : []));
      if (base) table.save({ ...limits, base, since, until, launched: 0, refused });
      else table.remove(limits.workspaceRoot);
      hub.stale.emit('cards');
      return { on, workspaceRoot: limits.workspaceRoot, until: on ? until : undefined };
    },
  });
}
