/** Claude Code's own socket for messages between sessions. It sends no reply, so the transcript is the evidence. */
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { createConnection } from 'node:net';
import { messageOf } from '../../../protocol/errors.ts';
import { currentUid } from '../../../protocol/paths.ts';
import type { Delivery } from '../../../protocol/prompts.ts';
import { tailFile } from '../../process/file-tail.ts';
import { parseEntry } from './transcript-entry.ts';

const EVIDENCE_WAIT_MS = 3500;
/** An idle session takes a message off its queue at once. One that is still there after this is waiting its turn. */
const DEQUEUE_WAIT_MS = 300;

const HELD: Delivery = {
  outcome: 'held',
  detail: 'Claude Code wants it accepted in the terminal; its "crossSessionInbound" setting decides that',
};

/** Claude Code escapes its own tags with a backslash. */
function plain(text: string): string {
  return text.replaceAll('\\', '').trim();
}

/** On lines of its own: the wording that Claude Code puts around every message holds many a short one, like "no". */
function quotes(said: string | undefined, text: string): boolean {
  const lines = (all = '') => `\n${all.split('\n').map(plain).join('\n').trim()}\n`;
  return lines(said).includes(lines(text));
}

function awaitEvidence(transcript: string, text: string, signal: AbortSignal): Promise<Delivery> {
  return new Promise((resolve, reject) => {
    let timer = setTimeout(() => {
      reject(
        new Error('the message was written to its socket, but its transcript does not show it, as happens to a repeat'),
      );
    }, EVIDENCE_WAIT_MS);
    const stop = tailFile(transcript, 0, (lines) => {
      for (const entry of lines.map(parseEntry)) {
        const isOurs = entry?.content !== undefined && plain(entry.content) === plain(text);
        const said = entry?.type === 'user' && !entry.isSidechain ? entry.message?.content : undefined;
        if (entry?.type === 'system' && entry.content?.startsWith('Held peer message')) resolve(HELD);
        if ((isOurs && entry?.operation === 'remove') || said?.some((block) => quotes(block.text, text))) {
          resolve({ outcome: 'delivered' });
        }
        if (!isOurs || entry?.operation !== 'enqueue') continue;
        clearTimeout(timer);
        timer = setTimeout(resolve, DEQUEUE_WAIT_MS, {
          outcome: 'queued',
          detail: 'it is read after the current step',
        });
      }
    });
    signal.addEventListener('abort', () => {
      clearTimeout(timer);
      stop();
    });
  });
}

/** Nothing was sent, so it is safe to try again. */
class Unreachable extends Error {}

async function write(socketPath: string, text: string, signal: AbortSignal): Promise<void> {
  try {
    if (statSync(socketPath).uid !== currentUid()) throw new Error('it belongs to another user');
    const socket = createConnection({ path: socketPath, signal }).on('error', () => {});
    await once(socket, 'connect');
    socket.resume().end(`${JSON.stringify({ type: 'user', message: { role: 'user', content: text } })}\n`);
  } catch (cause) {
    throw new Unreachable(`cannot reach the session's message socket: ${messageOf(cause)}`, { cause });
  }
}

export async function sendMessage(socketPath: string, transcript: string, text: string): Promise<Delivery> {
  const done = new AbortController();
  try {
    const [delivery] = await Promise.all([
      awaitEvidence(transcript, text, done.signal),
      write(socketPath, text, done.signal),
    ]);
    return delivery;
  } catch (error) {
    if (error instanceof Unreachable) return { outcome: 'unsupported', detail: error.message };
    throw error;
  } finally {
    done.abort();
  }
}
