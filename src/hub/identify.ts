/** From a process on the hub's socket to the caller that it is. */
import { selectorOf } from '../core/selector.ts';
import { type Caller, PERSON } from './caller.ts';
import type { DaemonLink } from './daemon-link.ts';

export interface Peer {
  readonly pid: number;
  /** Whatever speaks MCP is a model's tool, whoever started it. */
  readonly isMcp: boolean;
  /** The MCP request's `_meta`, and the name that its client gave. */
  readonly meta?: Readonly<Record<string, unknown>>;
  readonly client?: { readonly name: string; readonly version: string };
}

export type Identify = (peer: Peer) => Promise<Caller>;

export function identifier(daemon: DaemonLink): Identify {
  return async ({ pid, isMcp }) => {
    const { session, under_agent } = await daemon.ask({ cmd: 'trace', pid });
    if (session) return { kind: 'session', address: selectorOf(session), label: session.agent, cwd: session.cwd };
    return under_agent || isMcp ? { kind: 'agent', address: `agent:${pid}`, label: 'an agent' } : PERSON;
  };
}
