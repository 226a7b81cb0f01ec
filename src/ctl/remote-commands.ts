import { formatAge } from '../core/duration.ts';
import { printable } from '../core/text.ts';
import { UsageError } from '../protocol/errors.ts';
import type { HostStatus } from '../protocol/hosts.ts';
import { type CtlCommand, output } from './command.ts';

const PANE_OPERANDS = ['<gui-pid>', '<window-id>', '<pane-id>'];

function paneFrom(words: readonly string[]) {
  if (!words.every((word) => /^\d{1,15}$/.test(word))) throw new UsageError('the pid and ids must be numbers');
  const [gui_pid = 0, window_id, pane_id] = words.map(Number);
  return { gui_pid, window_id, pane_id };
}

function hostLines({ destination, state, since, hostname, sessions, failure, retry_at }: HostStatus, now: number) {
  const facts = [
    `${state} for ${formatAge(now - Date.parse(since))}`,
    hostname && `host=${hostname} sessions=${sessions}`,
    failure && `cause=${failure.cause}`,
    retry_at && `next try in ${formatAge(Math.max(0, Date.parse(retry_at) - now))}`,
  ];
  const details = [failure?.message, failure?.fix && `run: ${failure.fix}`];
  return [
    `${destination}: ${facts.filter(Boolean).join(', ')}`,
    ...details.flatMap((line) => (line ? `  ${line}` : [])),
  ];
}

function formatHosts(hosts: readonly HostStatus[]): string {
  const lines = hosts.length === 0 ? ['no remote hosts'] : hosts.flatMap((host) => hostLines(host, Date.now()));
  return lines.map((line) => `${printable(line)}\n`).join('');
}

export const REMOTE_COMMANDS: Record<string, CtlCommand> = {
  hosts: {
    describe: 'Say how the link to each remote host is doing, and how to mend it',
    options: { retry: { type: 'boolean', describe: 'Try the failed ones again now' } },
    quick: async ({ ask, switches }) =>
      output(switches, (await ask({ cmd: 'hosts', retry: switches.has('retry') })).hosts, formatHosts),
  },
  'remote-stream': {
    describe: "Print this host's sessions for another host's daemon, now and on every change",
    local: async (invocation) => (await import('./remote/stream.ts')).remoteStream(invocation),
  },
  'pane-bind': {
    describe: 'For the wezterm module: a pane shows a remote session',
    operands: ['<payload>', ...PANE_OPERANDS],
    async quick({ ask, operands: [binding, ...ids] }) {
      await ask({ cmd: 'pane-bind', ...paneFrom(ids), binding });
      return '';
    },
  },
  'pane-state': {
    describe: "For the wezterm module: a window's active pane, and whether it has the focus",
    operands: [...PANE_OPERANDS, '<focused>'],
    async quick({ ask, operands }) {
      const focused = operands.at(-1);
      if (focused !== 'true' && focused !== 'false') throw new UsageError('<focused> must be true or false');
      await ask({ cmd: 'pane-state', ...paneFrom(operands.slice(0, -1)), window_focused: focused === 'true' });
      return '';
    },
  },
};
