import type { WorkerSettings } from '../../../protocol/worker-settings.ts';
import type { Environment } from '../../../seams/process/proc.ts';
import { acp } from './acp.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import type { Driver } from './driver.ts';
import { opencode } from './opencode.ts';
import { pi } from './pi.ts';

export interface Provider {
  readonly name: string;
  readonly driver: Driver;
  readonly command: readonly string[];
  readonly model?: string;
  readonly env?: Environment;
}

const BUILT_IN: readonly Provider[] = [
  { name: 'claude', driver: claude, command: ['claude'] },
  { name: 'codex', driver: codex, command: ['codex'] },
  { name: 'opencode', driver: opencode, command: ['opencode'] },
  { name: 'pi', driver: pi, command: ['pi'] },
  { name: 'gemini', driver: acp, command: ['gemini', '--acp'] },
];

/** An entry under a built-in name adjusts that provider. Any other is an ACP agent, whose name is its default command. */
export function providersIn({ providers: entries }: WorkerSettings): Map<string, Provider> {
  const providers = new Map(BUILT_IN.map((provider) => [provider.name, provider]));
  for (const [name, entry] of Object.entries(entries)) {
    const { driver, command } = providers.get(name) ?? { driver: acp, command: [name] };
    if (entry)
      providers.set(name, { name, driver, command: entry.command ?? command, model: entry.model, env: entry.env });
    else providers.delete(name);
  }
  return providers;
}
