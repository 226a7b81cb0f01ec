/** From a process to the agent it runs, and whether that makes it a session of ours. */
import { currentUid } from '../protocol/paths.ts';
import type { Agent, AgentProcess, Helper } from '../seams/agents/agent.ts';
import type { Match } from '../seams/agents/match-agent.ts';
import type { Certainty } from '../seams/agents/program-match.ts';
import {
  isOffLimits,
  readCredentials,
  readCwd,
  readEnvironment,
  startTimeOf,
  terminalAt,
} from '../seams/process/proc.ts';
import type { ProcessStat } from '../seams/process/stat.ts';

export interface Candidate {
  readonly process: AgentProcess;
  readonly certainty: Certainty;
  readonly tty: string;
  readonly headless: boolean;
}

/** An agent's process that can never be our session: another user's, another scope's, or else the given helper. */
export interface Outsider {
  readonly agent: Agent;
  readonly helper?: Helper;
}

/** Nothing if the process cannot be read. */
export function identify(
  stat: ProcessStat,
  match: Match,
  scope: string,
  isClaimed: boolean,
): Candidate | Outsider | undefined {
  const { pid } = stat;
  const { agent, args } = match;
  const credentials = readCredentials(pid);
  if (credentials && credentials.uid !== currentUid()) return { agent };
  const own = readEnvironment(pid);
  // Its scope cannot be read, so a scoped daemon takes it only on the word of files in its own home.
  const isAssumed = !own && (scope === '' || isClaimed) && isOffLimits(pid);
  const environment = isAssumed ? process.env : own;
  if (!credentials || !environment) return undefined;
  if ((environment.SWITCHBOARD_SCOPE ?? '') !== scope) return { agent };
  const role = agent.roleOf(args, environment);
  if (role === 'helper') return { agent, helper: { pid, args, environment } };

  const output = isAssumed ? stat.tty : terminalAt(pid, 1);
  // A sandbox may take away the controlling terminal and leave the descriptors.
  const tty = stat.tty || output;
  // Without a terminal or a headless flag, a matching name could be a desktop app or an overwritten command line.
  const looksLikeSession = role === 'headless' || output !== '' || (tty !== '' && match.certainty === 'certain');
  return {
    process: {
      pid,
      innerPid: credentials.innerPid,
      startTicks: stat.startTicks,
      startedAt: startTimeOf(stat),
      cwd: readCwd(pid) ?? '',
      args,
      environment,
    },
    certainty: role !== 'standby' && looksLikeSession ? match.certainty : 'unproven',
    tty,
    headless: role !== 'interactive' || output === '',
  };
}
