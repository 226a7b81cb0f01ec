import { UsageError } from '../protocol/errors.ts';
import { type CtlCommand, output } from './command.ts';
import { DIAGNOSE_OPTIONS, selectDecisions } from './decision-filter.ts';
import {
  formatDecisions,
  formatDiagnostics,
  formatExplanation,
  formatObservers,
  observersOf,
} from './diagnosis-views.ts';
import { HOOK_COMMANDS } from './hook-commands.ts';

export const AGENT_COMMANDS: Record<string, CtlCommand> = {
  setup: {
    describe: 'Install the hooks and plugins of the agents that you have',
    options: {
      yes: { type: 'boolean', describe: 'Do not ask first' },
      'dry-run': { type: 'boolean', describe: 'Only show the changes' },
      remove: { type: 'boolean', describe: 'Take them out again' },
    },
    local: async (invocation) => (await import('./setup/run.ts')).setup(invocation),
  },
  doctor: {
    describe: 'Say what works, what does not, and how to fix it',
    local: async (invocation) => (await import('./doctor/run.ts')).doctor(invocation),
  },
  explain: {
    describe: 'Say why a session shows its status',
    options: {
      pid: { type: 'string', describe: "The session's pid" },
      host: { type: 'string', describe: "The session's host, which must be this one" },
    },
    async quick({ ask, values, switches }) {
      if (!/^\d{1,9}$/.test(values.pid ?? '')) throw new UsageError('explain needs --pid and a number');
      const { explanation } = await ask({ cmd: 'explain', pid: Number(values.pid), hostname: values.host });
      return output(switches, explanation, formatExplanation);
    },
  },
  diagnose: {
    describe: 'Print recent status changes with their reasons',
    options: DIAGNOSE_OPTIONS,
    async quick(call) {
      const { ask, switches } = call;
      if (!switches.has('observer')) {
        const select = selectDecisions(call, Date.now());
        return output(switches, select((await ask({ cmd: 'decisions' })).decisions), formatDecisions);
      }
      const [{ snapshot }, health] = [await ask({ cmd: 'list' }), await ask({ cmd: 'agent-diagnostics' })];
      return output(switches, observersOf(snapshot, health, Date.now()), formatObservers);
    },
  },
  'agent-diagnostics': {
    describe: 'Count the faults met in reading each agent',
    quick: async ({ ask, switches }) =>
      output(switches, (await ask({ cmd: 'agent-diagnostics' })).diagnostics ?? [], formatDiagnostics),
  },
  ...HOOK_COMMANDS,
};
