import { text as readText } from 'node:stream/consumers';
import { countOf, durationOf, type Invocation } from '../../protocol/command-line.ts';
import { callHub } from '../cli/connect.ts';
import { columns, print } from '../cli/print.ts';
import { quoted } from './framing.ts';
import type { Inbox } from './messaging.ts';
import type { Receipt } from './post.ts';
import type { Peer } from './service.ts';

export async function sessions(invocation: Invocation): Promise<void> {
  const result = await callHub<{ sessions: Peer[]; incomplete?: string }>('agent_sessions');
  const rows = result.sessions.map(({ address, provider, status, name, cwd }) =>
    columns(address, provider, status, name, cwd),
  );
  print(invocation, result, rows.length > 0 ? rows : ['no sessions']);
  if (result.incomplete) console.error(result.incomplete);
}

export async function send(invocation: Invocation): Promise<void> {
  const { operands, switches, values } = invocation;
  const [to, given] = operands;
  const text = given === '-' ? await readText(process.stdin) : given;
  const input = { to, text, now: switches.has('now'), requestId: values['request-id'] };
  const result = await callHub<{ sent: Receipt[] }>('agent_send', input);
  print(
    invocation,
    result,
    result.sent.map(({ state, to, detail }) => columns(state, to, detail)),
  );
  if (result.sent.some(({ state }) => state === 'refused' || state === 'unconfirmed')) process.exitCode = 1;
}

export async function inbox(invocation: Invocation): Promise<void> {
  const { wait, show } = invocation.values;
  const timeoutMs = wait === undefined ? 0 : Math.ceil(durationOf(invocation, 'wait'));
  const result = await callHub<Inbox>('agent_inbox', { timeoutMs, show, limit: countOf(invocation, 'limit') });
  const { messages, more, aside } = result;
  print(invocation, result, [
    ...messages.map(
      ({ id, sent_at, from, from_name, state, text }) =>
        `${columns(`#${id}`, sent_at, from_name, from, state)}\n${quoted(text)}`,
    ),
    ...(messages.length === 0 ? ['no messages'] : []),
    ...(more ? [`${more} more: run it again`] : []),
    ...(aside ? [`${aside} set aside: see --show aside`] : []),
  ]);
}
