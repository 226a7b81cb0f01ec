import { type Config, readConfig } from '../../protocol/config.ts';
import { log } from '../../protocol/log.ts';
import type { Agent } from './agent.ts';
import { tableAgents } from './agent-table.ts';
import { claude } from './claude/index.ts';
import { codex } from './codex/index.ts';
import { gemini } from './gemini/index.ts';
import { opencode } from './opencode/index.ts';
import { pi } from './pi/index.ts';

/** The agents that have a module of their own. */
export const AGENTS: readonly Agent[] = [claude, codex, opencode, pi, gemini];

export function agentsWith({ agents }: Config): readonly Agent[] {
  return [...AGENTS, ...tableAgents(agents)];
}

/** Every agent to look for. `complain` gets each fault in config.json. */
export async function loadAgents(complain = log): Promise<readonly Agent[]> {
  const { path, config, problems } = await readConfig();
  for (const problem of problems) complain(`${path}: ${problem}`);
  return agentsWith(config);
}
