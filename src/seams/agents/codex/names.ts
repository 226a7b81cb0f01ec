/** A conversation's name: Codex's own, or else one made for it. */
import { readSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as v from 'valibot';
import { parseJsonOrNothing, parseOrNothing } from '../../../protocol/json.ts';
import { tailFile } from '../../process/file-tail.ts';
import { attempt, withOpenFile } from '../../process/files.ts';
import type { Stop } from '../../process/native.ts';
import { countFault } from '../diagnostics.ts';
import { choosesProvider } from './command-line.ts';
import { parseRolloutLine } from './rollout.ts';
import { label } from './threads.ts';
import type { Tui } from './tui.ts';

const INDEX_LOOK_BACK_BYTES = 256 * 1024;
const FIRST_PROMPT_WITHIN_BYTES = 256 * 1024;
/** Codex names a thread at its first prompt, so a name that is coming has had the whole turn and then this. */
const NATIVE_NAME_WAIT_MS = 5000;
const MAX_EXCERPT_LENGTH = 1000;
const ATTEMPTS = 2;

const indexSchema = v.object({ id: v.string(), thread_name: label });

function excerpt(text: string): string {
  return [...text.trim().slice(0, 2 * MAX_EXCERPT_LENGTH)].slice(0, MAX_EXCERPT_LENGTH).join('');
}

function firstPrompt(rollout: string): string {
  const start = Buffer.allocUnsafe(FIRST_PROMPT_WITHIN_BYTES);
  const length = attempt(() => withOpenFile(rollout, (fd) => readSync(fd, start))) ?? 0;
  for (const line of start.toString('utf8', 0, length).split('\n')) {
    const event = parseRolloutLine(line);
    if (event?.type === 'prompted') return event.text;
  }
  return '';
}

/** When Codex fails to make a title it uses the first prompt, cut short with an ellipsis. That is content, not a name. */
function echoesPrompt(name: string, prompt: string): boolean {
  const squeeze = (text: string) => text.trim().replace(/\s+/g, ' ');
  return name.endsWith('…') || [prompt, prompt.split('\n', 1).join('')].map(squeeze).includes(squeeze(name));
}

/** From the folder and the id, because words from the prompt would put it in state.json. */
export function fallbackName(cwd: string, id: string): string {
  const parts = basename(cwd)
    .toLowerCase()
    .match(/[a-z\d]+/g) ?? ['codex'];
  return `${parts.slice(0, 4).join('-').slice(0, 34).replace(/-$/, '')}-${id.slice(-4)}`;
}

export class Names {
  readonly #tui: Tui;
  readonly #id: string;
  readonly #model: string | undefined;
  readonly #stopIndex: Stop;
  readonly #stopped = new AbortController();
  #nativeName: string | undefined;
  #timer: NodeJS.Timeout | undefined;

  /** With no model, no name is made. */
  constructor(tui: Tui, id: string, model: string | undefined) {
    this.#tui = tui;
    this.#id = id;
    this.#model = model;
    this.#stopIndex = tailFile(join(tui.home, 'session_index.jsonl'), INDEX_LOOK_BACK_BYTES, (lines) => {
      const entry = parseOrNothing(indexSchema, parseJsonOrNothing(lines.findLast((line) => line.includes(id)) ?? ''));
      if (entry?.id === id) this.takeNative(entry.thread_name);
    });
  }

  takeNative(name: string | undefined): void {
    if (name === this.#nativeName) return;
    this.#nativeName = name;
    const { session } = this.#tui;
    const rollout = session.current().conversation?.transcript;
    const isEcho = name && echoesPrompt(name, rollout ? firstPrompt(this.#tui.reach(rollout)) : '');
    session.tell({ type: 'named', name: isEcho ? undefined : name });
  }

  /** The first usable exchange is the one that the name is made from. */
  exchanged(prompt: string, reply: string): void {
    const model = this.#model;
    if (!model || this.#timer || !this.#isWanted()) return;
    const texts = [excerpt(prompt), excerpt(reply)] as const;
    if (texts.every(Boolean)) this.#timer = setTimeout(() => void this.#make(model, ...texts), NATIVE_NAME_WAIT_MS);
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#stopped.abort();
    this.#stopIndex();
  }

  #isWanted(): boolean {
    const { name, displayName } = this.#tui.session.current();
    return !name && !displayName && !this.#stopped.signal.aborted;
  }

  async #make(model: string, prompt: string, reply: string): Promise<void> {
    const { process, session } = this.#tui;
    // A conversation that was kept to another provider, perhaps a local one, must not reach the default one.
    const attempts = choosesProvider(process.args) ? 0 : ATTEMPTS;
    let value: string | undefined;
    for (let attempt = 0; attempt < attempts && !value && this.#isWanted(); attempt++) {
      const { askForName } = await import('./naming-turn.ts');
      value = await askForName(process, { model, prompt, reply }, this.#stopped.signal);
      if (!value && this.#isWanted()) countFault('codex', 'naming_failed');
    }
    if (!this.#isWanted()) return;
    const origin = value ? 'generated' : 'fallback';
    session.tell({
      type: 'display_named',
      displayName: { value: value ?? fallbackName(process.cwd, this.#id), origin },
    });
  }
}
