/** From a process on the hub's socket to the caller that it is. Whoever cannot be named exactly is just an `agent`. */
import { selectorOf } from '../core/selector.ts';
import type { WireSession } from '../protocol/snapshot.ts';
import type { Agent } from '../seams/agents/agent.ts';
import { readCwd, readStat } from '../seams/process/proc.ts';
import { type Caller, PERSON } from './caller.ts';
import type { HubContext } from './context.ts';
import { grantsAt } from './grants.ts';
import { type Ancestor, type Lineage, lineageOf } from './lineage.ts';
import { nameOf } from './peers/directory.ts';
import type { Workers } from './workers/service.ts';

export interface Peer {
  readonly pid: number;
  /** Whatever speaks MCP is a model's tool, whoever started it. */
  readonly isMcp: boolean;
  /** The `_meta` of an MCP request. Only this tells one Codex session from another. */
  readonly meta?: Readonly<Record<string, unknown>>;
}

export type Identify = (peer: Peer) => Promise<Caller>;

/** What holds for as long as a process lives. Its session is looked up at each call, since a thread can move. */
interface Known {
  readonly lineage: Lineage;
  readonly worker?: string;
  /** The daemon's word, which also covers an agent that only its own files name. */
  readonly isUnderAgent: boolean;
}

const MAX_KNOWN = 512;
const CONVERSATION_ID = /^[\w-]{1,80}$/;

function conversationOf(agent: Agent, { marks }: Lineage, { meta }: Peer): string | undefined {
  const id = (agent.marks?.metaKey && meta?.[agent.marks.metaKey]) ?? marks.get(agent);
  return typeof id === 'string' && CONVERSATION_ID.test(id) ? id : undefined;
}

function sessionOf({ pid, birth }: Ancestor, sessions: readonly WireSession[]): WireSession | undefined {
  return sessions.find((session) => session.pid === pid && session.birth === birth);
}

/** The walk stops at any agent process, so a nested agent never speaks for the session above it. */
function findSession(lineage: Lineage, peer: Peer, sessions: readonly WireSession[]): WireSession | undefined {
  for (const [index, ancestor] of lineage.ancestors.entries()) {
    const session = sessionOf(ancestor, sessions);
    if (session) return session;
    const { agent, isHelper } = ancestor;
    if (!agent) continue;
    // It has run itself again as its own child.
    if (isHelper && !agent.marks?.sharesProcess && lineage.ancestors[index + 1]?.agent === agent) continue;
    const id = conversationOf(agent, lineage, peer);
    const holders = sessions.filter(
      (row) => row.agent === agent.name && row.agent_graph?.nodes.some((node) => node.id === id),
    );
    return holders.length === 1 ? holders[0] : undefined;
  }
  return undefined;
}

/** Named after the nearest thing that lasts, so that its next call finds its inbox and tickets. */
function unlistedAgent(lineage: Lineage, peer: Peer): Caller {
  const nearest = lineage.ancestors.find(({ agent }) => agent);
  const agent = nearest?.agent;
  const isShared = agent?.marks?.sharesProcess;
  const conversation = isShared && conversationOf(agent, lineage, peer);
  const own = (isShared ? undefined : nearest) ?? lineage.ancestors[0];
  const id =
    conversation || (own ? `${own.pid}:${own.birth.slice(0, 8)}:${own.birth.split(':')[1]}` : crypto.randomUUID());
  return {
    kind: 'agent',
    address: `agent:${id}`,
    label: agent?.title ?? 'an agent',
    cwd: readCwd(peer.pid),
    pid: peer.pid,
  };
}

export function identifier({ daemon, tokens }: HubContext, workers: Workers, agents: readonly Agent[]): Identify {
  const cache = new Map<string, Promise<Known>>();
  const isLocal = (session: WireSession) => !session.remote;

  async function examine(pid: number): Promise<Known> {
    const lineage = lineageOf(pid, agents);
    const worker = workers.above(pid)?.address;
    const isSettled = worker || lineage.ancestors.some((ancestor) => sessionOf(ancestor, daemon.lastSessions));
    // This also has the daemon discover a session that is only just born.
    const traced = isSettled ? undefined : await daemon.ask({ cmd: 'trace', pid }).catch(() => undefined);
    return { lineage, worker, isUnderAgent: traced?.under_agent ?? false };
  }

  function recall(pid: number): Promise<Known> {
    const key = `${pid}:${readStat(pid)?.startTicks}`;
    const known = cache.get(key) ?? examine(pid);
    cache.delete(key);
    cache.set(key, known);
    if (cache.size > MAX_KNOWN) cache.delete(cache.keys().next().value ?? key);
    return known;
  }

  return async (peer) => {
    const { lineage, worker: address, isUnderAgent } = await recall(peer.pid);
    if (address) {
      const { name = address, cwd } = workers.list().find((worker) => worker.address === address) ?? {};
      return { kind: 'worker', address, label: name, cwd, grants: grantsAt(address, tokens, workers) };
    }
    const hasAgent = isUnderAgent || lineage.ancestors.some(({ agent }) => agent);
    const find = () => findSession(lineage, peer, daemon.lastSessions.filter(isLocal));
    // The daemon may know of the session, or of its new thread, a moment before its snapshot arrives.
    const session = find() ?? (hasAgent ? await daemon.catchUp().then(find) : undefined);
    if (session)
      return {
        kind: 'session',
        address: selectorOf(session),
        label: nameOf(session),
        cwd: session.cwd,
        pid: session.pid,
      };
    const isPerson = lineage.isWhole && !hasAgent && !lineage.isMarked && !peer.isMcp;
    return isPerson ? { ...PERSON, cwd: readCwd(peer.pid), pid: peer.pid } : unlistedAgent(lineage, peer);
  };
}
