/**
 * A block takes a click as a whole, so each session gets a block, which prints its file when i3blocks is signalled.
 * This process is the last block: it keeps those files, and shows what follows the chips.
 */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Invocation } from '../../protocol/command-line.ts';
import { packagedText } from '../../protocol/installation.ts';
import { type Chip, tailOf } from '../chips.ts';
import { runtimeFile, writeLine } from '../display/files.ts';
import { isAlive, sendSignals } from '../display/process-id.ts';
import { delayed, hostBar, printChanges } from '../host-bar.ts';
import { type ClickCommand, clickCommandOf, followChips, limitsOf } from '../live-chips.ts';
import { i3block } from './views.ts';

/** These two mirror integrations/i3blocks/switchboard.conf. */
const BLOCK_COUNT = 8;
const BLOCK_SIGNAL = 17;
const SIGRTMIN = 34;
const SETTLE_MS = 400;
/** i3blocks passes over a block that is still running from the last signal. */
const SIGNAL_DELAYS_MS = [0, 400, 2000];

/** The file that integrations/i3blocks/block.sh reads: what to draw, then what a click runs. */
class Block {
  readonly #path: string;
  readonly #changed: () => void;
  #drawing = '';
  #click = '';
  #isClickable = false;
  #settling: NodeJS.Timeout | undefined;

  constructor(path: string, changed: () => void) {
    this.#path = path;
    this.#changed = changed;
  }

  show(chip: Chip | undefined, clickCommand: ClickCommand): void {
    const [drawing, click] = [i3block(chip), (chip && clickCommand(chip)) ?? ''];
    if (drawing === this.#drawing && click === this.#click) return;
    // i3blocks 1.4 says only which block was clicked, and a click may be on its way for the session that has left.
    if (click !== this.#click) this.#settleAfresh();
    [this.#drawing, this.#click] = [drawing, click];
    this.#write();
  }

  #settleAfresh(): void {
    this.#isClickable = false;
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => {
      this.#isClickable = true;
      this.#write();
    }, SETTLE_MS);
  }

  #write(): void {
    writeLine(this.#path, `${this.#drawing}\n${this.#isClickable ? this.#click : ''}`);
    this.#changed();
  }
}

export function feedI3blocks(invocation: Invocation): Promise<void> {
  const [limits, clickCommand] = [limitsOf(invocation), clickCommandOf(invocation)];
  const i3blocks = hostBar('i3blocks');
  if (!i3blocks) throw new Error('only i3blocks can run this; see `switchboard-ctl bar i3blocks --config`');
  const signalBlocks = () => (isAlive(i3blocks) ? sendSignals(i3blocks, SIGRTMIN + BLOCK_SIGNAL) : process.exit(0));
  const wake = delayed(SIGNAL_DELAYS_MS, signalBlocks);
  const folder = runtimeFile(`i3blocks-${i3blocks.pid}`);
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(0));
  writeLine(join(folder, 'block.sh'), packagedText('integrations/i3blocks/block.sh'));

  const blocks = Array.from({ length: BLOCK_COUNT }, (_, at) => new Block(join(folder, `switchboard-${at}`), wake));
  const printTail = printChanges((row) => JSON.stringify({ full_text: tailOf(row) }));
  return followChips(invocation, { ...limits, sessions: Math.min(limits.sessions, BLOCK_COUNT) }, (row) => {
    for (const [index, block] of blocks.entries()) block.show(row.chips[index], clickCommand);
    printTail(row);
  });
}
