/** One command line lists a whole server. It holds ids and devices only, so no name of the user's is ever parsed. */
import type { Seat } from '../terminal.ts';

export interface TmuxPane {
  readonly id: string;
  /** A window can be linked into several. */
  readonly sessions: string[];
}

export interface TmuxClient extends Seat {
  readonly session: string;
  readonly paneId: string;
  readonly paneTty: string;
  readonly panePid: number;
  readonly activityAt: number;
  /** Stopped or locked: its tty shows something else. */
  readonly isSuspended: boolean;
}

export interface Listing {
  /** By tty. */
  readonly panes: ReadonlyMap<string, TmuxPane>;
  readonly clients: readonly TmuxClient[];
}

const PANE_FORMAT = 'pane #{pane_tty} #{pane_id} #{session_id} #{pane_dead}';
const CLIENT_FORMAT =
  'client #{client_tty} #{client_pid} #{session_id} #{pane_id} #{pane_tty} #{pane_pid} #{client_activity} #{client_control_mode} #{client_flags}';
const PANE_LINE = /^pane (\/dev\/\S+) (%\d+) (\$\d+) 0$/gm;
const CLIENT_LINE = /^client (\/dev\/[\w/]+) (\d+) (\$\d+) (%\d+) (\S*) (-?\d*) (\d+) 0 (\S*)$/gm;

export const LIST = ['list-panes', '-a', '-F', PANE_FORMAT, ';', 'list-clients', '-F', CLIENT_FORMAT];

/** Leaves out dead panes, whose tty another may have by now, and control clients, which draw nothing. */
export function parseListing(output: string): Listing {
  const panes = new Map<string, TmuxPane>();
  for (const [, tty = '', id = '', session = ''] of output.matchAll(PANE_LINE)) {
    const pane = panes.get(tty) ?? { id, sessions: [] };
    panes.set(tty, pane);
    pane.sessions.push(session);
  }
  const clients = [...output.matchAll(CLIENT_LINE)].map(
    ([, tty = '', pid, session = '', paneId = '', paneTty = '', panePid, activity, flags = '']) => {
      return {
        tty,
        pid: Number(pid),
        session,
        paneId,
        paneTty,
        panePid: Number(panePid),
        activityAt: Number(activity) * 1000,
        isSuspended: flags.split(',').includes('suspended'),
      };
    },
  );
  return { panes, clients };
}
