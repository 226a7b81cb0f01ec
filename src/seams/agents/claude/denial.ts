import { tailFile } from '../../process/file-tail.ts';
import { parseEntry } from './transcript-entry.ts';

const EVIDENCE_WAIT_MS = 3500;

/** Resolves once the transcript gains a call's failure with this message. Start it before the hook is answered. */
export function awaitDenial(transcript: string, message: string): Promise<void> {
  const quoted = JSON.stringify(message.trim()).slice(1, -1);
  const isDenial = (line: string) =>
    line.includes(quoted) && parseEntry(line)?.message?.content?.some((block) => block.is_error);
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      stop();
      reject(new Error('Claude Code shows no sign of the denial: the terminal may have allowed it first'));
    }, EVIDENCE_WAIT_MS);
    const stop = tailFile(transcript, 0, (lines) => {
      if (!lines.some(isDenial)) return;
      clearTimeout(timer);
      stop();
      resolve();
    });
  });
}
