import type { Command, Invocation, Program } from '../../protocol/command-line.ts';
import { BOARD_COMMANDS } from '../board/commands.ts';
import { CARD_COMMANDS } from '../cards/commands.ts';
import { PEER_COMMANDS } from '../peers/commands.ts';
import { RUN_COMMANDS } from '../runs/commands.ts';
import { WORKER_COMMANDS } from '../workers/commands.ts';
import { MCP_COMMANDS } from './mcp-commands.ts';

/** Each loads its code on first use. */
export interface HubCommand extends Command {
  run(invocation: Invocation): Promise<void>;
}

export const HUB: Program<HubCommand> = {
  name: 'switchboard-hub',
  describe: 'Lets your coding agents see, message and hand work to each other.',
  options: { json: { type: 'boolean', describe: 'Print JSON' } },
  commands: {
    open: {
      describe: 'Open the web page, through a link that works once',
      options: {
        'no-browser': { type: 'boolean', describe: 'Only print the link' },
        port: { type: 'string', describe: "The page's port on 127.0.0.1 (the last one, or any free one)" },
        url: { type: 'string', describe: 'Make the link for this address, which a tunnel or proxy forwards' },
        revoke: { type: 'boolean', describe: 'Sign every browser out' },
      },
      run: async (invocation) => (await import('../page/open.ts')).open(invocation),
    },
    serve: {
      describe: 'Run the hub in the foreground',
      options: {
        port: { type: 'string', describe: 'Also serve HTTP on this port; 0 takes any free one' },
        address: { type: 'string', describe: 'Listen on this IP address instead of 127.0.0.1' },
        'on-demand': {
          type: 'boolean',
          describe: 'When not busy, give way to an upgrade, new settings or a hub started by hand',
        },
      },
      run: async (invocation) => (await import('./serve.ts')).serve(invocation),
    },
    stop: { describe: 'End the hub and its workers', run: async () => (await import('./stop.ts')).stop() },
    completion: {
      describe: 'Print the completion script for your shell',
      run: async () => (await import('../../protocol/help.ts')).printCompletionScript(HUB),
    },
    ...MCP_COMMANDS,
    ...PEER_COMMANDS,
    ...WORKER_COMMANDS,
    ...CARD_COMMANDS,
    ...RUN_COMMANDS,
    ...BOARD_COMMANDS,
  },
};
