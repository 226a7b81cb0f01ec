import type { HubCommand } from '../cli/commands.ts';

const load = () => import('./cli.ts');
const provider = { type: 'string', describe: 'The agent to use' } as const;

export const RUN_COMMANDS: Record<string, HubCommand> = {
  launch: {
    describe: 'Set an agent to work on each plan, in a new worktree',
    operands: ['<plan>', '[plans..]'],
    options: {
      provider,
      model: { type: 'string', describe: 'The model to ask for' },
      template: { type: 'string', describe: 'A saved launch template' },
      base: { type: 'string', describe: 'The branch to start from and merge into' },
    },
    run: async (invocation) => (await load()).launch(invocation),
  },
  runs: {
    describe: 'List the runs, and where autopilot is on',
    run: async (invocation) => (await load()).listRuns(invocation),
  },
  run: {
    describe: 'Act on a run: approve, send-back, reject, sync, stop, continue or retry',
    operands: ['<verb>', '<id>'],
    options: { provider, note: { type: 'string', describe: 'With send-back or continue: what to tell the agent' } },
    run: async (invocation) => (await load()).actOnRun(invocation),
  },
  cleanup: {
    describe: 'Draft a card that removes worktrees, and lists what that would lose',
    operands: ['[branches..]'],
    run: async (invocation) => (await load()).cleanup(invocation),
  },
  autopilot: {
    describe: 'Turn autopilot on or off in this workspace',
    operands: ['<on|off>'],
    options: {
      hours: { type: 'string', describe: 'Turn off after this many hours (8)' },
      'max-runs': { type: 'string', describe: 'Launch at most this many runs (5)' },
      'max-at-once': { type: 'string', describe: 'Keep at most this many at work (2)' },
      'max-lines': { type: 'string', describe: 'Approve at most this many changed lines in a run (500)' },
    },
    run: async (invocation) => (await load()).autopilot(invocation),
  },
};
