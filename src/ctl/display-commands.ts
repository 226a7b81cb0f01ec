import type { Profile } from '../bars/display/broker.ts';
import type { Invocation, Option } from '../protocol/command-line.ts';
import { UsageError } from '../protocol/errors.ts';
import type { LocalCommand } from './command.ts';

type Actions = Readonly<Record<string, (invocation: Invocation) => Promise<unknown>>>;

const WIDTH: Option = { type: 'string', describe: 'The room for the chips, instead of what the monitor gives' };

function serve(profile: Profile): LocalCommand['local'] {
  return async (invocation) => {
    (await import('../protocol/engine.ts')).tuneEngine();
    await (await import('../bars/display/broker.ts')).serve(invocation, profile);
  };
}

async function printMode({ operands: [, word] }: Invocation): Promise<void> {
  const { readMode, setMode } = await import('../bars/display/mode.ts');
  console.log(word === undefined ? readMode() : setMode(word));
}

const DISPLAY: Actions = {
  status: printMode,
  mode: printMode,
  watch: async () => (await import('../bars/display/watch.ts')).watchFrames(),
  serve: serve('split'),
  pick: async (invocation) => (await import('../bars/display/picker.ts')).pickSession(invocation),
};

const reconcile = async () => (await import('../bars/display/reconcile.ts')).reconcile();

const BOTTOM_BAR: Actions = {
  reconcile,
  watch: serve('split'),
  stop: async () => (await import('../bars/display/split-bar.ts')).stopRecordedBar(),
  publish: serve('combined'),
  'reconcile-attached': reconcile,
  merge: async (invocation) => (await import('../bars/display/merge.ts')).mergeConfigs(invocation),
};

/** The first action is the default. */
function dispatch(actions: Actions): LocalCommand['local'] {
  const names = Object.keys(actions);
  return async (invocation) => {
    const [name = names[0] ?? '', extra] = invocation.operands;
    if (!names.includes(name)) throw new UsageError(`unknown action "${name}"; use ${names.join(', ')}`);
    if (extra !== undefined && name !== 'mode') throw new UsageError(`unexpected argument "${extra}"`);
    await actions[name]?.(invocation);
  };
}

export const DISPLAY_COMMANDS: Record<string, LocalCommand> = {
  display: {
    describe: "Waybar's chips and circles: status, mode chips|circles|toggle, watch, serve or pick",
    operands: ['[action]', '[mode]'],
    options: { 'width-px': WIDTH },
    local: dispatch(DISPLAY),
  },
  bottombar: {
    describe: 'The auto-hiding bar of chips: reconcile, watch, stop, publish, reconcile-attached or merge',
    operands: ['[action]'],
    options: {
      'width-px': WIDTH,
      top: { type: 'string', describe: "For merge: the top bar's config" },
      bottom: { type: 'string', describe: "For merge: the bottom bar's config" },
      output: { type: 'string', describe: 'For merge: the file to write, or - to print it' },
    },
    local: dispatch(BOTTOM_BAR),
  },
};
