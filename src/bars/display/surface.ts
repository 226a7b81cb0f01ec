/** A row of Waybar modules, fed through one file and one signal each. */
import { printableJson } from '../../core/text.ts';
import { listFolder } from '../../seams/process/files.ts';
import type { ModuleOutput } from '../waybar/scene.ts';
import { type Clicks, SLOT_COUNT } from '../waybar/slots.ts';
import { runtimeFile, runtimeFolder, writeLine } from './files.ts';
import { catchesSignal, isAlive, isSameProcess, type ProcessId, readProcessNote, sendSignals } from './process-id.ts';

export interface Wiring {
  /** Slot N is `PREFIX-N.json`. */
  readonly prefix: string;
  /** Slot 0's `signal` in the Waybar config. */
  readonly firstSignal: number;
  /** The files in which slot 0's command names its Waybar. */
  readonly readyFiles: RegExp;
}

export const CHIPS: Wiring = { prefix: 'slot', firstSignal: 1, readyFiles: /^bottom-waybar\.ready$/ };
/** People often run one top bar per monitor. */
export const CIRCLES: Wiring = { prefix: 'circle', firstSignal: 16, readyFiles: /^circles-waybar\.\d+\.ready$/ };

const SIGRTMIN = 34;
/** Slot 0 reports while its bar is still being built, and Waybar drops the signals that arrive before that is done. */
const BUILD_MS = 1000;
const EVERY_SLOT = Array.from({ length: SLOT_COUNT }, (_, slot) => slot);

export class Surface {
  readonly #wiring: Wiring;
  #lines: string[] = [];
  #bars: ProcessId[] = [];
  #clicks: Clicks = 'by-index';

  constructor(wiring: Wiring) {
    this.#wiring = wiring;
  }

  /** The Waybar that most recently reported ready. */
  get bar(): ProcessId | undefined {
    return this.#bars.at(-1);
  }

  get clicks(): Clicks {
    return this.#clicks;
  }

  /** Writes the slots that differ, and signals once all of them are in place. */
  show(slots: readonly ModuleOutput[]): void {
    const lines = slots.map((output) => printableJson(output));
    const changed = EVERY_SLOT.filter((slot) => lines[slot] !== this.#lines[slot]);
    // If a write fails, the next call starts afresh.
    this.forget();
    for (const slot of changed) writeLine(runtimeFile(`${this.#wiring.prefix}-${slot}.json`), lines[slot] ?? '');
    this.#lines = lines;
    for (const bar of this.#bars) this.#signal(bar, changed);
  }

  /** For when the files may be gone. */
  forget(): void {
    this.#lines = [];
  }

  /** Looks at one entry of the runtime folder, or at all. True if a new Waybar has reported ready. */
  discover(name?: string): boolean {
    const names = name === undefined ? listFolder(runtimeFolder()) : [name];
    return names.filter((entry) => this.#wiring.readyFiles.test(entry) && this.#admit(entry)).length > 0;
  }

  #admit(readyFile: string): boolean {
    const bar = readProcessNote(runtimeFile(readyFile));
    if (!bar) return false;
    const clicks = bar.word === 'by-selector' ? bar.word : 'by-index';
    const isKnown = this.#bars.some((known) => isSameProcess(known, bar));
    if (isKnown && clicks === this.#clicks) return false;
    // Someone who tries slot 0's command by hand names their shell.
    if (!catchesSignal(bar, SIGRTMIN + this.#wiring.firstSignal)) return false;
    this.#bars = [...this.#bars.filter((known) => isAlive(known) && !isSameProcess(known, bar)), bar];
    this.#clicks = clicks;
    this.#signal(bar, EVERY_SLOT);
    setTimeout(() => this.#signal(bar, EVERY_SLOT), BUILD_MS);
    return true;
  }

  #signal(bar: ProcessId, slots: readonly number[]): void {
    sendSignals(bar, ...slots.map((slot) => SIGRTMIN + this.#wiring.firstSignal + slot));
  }
}
