import type { Command, Invocation, Program } from '../../protocol/command-line.ts';

/** Each loads its code on first use. */
export interface HubCommand extends Command {
  run(invocation: Invocation): Promise<void>;
}

export const HUB: Program<HubCommand> = {
  name: 'switchboard-hub',
  describe: 'Lets your coding agents see, message and hand work to each other.',
  options: { json: { type: 'boolean', describe: 'Print JSON' } },
  commands: {
    serve: {
      describe: 'Run the hub in the foreground',
      run: async () => (await import('./serve.ts')).serve(),
    },
  },
};
