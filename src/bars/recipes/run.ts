import type { Invocation } from '../../protocol/command-line.ts';
import { UsageError } from '../../protocol/errors.ts';
import { packagedText } from '../../protocol/installation.ts';
import type { ChipRow } from '../chips.ts';
import { printChanges } from '../host-bar.ts';
import { clickCommandOf, followChips, limitsOf } from '../live-chips.ts';
import { feedI3blocks } from './i3blocks.ts';
import { ewwLine, tmuxLine } from './views.ts';

interface Recipe {
  /** Under integrations/. */
  readonly config: string;
  readonly styles?: string;
  feed(invocation: Invocation): Promise<void>;
}

/** tmux redraws for one line in each second, and would show a later one only at its next status-interval. */
const TMUX_REDRAW_MS = 1100;

function printLines(invocation: Invocation, render: (row: ChipRow) => string, echoesMs?: number[]): Promise<void> {
  return followChips(invocation, limitsOf(invocation), printChanges(render, echoesMs));
}

const RECIPES: Readonly<Record<string, Recipe>> = {
  i3blocks: { config: 'i3blocks/switchboard.conf', feed: feedI3blocks },
  eww: {
    config: 'eww/switchboard.yuck',
    styles: 'eww/switchboard.scss',
    feed: (invocation) => printLines(invocation, (row) => ewwLine(row, clickCommandOf(invocation))),
  },
  tmux: { config: 'tmux/switchboard.conf', feed: (invocation) => printLines(invocation, tmuxLine, [TMUX_REDRAW_MS]) },
  polybar: {
    config: 'polybar/switchboard.ini',
    feed: () => Promise.reject(new UsageError('Polybar runs switchboard-polybar; this takes only --config')),
  },
};

export async function bar(invocation: Invocation): Promise<void> {
  const {
    operands: [name = ''],
    switches,
  } = invocation;
  const recipe = Object.hasOwn(RECIPES, name) ? RECIPES[name] : undefined;
  if (!recipe) throw new UsageError(`unknown bar "${name}"; use ${Object.keys(RECIPES).join(', ')}`);
  if (!switches.has('config') && !switches.has('styles')) return recipe.feed(invocation);
  const file = switches.has('config') ? recipe.config : recipe.styles;
  if (!file) throw new UsageError(`${name} has no style sheet`);
  process.stdout.write(packagedText(`integrations/${file}`));
}
