/** Agents that a terminal has recognised, and discovery would not. */
import type { Agent } from '../../seams/agents/agent.ts';
import { readStat } from '../../seams/process/proc.ts';
import type { Occupant } from '../../seams/terminal/terminal.ts';
import { FollowedProcess } from '../followed-process.ts';
import type { Roster } from '../roster.ts';
import type { Store } from '../store.ts';

const AGENT_NAME = /^[\w.-]{1,40}$/;

export function adoptOccupant({ pid, agent: name }: Occupant, roster: Roster, store: Store): void {
  const stat = readStat(pid);
  const known = [...roster.adapters.keys()].find((agent) => agent.name === name);
  // An agent with an adapter is discovery's to find: the pane's own process may be only its wrapper.
  if (!stat || !AGENT_NAME.test(name) || known?.createAdapter) return;
  if (store.rows().some(({ tty, headless }) => tty === stat.tty && !headless)) return;
  const agent: Agent = known ?? { name, title: name, commands: [], roleOf: () => 'interactive' };
  const followed = roster.examine(stat, agent);
  if (followed instanceof FollowedProcess && followed.agent === agent) {
    followed.tell({ type: 'process_changed', facts: { listed: true } });
  }
}
