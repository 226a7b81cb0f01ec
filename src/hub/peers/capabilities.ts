/** What each provider can do, as a live session and as a worker. Whatever it cannot is listed too. */
import * as z from 'zod';
import { logReaderFor } from '../../history/usage/logs/registry.ts';
import type { Agent } from '../../seams/agents/agent.ts';
import { type Action, action } from '../action.ts';
import { HubError } from '../errors.ts';
import { isGranted, requireGrant } from '../grants.ts';
import type { WorkerProvider } from '../workers/service.ts';
import type { PostOffice } from './courier.ts';

/** `true`, `false`, or the condition under which it works. */
type Supported = Record<string, boolean | string>;

/** A live session is its user's: the hub never starts, stops or clears one. */
function asSession({ name, abilities = {} }: Agent): Supported {
  const { status = false, read = false, send = false, answer = false } = abilities;
  return {
    agent_sessions: true,
    agent_wait: status,
    agent_state: status,
    agent_read: read,
    agent_send: send,
    agent_ask: false,
    agent_steer: false,
    agent_abort: false,
    agent_new_session: false,
    events: status,
    cost: logReaderFor(name) && status ? 'estimated' : false,
    user_can_answer: answer,
  };
}

function asWorker({ supports }: WorkerProvider): Supported {
  return {
    agent_sessions: true,
    agent_wait: true,
    agent_state: true,
    agent_read: true,
    agent_send: true,
    agent_ask: true,
    agent_steer: supports.steer,
    agent_abort: supports.abort,
    agent_new_session: supports.newSession,
    events: true,
    cost: supports.cost,
    user_can_answer: supports.permissions,
    questions: supports.questions,
    model_choice: supports.model,
  };
}

export function capabilityActions({ hub, workers, directory }: PostOffice, agents: readonly Agent[]): Action[] {
  const agentNamed = (provider: string) => agents.find(({ name }) => name === provider);
  return [
    action({
      name: 'agents_list',
      description:
        'List the providers (kinds of agent): how many of each are live, and which you can start as a worker.',
      input: z.object({}),
      readOnly: true,
      run(_, { caller }) {
        const offered = workers.providers(caller);
        const peers = directory.known();
        const names = new Set(
          [...agents, ...offered].map(({ name }) => name).filter((name) => isGranted(caller, name)),
        );
        const count = (name: string, kind: string) =>
          peers.filter((peer) => peer.provider === name && peer.kind === kind).length;
        const providers = [...names].map((provider) => ({
          provider,
          title: agentNamed(provider)?.title,
          sessions: hub.daemon.snapshot ? count(provider, 'session') : null,
          workers: count(provider, 'worker'),
          can_delegate: offered.some(({ name, installed }) => name === provider && installed),
        }));
        return { providers, daemon_running: !!hub.daemon.snapshot };
      },
    }),
    action({
      name: 'capabilities_get',
      description:
        'What a provider supports as a live session and as a worker: true, false, or the condition. Null: not in that role.',
      input: z.object({ provider: z.string().max(100) }),
      readOnly: true,
      run({ provider }, { caller }) {
        requireGrant(caller, provider);
        const agent = agentNamed(provider);
        const worker = workers.providers(caller).find(({ name }) => name === provider);
        if (!agent && !worker) throw new HubError('NOT_FOUND', `no agent is named ${provider}; agents_list names them`);
        return {
          provider,
          session: agent ? asSession(agent) : null,
          worker: worker ? { protocol: worker.protocol, installed: worker.installed, ...asWorker(worker) } : null,
        };
      },
    }),
  ];
}
