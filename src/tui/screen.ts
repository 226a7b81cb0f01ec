import blessed from 'blessed';
import { type Line, paint } from './line.ts';
import type { Key } from './state.ts';

export interface Screen {
  size(): { width: number; height: number };
  draw(lines: readonly Line[]): void;
  suspend(): void;
}

export interface Input {
  key(key: Key): void;
  click(row: number): void;
  /** The screen has been cleared. */
  redraw(): void;
}

interface MouseEvent {
  action: string;
  button?: string;
  y: number;
}

const ERASE_TO_END = '\x1b[K';
/** Presses and the wheel only: reporting motion would wake us for every move of the pointer. */
const mouseReporting = (isOn: boolean) => `\x1b[?1000${isOn ? 'h' : 'l'}\x1b[?1006${isOn ? 'h' : 'l'}`;
const pasteMarking = (isOn: boolean) => `\x1b[?2004${isOn ? 'h' : 'l'}`;
const PASTE = { start: '\x1b[200~', end: '\x1b[201~' };

/** Takes over the terminal, and gives it back however the process exits. */
export function openScreen(input: Input): Screen {
  // blessed misreads current terminfo files and prints the errors. Without them it sends the standard sequences.
  const program = blessed.program({ tput: false } as unknown as blessed.Widgets.IScreenOptions);
  const palette = process.env.NO_COLOR ? 'monochrome' : 'colour';
  let onScreen: string[] = [];
  let isPasteOpen = false;
  let isPasted = false;
  let carried = '';

  function enter(): void {
    program.alternateBuffer();
    program.hideCursor();
    program.write(mouseReporting(true) + pasteMarking(true));
    repaint();
  }

  function leave(): void {
    program.write(mouseReporting(false) + pasteMarking(false));
    program.showCursor();
    program.normalBuffer();
  }

  function repaint(): void {
    onScreen = [];
    program.clear();
    setImmediate(input.redraw);
  }

  // blessed drops the marks around a paste, but hands over each chunk before its keys.
  program.on('data', (chunk: Buffer) => {
    // A mark can be split between two reads.
    const text = carried + chunk.toString('latin1');
    carried = text.slice(1 - PASTE.end.length);
    const [start, end] = [text.lastIndexOf(PASTE.start), text.lastIndexOf(PASTE.end)];
    isPasted = isPasteOpen || start >= 0;
    if (start !== end) isPasteOpen = start > end;
  });
  program.on('keypress', (text: string | undefined, { full }: { full: string }) => {
    // blessed reports a carriage return twice, the other time as `enter`.
    if (full !== 'return') input.key({ name: full, text, isPasted });
  });
  program.on('mouse', ({ action, button, y }: MouseEvent) => {
    if (action === 'mousedown' && button === 'left') input.click(y);
    if (action.startsWith('wheel')) input.key({ name: action === 'wheelup' ? 'up' : 'down' });
  });
  program.on('resize', repaint);
  process.prependListener('exit', leave);
  enter();

  return {
    size: () => ({ width: program.cols, height: program.rows }),
    draw(lines) {
      let frame = '';
      for (let row = 0; row < program.rows; row++) {
        const text = paint(lines[row] ?? [], program.cols, palette);
        if (text === (onScreen[row] ?? '')) continue;
        onScreen[row] = text;
        // Erased first: after a full line the cursor still stands on its last character.
        frame += `\x1b[${row + 1};1H${ERASE_TO_END}${text}`;
      }
      if (frame) program.write(frame);
    },
    suspend() {
      leave();
      process.stdin.setRawMode(false);
      // The whole job, as the terminal would do it: npm may be our parent.
      process.kill(0, 'SIGTSTP');
      process.stdin.setRawMode(true);
      enter();
    },
  };
}
