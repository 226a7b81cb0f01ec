import type { ObserverHealth } from '../../../protocol/diagnosis.ts';
import { readImage, readStat } from '../../process/proc.ts';
import type { AgentAdapter, AgentProcess, Discovery, Helper, Hook, SessionHandle, SessionObserver } from '../agent.ts';
import { isRelaunched } from './command-line.ts';
import { parsePayload } from './hooks.ts';
import { GeminiObserver } from './observer.ts';

export class GeminiAdapter implements AgentAdapter {
  readonly #observers = new Map<number, GeminiObserver>();
  #discovery: Discovery | undefined;

  observe(process: AgentProcess, session: SessionHandle): SessionObserver {
    return new GeminiObserver(process, session, this.#observers);
  }

  watchForSessions(discovery: Discovery): void {
    this.#discovery = discovery;
  }

  conversationOf(payload: unknown): string | undefined {
    return parsePayload(payload).session_id;
  }

  /** Hooks come from the relaunched child, and the row is its parent's. */
  helperHook(hook: Hook, { pid, environment }: Helper): void {
    const child = isRelaunched(environment) ? readStat(pid) : undefined;
    const parent = child && readStat(child.parent);
    // An orphan has been handed to some other process.
    if (!parent || readImage(parent)?.exe !== readImage(child)?.exe) return;
    if (!this.#observers.has(parent.pid)) this.#discovery?.claim(parent);
    this.#observers.get(parent.pid)?.hook(hook);
  }

  health(): ObserverHealth {
    const observers = [...this.#observers.values()];
    return { processes: observers.length, reporting: observers.filter(({ hasHooks }) => hasHooks).length };
  }
}
