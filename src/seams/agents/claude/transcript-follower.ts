import { MAIN } from '../../../core/session.ts';
import { tailFile } from '../../process/file-tail.ts';
import type { Stop } from '../../process/native.ts';
import type { SessionHandle } from '../agent.ts';
import { childTranscriptPath } from './folders.ts';
import { evidenceFromLine } from './transcript.ts';

const LOOK_BACK_BYTES = 16 * 1024;
/** An answer given while the daemon was down may be followed by a lot of work. */
const LOOK_BACK_WITH_PROMPT_BYTES = 1024 * 1024;

/** Follows the transcripts that can settle what hooks leave open: no hook fires for Esc or a decline in older versions. */
export class TranscriptFollower {
  readonly #session: SessionHandle;
  readonly #tails = new Map<string, Stop>();

  constructor(session: SessionHandle) {
    this.#session = session;
  }

  update(): void {
    const { conversation, report, turn, prompts } = this.#session.current();
    const writers = new Set(prompts.map((prompt) => prompt.writer));
    const lookBack = writers.size > 0 ? LOOK_BACK_WITH_PROMPT_BYTES : LOOK_BACK_BYTES;
    if (turn && !report) writers.add(MAIN);

    const wanted = new Map<string, string>();
    const transcript = conversation?.transcript;
    if (transcript) {
      for (const writer of writers)
        wanted.set(writer === MAIN ? transcript : childTranscriptPath(transcript, writer), writer);
    }
    for (const path of this.#tails.keys()) if (!wanted.has(path)) this.#drop(path);
    for (const [path, writer] of wanted) {
      if (this.#tails.has(path)) continue;
      const read = (lines: string[]) => this.#session.tell(...lines.flatMap((line) => evidenceFromLine(line, writer)));
      this.#tails.set(path, tailFile(path, lookBack, read));
    }
  }

  stop(): void {
    for (const path of this.#tails.keys()) this.#drop(path);
  }

  #drop(path: string): void {
    this.#tails.get(path)?.();
    this.#tails.delete(path);
  }
}
