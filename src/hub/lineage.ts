/** What /proc says of a caller and the processes above it. */
import type { Agent } from '../seams/agents/agent.ts';
import { matchAgent } from '../seams/agents/match-agent.ts';
import { birthOf, type Environment, isHidden, readEnvironment, readImage, readStat } from '../seams/process/proc.ts';
import type { ProcessStat } from '../seams/process/stat.ts';

export interface Ancestor {
  readonly pid: number;
  readonly birth: string;
  /** The agent whose program it runs, if it is of this hub's scope. */
  readonly agent?: Agent;
  readonly isHelper?: boolean;
}

export interface Lineage {
  /** The caller first. */
  readonly ancestors: readonly Ancestor[];
  /** False if the walk broke off, or met the hub, whose children act for agents. */
  readonly isWhole: boolean;
  /** The value of each agent's mark that the caller's environment has. */
  readonly marks: ReadonlyMap<Agent, string>;
  /** The environment is an agent's, though that agent may have let go of the process. */
  readonly isMarked: boolean;
}

const MAX_ANCESTORS = 64;

/** One that cannot be read is taken to be. */
export function isInScope(environment: Environment | undefined): boolean {
  return !environment || (environment.SWITCHBOARD_SCOPE ?? '') === (process.env.SWITCHBOARD_SCOPE ?? '');
}

function ancestorOf(stat: ProcessStat, agents: readonly Agent[]): Ancestor {
  const plain = { pid: stat.pid, birth: birthOf(stat) };
  const image = stat.isBareFork ? undefined : readImage(stat);
  const match = image && matchAgent(image, agents);
  const environment = match && readEnvironment(stat.pid);
  if (!match || !isInScope(environment)) return plain;
  return { ...plain, agent: match.agent, isHelper: match.agent.roleOf(match.args, environment ?? {}) === 'helper' };
}

export function lineageOf(pid: number, agents: readonly Agent[]): Lineage {
  const ancestors: Ancestor[] = [];
  let stat = readStat(pid);
  let isWhole = false;
  while (stat && !stat.exited && stat.pid !== process.pid && ancestors.length < MAX_ANCESTORS) {
    ancestors.push(ancestorOf(stat, agents));
    const { parent } = stat;
    stat = parent === 0 ? undefined : readStat(parent);
    isWhole = !stat && (parent === 0 || isHidden(parent));
  }
  const environment = readEnvironment(pid);
  const marks = new Map<Agent, string>();
  for (const agent of agents) {
    const conversation = agent.marks && environment?.[agent.marks.variable];
    if (conversation) marks.set(agent, conversation);
  }
  return { ancestors, isWhole, marks, isMarked: marks.size > 0 && isInScope(environment) };
}
