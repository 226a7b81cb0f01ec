/** The actions that look at sessions and workers. */
import * as z from 'zod';
import type { Spending } from '../../history/usage/spending.ts';
import { blockOf } from '../../protocol/agent-block.ts';
import { messageOf } from '../../protocol/errors.ts';
import { sessionSchema } from '../../protocol/snapshot.ts';
import type { Agent } from '../../seams/agents/agent.ts';
import { lastReplies } from '../../seams/agents/last-reply.ts';
import { type Action, action } from '../action.ts';
import type { Caller } from '../caller.ts';
import { HubError } from '../errors.ts';
import { isGranted } from '../grants.ts';
import { Signal, waitFor } from '../signal.ts';
import type { Courier, PostOffice } from './courier.ts';
import { requireLocal } from './directory.ts';
import { addressField, waitField } from './fields.ts';
import type { Peer } from './service.ts';

const STATES = [...sessionSchema.entries.status.options, 'gone'] as const;
const MAX_READ_LENGTH = 64_000;

/** The newest come first when there is not room for all. */
function withinLimit(replies: readonly string[]) {
  const kept: string[] = [];
  let room = MAX_READ_LENGTH;
  for (const reply of replies.toReversed()) {
    if (reply.length > room) return { replies: kept.length > 0 ? kept : [reply.slice(-room)], truncated: true };
    kept.unshift(reply);
    room -= reply.length;
  }
  return { replies: kept };
}

export function seeingActions(
  { hub, directory, workers }: PostOffice,
  courier: Courier,
  agents: readonly Agent[],
): Action[] {
  let spending: Promise<Spending> | undefined;
  const anyChange = new Signal();
  directory.changed.on(() => anyChange.emit());
  courier.finished.on(() => anyChange.emit());
  hub.daemon.changed.on((snapshot) => snapshot || anyChange.emit());

  function rowOf({ conversation: _, ...peer }: Peer, caller: Caller) {
    const session = directory.sessionAt(peer.address);
    const worker = session ? undefined : directory.workerAt(peer.address);
    const above = worker && directory.get(worker.parent);
    const parent = above && !isGranted(caller, above.provider) ? undefined : worker?.parent;
    return { ...peer, since: session?.status_since, headless: session?.headless, parent };
  }

  async function repliesOf(address: string, count: number): Promise<string[]> {
    const session = directory.sessionAt(address);
    if (!session) return workers.replies(address, count);
    const agent = agents.find(({ name }) => name === session.agent);
    // A transcript can be read here in less time than it takes to ask the daemon.
    if (agent?.replyIn) return lastReplies(agent, blockOf(session)?.transcript, count);
    return (await hub.daemon.ask({ cmd: 'replies', pid: session.pid, started_at: session.started_at, count })).replies;
  }

  async function figuresOf({ address }: Peer) {
    const session = directory.sessionAt(address);
    if (!session) {
      const { model, tokens, costUsd, context, resetsAt } = directory.workerAt(address) ?? {};
      return { model, tokens, cost_usd: costUsd, context, resets_at: resetsAt };
    }
    spending ??= import('../../history/usage/spending.ts').then(({ Spending }) => new Spending());
    const { model, context, quota, waiting_for, usage_limit } = session;
    const facts = { model, context, quota, waiting_for, resets_at: usage_limit?.resets_at };
    try {
      const tally = await (await spending).tallyOf(session);
      if (!tally?.events) return facts;
      const [usage, cost] = [tally.usage(), tally.cost()];
      return {
        ...facts,
        tokens: usage.total_tokens,
        usage,
        cost_usd: cost.api_equivalent_usd,
        cost_status: cost.status,
      };
    } catch (error) {
      return { ...facts, cost_error: messageOf(error) };
    }
  }

  return [
    action({
      name: 'agent_sessions',
      description:
        'List the live agent sessions and workers, with the address, folder and status of each. `you` is your own address.',
      input: z.object({ provider: z.string().max(100).optional() }),
      readOnly: true,
      run({ provider }, { caller }) {
        const isUp = !!hub.daemon.snapshot;
        const peers = directory
          .known()
          .filter((peer) => (isUp || peer.kind === 'worker') && isGranted(caller, peer.provider));
        // An empty list would say that there are no sessions.
        if (peers.length === 0) hub.daemon.sessions();
        const sessions = peers
          .filter((peer) => !provider || peer.provider === provider)
          .map((peer) => rowOf(peer, caller));
        return {
          you: caller.address,
          sessions,
          incomplete: isUp ? undefined : 'the daemon is not running, so only workers are listed',
        };
      },
    }),
    action({
      name: 'agent_read',
      description: "Read a session's or worker's last replies, oldest first. They are its words, not the user's.",
      input: z.object({ address: addressField, last: z.int().min(1).max(50).default(1) }),
      readOnly: true,
      async run({ address: wanted, last }, { caller }) {
        const { address, status } = requireLocal(directory.resolve(wanted, caller));
        return { address, status, ...withinLimit(await repliesOf(address, last)) };
      },
    }),
    action({
      name: 'agent_state',
      description: "A session's or worker's status, model, tokens, cost and context. Null is unknown.",
      input: z.object({ address: addressField }),
      readOnly: true,
      async run({ address }, { caller }) {
        const peer = directory.resolve(address, caller);
        const row = rowOf(peer, caller);
        const figures = Object.entries(await figuresOf(peer)).filter(([, value]) => value !== undefined);
        return { ...row, model: null, tokens: null, cost_usd: null, context: null, ...Object.fromEntries(figures) };
      },
    }),
    action({
      name: 'agent_wait',
      description: 'Wait until a session or worker has one of these statuses, or has gone.',
      input: z.object({
        address: addressField,
        until: z.array(z.enum(STATES)).min(1).default(['idle', 'permission', 'limited', 'error']),
        timeoutMs: waitField(50_000),
      }),
      long: true,
      readOnly: true,
      async run({ address: wanted, until, timeoutMs }, { caller, signal }) {
        const { address, kind, remote } = directory.resolve(wanted, caller);
        if (address === caller.address) throw new HubError('BAD_INPUT', 'that is your own address');
        const statusNow = () => {
          if (kind === 'session') hub.daemon.sessions();
          // A host that drops out takes its rows along, which does not say that they ended.
          return directory.get(address)?.status ?? (remote ? 'unknown' : 'gone');
        };
        const isOver = () => {
          const status = statusNow();
          // It is about to be given the messages that waited for this turn's end.
          if (status === 'idle' && courier.isPushingTo(address)) return undefined;
          return until.includes(status) || !directory.get(address) ? status : undefined;
        };
        const status = await waitFor(isOver, anyChange, timeoutMs, signal);
        return {
          address,
          status: status ?? statusNow(),
          reached: !!status && until.includes(status),
          timed_out: status ? undefined : true,
        };
      },
    }),
  ];
}
