/** The combined profile: the bottom bar is a window of the desktop's own Waybar, which SIGUSR2 toggles. */
import { readFileSync } from 'node:fs';
import { log } from '../../protocol/log.ts';
import { attempt } from '../../seams/process/files.ts';
import type { BottomBar } from './bottom-bar.ts';
import { runtimeFile, writeLine } from './files.ts';
import { formatId, isAlive, isSameProcess, type ProcessId, readProcessNote, sendSignals } from './process-id.ts';

const VISIBLE_FILE = 'bottom-waybar.visible';
/** Two pending SIGUSR2 arrive as one, which would invert the window for good. */
const TOGGLE_GAP_MS = 150;

/** A Waybar that does not know the option reloads on SIGUSR2. */
function canToggle({ pid }: ProcessId): boolean {
  const knowsOption = attempt(() => readFileSync(`/proc/${pid}/exe`).includes('on-sigusr2')) ?? true;
  if (!knowsOption) log('this Waybar has no on-sigusr2, so its bottom window cannot be shown or hidden');
  return knowsOption;
}

export class AttachedBar implements BottomBar {
  readonly #changed: () => void;
  #bar: ProcessId | undefined;
  #canToggle = false;
  #isVisible = false;
  #isToggling = false;

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  get isShowing(): boolean {
    return this.#isToggling || (this.#isVisible && this.#bar !== undefined && isAlive(this.#bar));
  }

  steer(isWanted: boolean, readyBar: ProcessId | undefined): void {
    if (!readyBar) return;
    if (!isSameProcess(readyBar, this.#bar)) this.#attach(readyBar);
    if (isWanted === this.#isVisible || this.#isToggling || !this.#canToggle) return;
    writeLine(runtimeFile(VISIBLE_FILE), `${formatId(readyBar)} ${isWanted}`);
    sendSignals(readyBar, 'SIGUSR2');
    this.#isVisible = isWanted;
    this.#isToggling = true;
    setTimeout(() => {
      this.#isToggling = false;
      this.#changed();
    }, TOGGLE_GAP_MS);
  }

  /** A new Waybar starts with the window hidden. One that an earlier broker knew is as that broker left it. */
  #attach(bar: ProcessId): void {
    const note = readProcessNote(runtimeFile(VISIBLE_FILE));
    this.#bar = bar;
    this.#canToggle = canToggle(bar);
    this.#isVisible = isSameProcess(bar, note) && /^(true|1|visible)$/.test(note?.word ?? '');
  }
}
