import type { Agent } from './agent.ts';
import { claude } from './claude/index.ts';

export const AGENTS: readonly Agent[] = [claude];
