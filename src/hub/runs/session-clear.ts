/** The press that gives an agent an empty conversation. Only a worker's protocol has a way to. */
import * as z from 'zod';
import { type Action, action } from '../action.ts';
import { PERSON } from '../caller.ts';
import { HubError } from '../errors.ts';
import type { Worker } from '../workers/service.ts';
import { PRESS } from './controls.ts';
import type { RunParts } from './parts.ts';
import { nameOf } from './run-table.ts';

export function sessionClear({ peers, workers, runs }: RunParts): Action {
  function clearable(wanted: string): Worker {
    const { address, name, status } = peers.resolve(wanted);
    const worker = workers.list().find((candidate) => candidate.address === address);
    const provider = workers.providers(PERSON).find((candidate) => candidate.name === worker?.provider);
    if (!worker || !provider?.supports.newSession) {
      throw new HubError('UNSUPPORTED', `${name} can be cleared only in its own terminal`);
    }
    if (status === 'working' || status === 'permission') throw new HubError('CONFLICT', `${name} is in mid-turn`);
    const run = runs.table.open().find((candidate) => candidate.worker === address);
    if (run) throw new HubError('CONFLICT', `${name} holds the brief of ${nameOf(run)}; retry that run instead`);
    return worker;
  }
  return action({
    ...PRESS,
    name: 'session_clear',
    description: "Clear an idle agent's conversation, where it allows that.",
    input: z.object({ agent: z.string().max(300).describe('Address or name') }),
    proposal: {
      choice: { id: 'clear', label: 'Clear' },
      freeze: ({ agent }, caller) => ({ agent: peers.resolve(agent, caller).address }),
      subject({ agent }) {
        const { address, tokens } = clearable(agent);
        return JSON.stringify([tokens, workers.replies(address, 20)]);
      },
      words: ({ agent }) => `clear the conversation of ${clearable(agent).name} (${agent})`,
    },
    async run({ agent }) {
      const { address } = clearable(agent);
      await workers.newSession(address);
      return { cleared: address };
    },
  });
}
