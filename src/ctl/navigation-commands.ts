import type { Direction } from '../core/ring.ts';
import { select } from '../core/selector.ts';
import { Projects } from '../protocol/projects.ts';
import type { QuickCommand } from './command.ts';
import { formatPicks } from './views.ts';

/** `up` and `down` are for a bar's scroll wheel. */
const DIRECTIONS = new Map<string, Direction>([
  ['next', 'next'],
  ['up', 'next'],
  ['prev', 'prev'],
  ['down', 'prev'],
]);

export const NAVIGATION_COMMANDS: Record<string, QuickCommand> = {
  focus: {
    describe: 'Jump to a session: active, N, pid:N, idx:N, HOST:N, or the first field of a line from `pick`',
    operands: ['[selector]'],
    async quick({ ask, operands: [selector = 'active'] }) {
      const { snapshot } = await ask({ cmd: 'list-all' });
      const { hostname, pid, started_at } = select(snapshot.sessions, selector);
      await ask({ cmd: 'focus-session', hostname, pid, started_at });
      return '';
    },
  },
  cycle: {
    describe: 'Jump to the next or previous session: next, prev, up or down',
    operands: ['[direction]'],
    async quick({ ask, operands: [word = 'next'] }) {
      const direction = DIRECTIONS.get(word);
      if (!direction) throw new Error(`unknown direction "${word}"; use ${[...DIRECTIONS.keys()].join(', ')}`);
      await ask({ cmd: 'cycle', direction });
      return '';
    },
  },
  attention: {
    describe: 'Jump to the session that needs you most',
    async quick({ ask }) {
      await ask({ cmd: 'attention' });
      return '';
    },
  },
  pick: {
    describe: 'Print a line for each session that can be jumped to, for fzf or rofi',
    async quick({ ask }) {
      const { snapshot } = await ask({ cmd: 'list-all' });
      const projects = new Projects();
      return formatPicks(snapshot, (session) => projects.describe(session).label);
    },
  },
};
