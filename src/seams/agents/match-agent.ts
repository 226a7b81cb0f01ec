import type { ProcessImage } from '../process/proc.ts';
import type { Agent } from './agent.ts';
import { type Certainty, matchProgram } from './program-match.ts';

export interface Match {
  readonly agent: Agent;
  readonly certainty: Certainty;
  readonly args: readonly string[];
}

export function matchAgent(image: ProcessImage, agents: readonly Agent[]): Match | undefined {
  for (const agent of agents) {
    const match = matchProgram(image, agent);
    if (match) return { agent, ...match };
  }
  return undefined;
}
