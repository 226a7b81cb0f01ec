import type { CtlCommand } from './command.ts';

export const USAGE_COMMANDS: Record<string, CtlCommand> = {
  usage: {
    describe: "Sum tokens and cost from the agents' own logs",
    options: {
      by: {
        type: 'string',
        describe: 'What each row is',
        choices: ['day', 'project', 'model', 'session', 'agent'],
        default: 'day',
      },
      since: { type: 'string', describe: 'The first local day, as YYYY-MM-DD, today or yesterday' },
      until: { type: 'string', describe: 'The last local day' },
      agent: { type: 'string', describe: 'Only this agent' },
    },
    local: async (invocation) => (await import('./usage.ts')).usage(invocation),
  },
  pricing: {
    describe: 'Say where prices come from (status), or download current ones (refresh)',
    operands: ['[action]'],
    options: {
      provider: {
        type: 'string',
        describe: 'Whose',
        choices: ['all', 'anthropic', 'openai', 'google'],
        default: 'all',
      },
      'cache-dir': { type: 'string', describe: 'Where downloaded prices are kept' },
      url: { type: 'string', describe: "A mirror of models.dev's api.json" },
    },
    local: async (invocation) => (await import('./pricing.ts')).pricing(invocation),
  },
};
