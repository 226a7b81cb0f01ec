/** The agent processes being followed. Discovery alone makes sessions: everything else only asks it to look. */
import { newSession, type Session } from '../core/session.ts';
import type { ObserverHealth } from '../protocol/diagnosis.ts';
import type { Agent, AgentAdapter, Flags, Hook } from '../seams/agents/agent.ts';
import { countFault } from '../seams/agents/diagnostics.ts';
import { type Match, matchAgent } from '../seams/agents/match-agent.ts';
import { isUnderKeeper } from '../seams/process/keeper.ts';
import { birthOf, isHidden, type ProcessImage, readImage, readStat } from '../seams/process/proc.ts';
import type { ProcessStat } from '../seams/process/stat.ts';
import { FollowedProcess } from './followed-process.ts';
import { identify, type Outsider } from './identify.ts';
import type { Store } from './store.ts';

export interface RosterOptions {
  readonly agents: readonly Agent[];
  readonly flags: Flags;
  readonly scope: string;
  readonly store: Store;
  /** Gives a newly found session whatever an earlier daemon knew of it. */
  restore(session: Session): Session;
  adopted(process: FollowedProcess): void;
}

/** Nothing for a process that is no agent's. */
type Finding = FollowedProcess | Outsider | undefined;

const MAX_ANCESTORS = 64;
/** Most walks start at the relay, which is no agent. */
const RELAY_COMM = 'switchboard-ctl';

export class Roster {
  readonly adapters: ReadonlyMap<Agent, AgentAdapter | undefined>;
  readonly #options: RosterOptions;
  /** In the order they are next rechecked. */
  readonly #followed = new Map<number, FollowedProcess>();

  constructor(options: RosterOptions) {
    this.#options = options;
    this.adapters = new Map(options.agents.map((agent) => [agent, agent.createAdapter?.(options.flags)]));
  }

  health(): Record<string, ObserverHealth> {
    return Object.fromEntries(
      [...this.adapters].flatMap(([{ name }, adapter]) => (adapter?.health ? [[name, adapter.health()]] : [])),
    );
  }

  get(pid: number): FollowedProcess | undefined {
    return this.#followed.get(pid);
  }

  /** Whether an agent of ours is at or above the process. One that cannot be traced is taken to have one. */
  isUnderAgent(pid: number): boolean {
    if (isUnderKeeper(pid, this.#options.scope)) return true;
    const finding = this.#nearestAgent(pid, (found) => found instanceof FollowedProcess || found.helper !== undefined);
    return finding !== undefined;
  }

  /** The session that the process is or descends from, unless another agent process stands between them. */
  sessionAbove(pid: number): Session | undefined {
    const finding = isUnderKeeper(pid, this.#options.scope) ? undefined : this.#nearestAgent(pid);
    return finding instanceof FollowedProcess ? finding.current() : undefined;
  }

  isFollowed(pid: number): boolean {
    return this.#followed.has(pid);
  }

  /** Follows the process if it is an agent. `claimant` is an agent whose own files name it. */
  examine(stat: ProcessStat, claimant?: Agent): Finding {
    let followed = this.#followed.get(stat.pid);
    if (followed && followed.startTicks !== stat.startTicks) {
      followed.end();
      followed = undefined;
    }
    // A shim can exec the real agent under the same name, and with another environment.
    if (followed?.hasSpoken && followed.comm === stat.comm) return followed;

    const image = stat.isBareFork && !claimant ? undefined : readImage(stat);
    if (!image) return followed;
    const match = matchAgent(image, this.#options.agents);
    if (followed) {
      const isSameProgram = image.exe === followed.exe || (followed.hasSpoken && match?.agent === followed.agent);
      followed.comm = stat.comm;
      if (isSameProgram) return followed;
      followed.end();
    }
    const claimed: Match | undefined = claimant && { agent: claimant, certainty: 'unproven', args: [] };
    const chosen = match ?? claimed;
    return chosen && this.#adopt(stat, image, chosen, claimant !== undefined);
  }

  /** Rechecks the processes that have gone longest without it. */
  recheck(count: number): void {
    for (const followed of [...this.#followed.values()].slice(0, count)) {
      this.#followed.delete(followed.pid);
      this.#followed.set(followed.pid, followed);
      followed.recheck();
    }
  }

  /** Finds the agent that sent a hook, discovering it first if need be. The sender must live only until this returns. */
  route(agentName: string, sender: number, hook: Hook): () => void {
    const [agent, adapter] = [...this.adapters].find(([{ name }]) => name === agentName) ?? [];
    if (!adapter) throw new Error(`unknown agent: ${agentName.slice(0, 200)}`);
    const finding = this.#nearestAgent(sender);
    const target = finding === 'untraceable' ? this.#holderOf(adapter.conversationOf?.(hook.payload)) : finding;
    return () => {
      if (!target || target.agent !== agent) countFault(agentName, 'hook_without_session');
      else if (target instanceof FollowedProcess) target.hook(hook);
      else if (target.helper) adapter.helperHook?.(hook, target.helper);
    };
  }

  /** The walk stops at any agent process, so a nested agent's hooks never reach the session above it. */
  #nearestAgent(start: number, counts = (_found: NonNullable<Finding>) => true): Finding | 'untraceable' {
    for (let pid = start, depth = 0; depth < MAX_ANCESTORS; depth++) {
      const stat = readStat(pid);
      // The line has left this user's processes, as it does at pid 1 or sshd.
      if (!stat && depth > 0 && isHidden(pid)) return undefined;
      if (!stat || stat.exited) return 'untraceable';
      const finding = stat.comm === RELAY_COMM ? undefined : this.examine(stat);
      if (finding && counts(finding)) return finding;
      if (stat.parent === 0) return undefined;
      pid = stat.parent;
    }
    return 'untraceable';
  }

  #holderOf(conversationId: string | undefined): Finding {
    const holders = [...this.#followed.values()].filter(
      (process) => process.current().conversation?.id === conversationId,
    );
    return conversationId && holders.length === 1 ? holders[0] : undefined;
  }

  #adopt(stat: ProcessStat, image: ProcessImage, match: Match, isClaimed: boolean): Finding {
    const { scope, store, restore, adopted } = this.#options;
    const { agent } = match;
    const adapter = this.adapters.get(agent);
    const candidate = identify(stat, match, scope, isClaimed);
    if (!candidate || !('process' in candidate)) return candidate;
    // A worker, and any agent that it runs, shows only as the hub reports it.
    if (isUnderKeeper(stat.parent, scope)) return { agent };

    const { process, tty, headless, certainty } = candidate;
    const { pid, startedAt, cwd } = process;
    const above = this.#nearestAgent(stat.parent);
    const isLauncher = above instanceof FollowedProcess && above.agent === agent && !above.hasSpoken;
    if (isLauncher && certainty !== 'unproven' && above.current().headless === headless) above.hideAsLauncher();

    const facts = { pid, birth: birthOf(stat), startedAt, agent: agent.name, cwd, tty, headless };
    const session = restore(newSession({ ...facts, suspended: stat.stopped, listed: certainty === 'certain' }));
    const renamed = (current: ProcessStat) => void this.examine(current);
    const ended = () => void this.#followed.delete(pid);
    const followed = new FollowedProcess({ agent, candidate, session, store, renamed, ended }, image);
    this.#followed.set(pid, followed);
    followed.start(adapter);
    adopted(followed);
    return followed;
  }
}
