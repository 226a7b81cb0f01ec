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
      mcp: { type: 'boolean', describe: "Give the agents the hub's tools instead" },
      service: { type: 'boolean', describe: 'Install the systemd user units instead, and start the daemon' },
    },
    async local(invocation) {
      const { switches } = invocation;
      if (switches.has('service')) await (await import('./setup/service.ts')).setupService(invocation);
      if (switches.has('mcp') || !switches.has('service')) await (await import('./setup/run.ts')).setup(invocation);
    },
  },
  name: {
    describe: "Show or set a project's names: resolve, abbrev, full, set DIR ABBREV or set-full",
    operands: ['<action>', '[arguments..]'],
    options: {
      cwd: { type: 'string', describe: 'A folder in the project; by default the current one' },
      name: { type: 'string', describe: "The session's name to resolve, or the full name to set" },
    },
    local: async (invocation) => (await import('./name.ts')).name(invocation),
  },
  bar: {
    describe: 'Feed another bar: i3blocks, eww or tmux',
    operands: ['<bar>'],
    options: {
      config: { type: 'boolean', describe: "Print the lines for that bar's config instead; also for polybar" },
      styles: { type: 'boolean', describe: "Print eww's style sheet instead" },
      'max-sessions': { type: 'string', default: '8', describe: 'How many sessions to show; 0 for all' },
      'max-label': { type: 'string', default: '24', describe: "A label's most columns; 0 for no limit" },
    },
    local: async (invocation) => (await import('../bars/recipes/run.ts')).bar(invocation),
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
