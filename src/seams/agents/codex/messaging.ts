/** Puts a message into the thread that a TUI shows. Neither channel touches its composer. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Delivery } from '../../../protocol/prompts.ts';
import { callPrivately } from './private-server.ts';
import type { ServedThread, ServerClient } from './server-client.ts';
import { textInput } from './server-messages.ts';
import type { Tui } from './tui.ts';

const EVIDENCE_WAIT_MS = 3800;
const LOOK_MS = 20;

const DELIVERED: Delivery = { outcome: 'delivered' };
const AFTER_TURN: Delivery = { outcome: 'queued', detail: 'it is read after the current turn' };
const NOT_TAKEN_YET: Delivery = { outcome: 'queued', detail: 'it is in the queue, and Codex has not taken it yet' };

function queueEntry(threadId: string, text: string): object {
  return { threadId, input: textInput(text), clientUserMessageId: randomUUID() };
}

async function comesTrue(test: () => boolean, signal: AbortSignal): Promise<boolean> {
  while (!test() && !signal.aborted) await sleep(LOOK_MS);
  return test();
}

/** Tells, from now on, whether the row is busy or has changed, as after a turn that is already over. */
function turnWatch({ session }: Tui): () => boolean {
  const before = session.current().decision;
  return () => {
    const { status, since } = session.current().decision;
    return status === 'working' || status === 'permission' || since !== before.since;
  };
}

export async function sendThroughServer(
  tui: Tui,
  client: ServerClient,
  { id: threadId, state }: ServedThread,
  text: string,
): Promise<Delivery> {
  const signal = AbortSignal.timeout(EVIDENCE_WAIT_MS);
  const hasBegun = turnWatch(tui);
  // Starting a turn in a busy thread would cut off its reply. The queue, for its part, rests after an interrupt.
  const isBusy = state !== 'idle' && state !== 'failed';
  const taken = await (isBusy
    ? client.rpc.call('thread/queue/add', queueEntry(threadId, text), EVIDENCE_WAIT_MS)
    : client.rpc.call('turn/start', { threadId, input: textInput(text) }, EVIDENCE_WAIT_MS));
  if (!taken) throw new Error("Codex's server did not confirm the message");
  if (isBusy) return AFTER_TURN;
  if (await comesTrue(hasBegun, signal)) return DELIVERED;
  throw new Error("Codex's server took the message, but no turn was seen to begin");
}

/** An embedded TUI listens to nobody, but it looks into the queue that all of Codex's processes share. */
export async function sendThroughQueue(tui: Tui, threadId: string, text: string, hasRead: () => boolean) {
  const signal = AbortSignal.timeout(EVIDENCE_WAIT_MS);
  const hasBegun = turnWatch(tui);
  const call = { method: 'thread/queue/add', params: queueEntry(threadId, text) };
  const { result, error } = (await callPrivately(tui.process, call, signal)) ?? {};
  if (!result) throw new Error(`Codex did not confirm the message${error ? `: ${error.message}` : ''}`);
  if (tui.session.current().turn?.running && !hasRead()) return AFTER_TURN;
  return (await comesTrue(() => hasRead() && hasBegun(), signal)) ? DELIVERED : NOT_TAKEN_YET;
}
